"""Runs the player's code, one call at a time, in one lasting namespace."""

import ast
import builtins
import contextlib
import io
import mmap
import os
import random
import signal
import site
import sys
import time
from pathlib import Path
from types import FrameType
from typing import Any, NoReturn

from blindplay.core.errors import Refused
from blindplay.sandbox.guest import offers
from blindplay.sandbox.guest.channel import INTERRUPT, PAUSE, Call, Channel, Load
from blindplay.sandbox.guest.names import calling_ours
from blindplay.sandbox.guest.pausing import Paused, Pauses
from blindplay.sandbox.guest.sources import find_classes_too, remember
from blindplay.sandbox.guest.tracebacks import describe, place

_GUEST_FOLDER = str(Path(__file__).parent)
_RESERVE_BYTES = 16 * 2**20


class Interrupted(BaseException):
    """The run is halting. Not an Exception, so that `except Exception` lets it through."""


class NoInput(BaseException):
    """Ends the call, where an EOFError might only make a loop ask again."""


class _Main:
    """Stands for `__main__`, where pickle and dataclasses look for the player's classes."""


class Interpreter:
    def __init__(self, channel: Channel, files: Path) -> None:
        # Imported only now: no library that the API brings may start a thread before the locks.
        from blindplay.sandbox.guest.api import Api
        from blindplay.sandbox.guest.helpers import define_helpers
        from blindplay.sandbox.guest.scopes import Scopes
        from blindplay.sandbox.guest.snapshot import Snapshots

        self._channel = channel
        self._files = files
        self._playing = False
        self._overdue = False
        self._output = os.dup(1)
        self._started = False
        self._pauses = Pauses()
        self._api = Api(self._ask, self._pauses)
        define_helpers(self._api.game.setup.helpers)
        self._started = True

        main: Any = _Main()
        main.__dict__ = self._api.namespace
        main.__name__ = "__main__"
        sys.modules["__main__"] = main
        # Last, so that a file named like a library cannot break the workspace.
        sys.path.append(str(files))
        site.sethelper()
        find_classes_too()
        random.seed(0)  # so that a first call which is run again retraces its actions
        vars(builtins).update(input=_no_input, exit=sys.exit, quit=sys.exit)
        self._snapshots = Snapshots(Scopes(self._api, files))

    def run(self, call: Call) -> str:
        """Runs one call, and names how it ended."""
        self._restore()
        self._api.before_call(call.steps)
        pauses, began, searched = self._pauses, time.process_time(), self._api.tools.searches
        waiting = pauses.paused
        try:
            self._execute(call)
            ending = "ok"
        except SystemExit:
            ending = "exit"
        except Paused:
            assert pauses.paused is not None
            again = pauses.paused is waiting
            ending = "paused again" if again else "paused instead" if pauses.replaced else "paused"
            self._restore()
            print(place(pauses.paused.place, self._files), end="")
        except BaseException as error:
            ending = _ending_of(error)
            self._restore()
            print(describe(error, self._files, self._api.names))
            if ending == "memory" and pauses.drop():
                print("The paused call is given up, which frees its memory for the next call.")
        slow = time.process_time() - began >= min(
            offers.SLOW_SECONDS, self._api.game.setup.seconds / 2
        )
        if slow and searched == self._api.tools.searches:
            self._api.offer_search(call.code)
        with contextlib.suppress(Exception):
            sys.stdout.flush()  # the player may have put a buffered stream in its place
        self._api.after_call()
        return ending

    def save(self) -> list[bytes]:
        """The session as a snapshot; nothing, if even its index cannot be made."""
        try:
            return self._snapshots.save()
        except Exception:
            return []

    def load(self, order: Load) -> str:
        """Names what could not be restored."""
        for number, code in enumerate(order.sources, 1):
            remember(Call(number, code))
        return self._snapshots.load(
            order.snapshot, order.skip, lambda group: self._channel.exchange("loading", group)
        )

    def _execute(self, call: Call) -> None:
        name = remember(call)
        tree = calling_ours(ast.parse(call.code.removeprefix("\ufeff"), name), self._api.names)
        last = ast.Expression(ast.Constant(None, lineno=1, col_offset=0))
        if tree.body and isinstance(ending := tree.body[-1], ast.Expr):
            tree.body.pop()
            last = ast.Expression(ending.value)
        statements, expression = compile(tree, name, "exec"), compile(last, name, "eval")

        def body() -> None:
            with _memory_in_reserve():  # let go of first, since leaving this stack takes memory
                exec(statements, self._api.namespace)
                self._api.display(eval(expression, self._api.namespace))

        self._playing = True
        try:
            self._pauses.run(body)
        finally:
            self._playing = False
            signal.alarm(0)

    def _restore(self) -> None:
        """Undoes whatever the player did to the things that every call relies on."""
        self._overdue = False
        signal.signal(INTERRUPT, self._interrupt)
        signal.signal(PAUSE, self._pauses.on_signal)
        os.dup2(self._output, 1)
        os.dup2(self._output, 2)
        raw = io.FileIO(1, "w", closefd=False)
        stream = io.TextIOWrapper(raw, "utf-8", "backslashreplace", write_through=True)
        vars(sys).update(stdout=stream, stderr=stream, __stdout__=stream, __stderr__=stream)
        os.chdir(self._files)
        sys.path_importer_cache.pop(str(self._files), None)

    def _interrupt(self, _number: int, frame: FrameType | None) -> None:
        self._overdue = True
        self._snapshots.check_time()
        # Our own code may be amid a message or its bookkeeping. The harness will signal again.
        if self._playing and frame and not frame.f_code.co_filename.startswith(_GUEST_FOLDER):
            raise Interrupted

    def _ask(self, request: dict[str, Any]) -> Any:
        if self._playing and self._overdue:
            raise Interrupted
        if not self._started and request["op"] not in ("setup", "update"):
            raise RuntimeError(
                "a helper file may only define things, since it is run at every start"
            )
        if self._playing:
            self._pauses.before_request()
            played = len(self._api.game.steps)  # other calls may have played during a pause
            if request.pop("after", played) != played:
                raise Refused("other actions were played during the pause, so this plan ends here")
            request |= {"have": played} if "have" in request else {}
        request.pop("after", None)
        return self._channel.exchange("ask", request)


def _ending_of(error: BaseException) -> str:
    endings = {Interrupted: "interrupted", NoInput: "input", MemoryError: "memory"}
    return next((name for kind, name in endings.items() if isinstance(error, kind)), "error")


def _no_input(_prompt: object = "") -> NoReturn:
    raise NoInput


def _memory_in_reserve() -> contextlib.AbstractContextManager[object]:
    """Holds back untouched address space, so that a full memory can still be reported."""
    try:
        return mmap.mmap(-1, _RESERVE_BYTES)
    except OSError:
        return contextlib.nullcontext()
