"""The caps that the harness enforces from outside during a call: time, threads and disk."""

import math
import time
from collections.abc import Callable

from blindplay.sandbox.disk import DiskCap
from blindplay.sandbox.process import GuestProcess

GRACE_SECONDS = 3.0  # between the first signal and the kill
MAX_THREADS = 64
TICK_SECONDS = 0.05
TOLL_SECONDS = 0.001
PATIENCE = 5  # a call may sleep this many times its time limit


class Exceeded(Exception):
    """The guest must die."""

    def __init__(self, cap: str, files: str = "") -> None:
        self.cap = cap
        self.files = files  # what became of them


class Watch:
    def __init__(
        self, guest: GuestProcess, disk_bytes: int, seconds: float, halted: Callable[[], bool]
    ) -> None:
        self._guest = guest
        self._disk = DiskCap(guest.folders, disk_bytes)
        self.restart(seconds, GRACE_SECONDS, halted)

    def restart(
        self, seconds: float, grace: float, halted: Callable[[], bool] = lambda: False
    ) -> None:
        """Sets the clock for the guest's next job."""
        self.stopped_for = "interrupted"
        self.pausing = False  # a player's call is paused at its limit; any other job is interrupted
        self._seconds, self._grace, self._halted = seconds, grace, halted
        self._looked = time.monotonic()
        self._used: float | None = None
        self._working = self._sleeping = self._excused = 0.0
        self._kill_after: float | None = None  # seconds of work and sleep
        self._kill_at: float | None = None  # for a halt, which cannot wait for a busy machine

    def answered(self, seconds: float) -> None:
        """The game's time is not the player's, but for a toll: loops of requests must end."""
        self._excused += seconds
        self._working += min(seconds, TOLL_SECONDS)
        if self._kill_at is not None:
            self._kill_at += max(seconds - TOLL_SECONDS, 0)

    def tick(self) -> None:
        """Cheap to call often: it looks only once a tick."""
        now = time.monotonic()
        if now < self._looked + TICK_SECONDS:
            return
        self._count(now - self._looked - self._excused)
        self.check_caps()
        spent = self._working + self._sleeping
        if self._kill_at is None and self._halted():
            self.stopped_for, self._kill_at = "interrupted", now + self._grace
        elif self._kill_at is None and self._kill_after is None and (cause := self._overdue()):
            self.stopped_for, self._kill_after = cause, spent + self._grace
        if now > (self._kill_at or math.inf) or spent > (self._kill_after or math.inf):
            raise Exceeded(self.stopped_for)
        if self._kill_at is not None or (self._kill_after is not None and not self.pausing):
            self._guest.interrupt()
        elif self._kill_after is not None:
            self._guest.pause_call()
        self._looked, self._excused = time.monotonic(), 0.0

    def _count(self, elapsed: float) -> None:
        """Time spent waiting for a processor is not counted."""
        if (usage := self._guest.usage()) is None:
            self._working += elapsed
            return
        # Reading the clock at the start would slow every short call, so the first tick is free.
        before, (self._used, busy) = self._used, usage
        worked = 0.0 if before is None else self._used - before
        self._working += worked
        self._sleeping += 0 if busy else max(elapsed - worked, 0)

    def _overdue(self) -> str | None:
        if not self.pausing:
            return "timeout" if self._working + self._sleeping >= self._seconds else None
        if self._working >= self._seconds:
            return "timeout"
        return "asleep" if self._sleeping >= PATIENCE * self._seconds else None

    def check_caps(self) -> None:
        if self._disk.exceeded(self._guest.open_files()):
            self._guest.kill()
            raise Exceeded("disk", self._disk.take_back())
        if self._guest.threads() > MAX_THREADS:
            raise Exceeded("threads")
