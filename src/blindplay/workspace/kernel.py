"""The player's persistent Python: runs a call within its caps, and says plainly how it ended."""

import os
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from blindplay.core.errors import RunError
from blindplay.workspace.sandbox import choose
from blindplay.workspace.sandbox.disk import MAX_DEPTH, MAX_ENTRIES
from blindplay.workspace.sandbox.line import Garbled, HungUp
from blindplay.workspace.sandbox.process import MEGABYTE, START_SECONDS, GuestProcess
from blindplay.workspace.sandbox.watch import MAX_THREADS, TICK_SECONDS, Exceeded, Watch
from blindplay.workspace.settings import WorkspaceSettings

# The game's time is not the player's, but for this much of each request: loops of them must end.
TOLL_SECONDS = 0.001
# Guests that start together finish together, and their games then crowd every later turn too.
_STARTING = threading.Semaphore(os.cpu_count() or 1)

_KEPT = "Your variables are kept."
_LOST = "Python was restarted: your variables are lost, but history is intact."
_EXPLANATIONS = {
    "interrupted": "The call was stopped.",
    "timeout": "The call ran past its time limit of {call_seconds:g} s and was stopped.",
    "memory": "The call ran out of memory (the limit is {memory_mb} MB); `del` what is large.",
    "input": "Nobody can answer input(): put the values in the code.",
    "exit": "exit() ended only this call; the game goes on.",
    "threads": f"The call was stopped for having over {MAX_THREADS} threads.",
    "garbled": "The call wrote to the workspace's own line to the game, and was stopped.",
    "disk": "The call passed the disk limit ({disk_mb} MB in all, "
    f"{MAX_ENTRIES} files, folders {MAX_DEPTH} deep).",
}
_GUEST_ENDINGS = ("ok", "error", "interrupted", "memory", "input", "exit")


@dataclass(frozen=True)
class Execution:
    output: str
    ok: bool
    restarted: bool  # this call lost the variables: the next one starts a new Python


class Kernel:
    """Serves one caller at a time, from any thread. `answer` gets each request of the guest."""

    def __init__(
        self,
        files: Path,
        settings: WorkspaceSettings,
        answer: Callable[[dict[str, Any]], object],
        hidden: Sequence[Path] = (),
    ) -> None:
        self._files = files.resolve()
        self._settings = settings
        self._answer = answer
        self._hidden = hidden
        self._guest: GuestProcess | None = None

    def run(self, code: str, halted: Callable[[], bool] = lambda: False) -> Execution:
        """Runs one call. Once `halted()` is true, it is stopped as if its time were up."""
        try:
            if (guest := self._guest) is None:
                with _STARTING:
                    guest = self._start()
            return self._execute(guest, code, halted)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        guest, self._guest = self._guest, None
        if guest:
            guest.kill()
            guest.close()

    def _start(self) -> GuestProcess:
        back_end = choose(self._settings.sandbox)
        self._files.mkdir(parents=True, exist_ok=True)
        failure = f"The player's Python did not start (memory_mb is {self._settings.memory_mb})"
        try:
            self._guest = guest = GuestProcess(back_end, self._files, self._settings, self._hidden)
        except RunError as error:
            raise RunError(f"{failure}: {error}") from error
        try:
            self._serve(guest, None, START_SECONDS, lambda: False)
        except (HungUp, Exceeded):
            raise RunError(f"{failure}: {guest.line.take_output().strip()}") from None
        return guest

    def _execute(self, guest: GuestProcess, code: str, halted: Callable[[], bool]) -> Execution:
        ending = None
        try:
            ending = self._serve(guest, code, self._settings.call_seconds, halted)
        except HungUp:
            note = f"Python crashed ({guest.cause_of_death()})."
        except Garbled:
            note = self._explain("garbled")
        except Exceeded as reason:
            note = f"{self._explain(reason.cap)} {reason.files}".strip()
        else:
            note = self._explain(ending)

        output = guest.line.take_output()
        if ending is None:
            self.close()
        if note:
            line_end = "\n" if output and not output.endswith("\n") else ""
            output += f"{line_end}{note} {_KEPT if ending else _LOST}\n"
        return Execution(output, ok=ending == "ok", restarted=ending is None)

    def _explain(self, ending: str) -> str:
        return _EXPLANATIONS.get(ending, "").format_map(vars(self._settings))

    def _serve(
        self, guest: GuestProcess, code: str | None, seconds: float, halted: Callable[[], bool]
    ) -> str:
        """Runs the guest to the end of a call, and holds it to the disk cap however that comes."""
        watch = Watch(guest, self._settings.disk_mb * MEGABYTE, seconds, halted)
        try:
            guest.resume()
            guest.line.send(code)
            ending = self._converse(guest, watch)
        except (HungUp, Garbled, Exceeded):
            watch.check_caps()
            raise
        guest.pause()
        watch.check_caps()
        return ending

    def _converse(self, guest: GuestProcess, watch: Watch) -> str:
        while True:
            match guest.line.receive(TICK_SECONDS):
                case None:
                    watch.tick()
                case ("ask", dict(request)):
                    began = time.monotonic()
                    reply = self._answer(request)
                    watch.excuse(max(time.monotonic() - began - TOLL_SECONDS, 0))
                    watch.tick()  # first, so that an overdue guest knows before it asks again
                    guest.line.send(reply)
                case ("done", ending) if ending in _GUEST_ENDINGS:
                    return watch.stopped_for if ending == "interrupted" else str(ending)
                case _:
                    raise Garbled
