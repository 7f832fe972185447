"""The caps that the harness enforces from outside during a call: time, threads and disk."""

import time
from collections.abc import Callable

from blindplay.sandbox.disk import DiskCap
from blindplay.sandbox.process import GuestProcess

GRACE_SECONDS = 3.0  # between the first interrupt and the kill
MAX_THREADS = 64
TICK_SECONDS = 0.05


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
        self._grace, self._halted = grace, halted
        self._next_look = time.monotonic() + TICK_SECONDS
        self._interrupt_at = time.monotonic() + seconds
        self._kill_at: float | None = None

    def excuse(self, seconds: float) -> None:
        """Takes time that was not the player's off the clock."""
        self._interrupt_at += seconds
        if self._kill_at is not None:
            self._kill_at += seconds

    def tick(self) -> None:
        """Cheap to call often: it looks only once a tick."""
        now = time.monotonic()
        if now < self._next_look:
            return
        self.check_caps()
        if self._kill_at is None and (now > self._interrupt_at or self._halted()):
            self.stopped_for = "timeout" if now > self._interrupt_at else "interrupted"
            self._kill_at = now + self._grace
        if self._kill_at is not None:
            if now > self._kill_at:
                raise Exceeded(self.stopped_for)
            self._guest.interrupt()
        self._next_look = time.monotonic() + TICK_SECONDS

    def check_caps(self) -> None:
        if self._disk.exceeded(self._guest.open_files()):
            self._guest.kill()
            raise Exceeded("disk", self._disk.take_back())
        if self._guest.threads() > MAX_THREADS:
            raise Exceeded("threads")
