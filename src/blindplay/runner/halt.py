"""Stopping a whole run, across threads, processes and machines."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import cast

from blindplay.core.stop_reasons import StopReason

_LOOK_EVERY = 0.1  # seconds


class Halt:
    """Call it for the reason why the run is stopping, or None. The run's folder carries it."""

    def __init__(self, run: Path) -> None:
        self._path = run / "halt"
        self._reason: StopReason | None = None
        self._next_look = 0.0

    def __call__(self) -> StopReason | None:
        if self._reason is None and time.monotonic() >= self._next_look:
            self._next_look = time.monotonic() + _LOOK_EVERY
            with suppress(FileNotFoundError):
                # An empty file is being written, or was written to a full disk.
                self._reason = cast(StopReason, self._path.read_text(encoding="utf-8")) or None
        return self._reason

    def set(self, reason: StopReason) -> None:
        """The first reason stands."""
        if self() is None:
            self._reason = reason
            with suppress(OSError):  # on a full disk every game stops at its own next write
                self._path.write_text(reason, encoding="utf-8")

    def clear(self) -> None:
        self._path.unlink(missing_ok=True)
        self._reason = None


class TimeShare:
    """A `Halt` for one game, which also stops it once it has had its share of `run_seconds`."""

    def __init__(self, halt: Halt, seconds: float) -> None:
        self.retracing: Callable[[], bool] = lambda: True  # the share is for new play only
        self._halt = halt
        self._seconds = seconds
        self._deadline = math.inf

    def __call__(self) -> StopReason | None:
        if self._deadline == math.inf and not self.retracing():
            self._deadline = time.monotonic() + self._seconds
        return self._halt() or ("run_seconds" if time.monotonic() >= self._deadline else None)


@contextmanager
def on_signals(halt: Callable[[], None]) -> Iterator[None]:
    """The first Ctrl-C or SIGTERM stops play cleanly, and a second one kills it."""

    def interrupt(number: int, _: object) -> None:
        halt()
        signal.signal(number, signal.SIG_DFL)

    main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if main else ()
    before = {number: signal.signal(number, interrupt) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
