"""One limit on requests, shared by all games in the order that they ask."""

import threading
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
        self._next_turn = self._held_until = 0.0
        self._lock = threading.Lock()

    def wait(self, check: Check) -> None:
        while True:
            with self._lock:
                turn = max(monotonic(), self._next_turn, self._held_until)
                self._next_turn = turn + self._gap
            sleep_until(turn, check)
            if monotonic() >= self._held_until:
                return

    def hold(self, seconds: float) -> None:
        """Keep every game back, even those that already have a turn."""
        with self._lock:
            self._held_until = max(self._held_until, monotonic() + seconds)


def sleep_until(moment: float, check: Check) -> None:
    while (left := moment - monotonic()) > 0:
        check()
        sleep(min(left, _CHECK_EVERY))
