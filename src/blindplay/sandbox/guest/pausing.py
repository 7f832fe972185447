"""Calls that can be paused anywhere. Each has a stack of its own, on the main thread."""

import contextlib
import gc
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FrameType
from typing import Any

from greenlet import getcurrent, greenlet  # type: ignore[import-untyped]

from blindplay.core.errors import Refused

_OUR_FOLDER = str(Path(__file__).parent)
# Half-way through these, the next call would find a message torn or a module half made.
_UNBROKEN = (*(f"{_OUR_FOLDER}/{name}.py" for name in ("channel", "proxy")), "<frozen importlib")
_IMPORT_SIGNALS = 40  # an import that goes on for about two seconds is paused after all
_UNWINDING_SECONDS = 1.0
_PAUSED = object()


class Paused(BaseException):
    """The call has been paused. It is raised in whatever was waiting for its end."""


class _Dropped(BaseException):
    """Unwinds a paused call that will never go on."""


class Run(greenlet):  # type: ignore[misc]
    """One call."""

    def __init__(self, body: Callable[[], None]) -> None:
        super().__init__(body)
        self.others = set(threading.enumerate())  # threads that are not this call's
        self.thaw = threading.Event()
        self.dropped = False
        self.place: FrameType | None = None  # where it is paused

    def __reduce__(self) -> Any:
        raise TypeError("a paused call")


class Pauses:
    def __init__(self) -> None:
        self.paused: Run | None = None
        self.due = 0  # how often the harness has said that the time is up
        self.replaced = False  # whether this call's pause has cost an earlier paused call
        self._doomed: list[Run] = []
        self._undead: list[Run] = []  # they swallowed `_Dropped`, and would run if let go of
        self._frozen: dict[threading.Thread, Run] = {}

    def run(self, body: Callable[[], None]) -> None:
        """Run a call to its end, or raise `Paused`."""
        self.due, self.replaced = 0, False
        self._unwind()
        self._enter(Run(body))

    def more(self) -> None:
        """Go on with the call that was paused at its time limit, from where it was."""
        if threading.current_thread() is not threading.main_thread():
            raise Refused("more() cannot be called from a thread")
        if (run := self.paused) is None:
            raise Refused(
                "no call is paused; for a search that is out of budget, use result.more()"
            )
        self.paused = None
        self._enter(run)

    def drop(self) -> bool:
        """Give up the paused call, if there is one. It is unwound before the next call."""
        run, self.paused = self.paused, None
        if run is not None:
            run.dropped, run.place = True, None
            self._doomed.append(run)
        return run is not None

    def on_signal(self, _number: int, frame: FrameType | None) -> None:
        self.due += 1
        if frame is None or frame.f_code.co_filename.startswith(_OUR_FOLDER):
            return  # amid our bookkeeping; the harness will signal again
        unbroken = _UNBROKEN if self.due < _IMPORT_SIGNALS else _UNBROKEN[:-1]
        if not any(each.f_code.co_filename.startswith(unbroken) for each in _stack(frame)):
            self._pause(frame)

    def before_request(self) -> None:
        """A call that is overdue is paused before it reaches the game."""
        owner = self._frozen.get(threading.current_thread())
        if getattr(getcurrent(), "dropped", False) or (
            owner is not None and not owner.thaw.is_set()
        ):
            raise _Dropped
        if self.due:
            self._pause(sys._getframe())

    def _enter(self, run: Run) -> None:
        run.parent = getcurrent()
        if run.switch() is _PAUSED:
            raise Paused

    def _pause(self, frame: FrameType) -> None:
        run = getcurrent()
        if not isinstance(run, Run):
            return
        if not run.dropped:
            self.replaced = self.drop()
            self.paused, run.place = run, frame
            self._freeze_threads(run)
        self.due = 0
        with _own_settings():
            run.parent.switch(_PAUSED)
        run.place = None
        run.thaw.set()

    def _freeze_threads(self, run: Run) -> None:
        """Hold the call's threads at their next line, until it goes on."""
        run.thaw.clear()
        self._frozen = {thread: its for thread, its in self._frozen.items() if thread.is_alive()}
        own = set(threading.enumerate()) - run.others - self._frozen.keys()
        self._frozen |= dict.fromkeys(own, run)
        if not (held := [thread for thread, its in self._frozen.items() if its is run]):
            return

        def hold(frame: FrameType, _event: str, _argument: Any) -> Any:
            owner = self._frozen.get(threading.current_thread())
            if owner is not None and not owner.thaw.is_set():
                if any(each.f_code.co_filename.startswith(_OUR_FOLDER) for each in _stack(frame)):
                    return hold  # it may have one of our locks
                owner.thaw.wait()
            sys.settrace(None)
            return None

        frames = sys._current_frames()
        for thread in held:
            for frame in _stack(frames.get(thread.ident or 0)):
                frame.f_trace = hold
        sys._settraceallthreads(hold)  # type: ignore[attr-defined]
        sys.settrace(None)

    def _unwind(self) -> None:
        """Free what dropped calls hold. Their `finally` blocks run, but cannot reach the game."""
        while self._doomed:
            run = self._doomed.pop()
            run.parent = getcurrent()
            before = signal.signal(signal.SIGPROF, self.on_signal)
            signal.setitimer(signal.ITIMER_PROF, _UNWINDING_SECONDS, _UNWINDING_SECONDS)
            with contextlib.suppress(BaseException), _own_settings():
                run.throw(_Dropped)
            signal.setitimer(signal.ITIMER_PROF, 0)
            signal.signal(signal.SIGPROF, before)
            self.due = 0
            if not run.dead:
                self._undead.append(run)


def _stack(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


@contextlib.contextmanager
def _own_settings() -> Iterator[None]:
    """Keep a call's alarm, output and collector from other calls, and give them back after."""
    alarm, handler = signal.setitimer(signal.ITIMER_REAL, 0), signal.getsignal(signal.SIGALRM)
    streams, collecting = (sys.stdout, sys.stderr), gc.isenabled()
    gc.enable()
    try:
        yield
    finally:
        sys.stdout, sys.stderr = streams
        if not collecting:
            gc.disable()
        if alarm[0] and not getattr(getcurrent(), "dropped", False):
            signal.signal(signal.SIGALRM, handler)
            signal.setitimer(signal.ITIMER_REAL, *alarm)
