"""One limit on requests, shared by all games in the order that they ask."""

import threading
from collections import deque
from collections.abc import Callable
from time import monotonic, sleep

type Check = Callable[[], None]  # called while waiting: it raises to end the wait

_CHECK_EVERY = 0.2  # seconds


def carry_on() -> None:
    """The `Check` of a wait that nothing ends."""


class Pace:
    def __init__(self, per_minute: int) -> None:
        # Even gaps suit any way of counting, and the spare second allows for uneven delivery.
        self._gap = 61 / per_minute
        self._next_turn = 0.0
        self._queue: deque[threading.Event] = deque()
        self._lock = threading.Lock()

    def wait(self, check: Check) -> None:
        first = threading.Event()
        with self._lock:
            self._queue.append(first)
            self._queue[0].set()
        try:
            while not first.wait(_CHECK_EVERY):
                check()
            while monotonic() < self._next_turn:  # a hold may put it off meanwhile
                sleep_until(self._next_turn, check)
            self.hold(self._gap)
        finally:
            with self._lock:
                self._queue.remove(first)
                if self._queue:
                    self._queue[0].set()

    def hold(self, seconds: float) -> None:
        """Keep every game back."""
        with self._lock:
            self._next_turn = max(self._next_turn, monotonic() + seconds)


def sleep_until(moment: float, check: Check) -> None:
    while (left := moment - monotonic()) > 0:
        check()
        sleep(min(left, _CHECK_EVERY))
