"""Runs the player's code, one call at a time, in one lasting namespace."""

import ast
import builtins
import contextlib
import io
import linecache
import mmap
import os
import signal
import site
import sys
from pathlib import Path
from types import FrameType
from typing import Any, NoReturn

from blindplay.workspace.guest.channel import INTERRUPT, Channel
from blindplay.workspace.guest.tracebacks import CELL_PREFIX, describe

_GUEST_FOLDER = str(Path(__file__).parent)
_RESERVE_BYTES = 16 * 2**20


class Interrupted(BaseException):
    """The call's time is up. Not an Exception, so that `except Exception` lets it through."""


class NoInput(BaseException):
    """Ends the call, where an EOFError might only make a loop ask again."""


class _Main:
    """Stands for `__main__`, where pickle and dataclasses look for the player's classes."""


class Cells:
    def __init__(self, channel: Channel, files: Path) -> None:
        # Imported only now: no library that the API brings may start a thread before the locks.
        from blindplay.workspace.guest.api import Api

        self._channel = channel
        self._files = files
        self._count = 0
        self._playing = False
        self._overdue = False
        self._output = os.dup(1)
        self._api = Api(self._ask)

        main: Any = _Main()
        main.__dict__ = self._api.namespace
        main.__name__ = "__main__"
        sys.modules["__main__"] = main
        # Last, so that a file named like a library cannot break the workspace.
        sys.path.append(str(files))
        site.sethelper()
        vars(builtins).update(input=_no_input, exit=sys.exit, quit=sys.exit)

    def run(self, code: str) -> str:
        """Runs one call, and names how it ended."""
        self._restore()
        self._api.before_call()
        try:
            self._execute(code)
            ending = "ok"
        except SystemExit:
            ending = "exit"
        except BaseException as error:
            ending = _ending_of(error)
            self._restore()
            print(describe(error, self._files))
        with contextlib.suppress(Exception):
            sys.stdout.flush()  # the player may have put a buffered stream in its place
        self._api.after_call()
        return ending

    def _execute(self, code: str) -> None:
        self._count += 1
        name = f"{CELL_PREFIX}{self._count}>"
        lines = io.StringIO(code, newline=None).readlines()
        linecache.cache[name] = (len(code), None, lines, name)
        tree = ast.parse(code.removeprefix("\ufeff"), name)
        last = ast.Expression(ast.Constant(None, lineno=1, col_offset=0))
        if tree.body and isinstance(ending := tree.body[-1], ast.Expr):
            tree.body.pop()
            last = ast.Expression(ending.value)
        statements, expression = compile(tree, name, "exec"), compile(last, name, "eval")
        with _memory_in_reserve():
            self._playing = True
            try:
                exec(statements, self._api.namespace)
                self._api.display(eval(expression, self._api.namespace))
            finally:
                self._playing = False
                signal.alarm(0)

    def _restore(self) -> None:
        """Undoes whatever the player did to the things that every call relies on."""
        self._overdue = False
        signal.signal(INTERRUPT, self._interrupt)
        os.dup2(self._output, 1)
        os.dup2(self._output, 2)
        raw = io.FileIO(1, "w", closefd=False)
        stream = io.TextIOWrapper(raw, "utf-8", "backslashreplace", write_through=True)
        vars(sys).update(stdout=stream, stderr=stream, __stdout__=stream, __stderr__=stream)
        os.chdir(self._files)
        sys.path_importer_cache.pop(str(self._files), None)

    def _interrupt(self, _number: int, frame: FrameType | None) -> None:
        self._overdue = True
        # Our own code may be amid a message or its bookkeeping. The harness will signal again.
        if self._playing and frame and not frame.f_code.co_filename.startswith(_GUEST_FOLDER):
            raise Interrupted

    def _ask(self, request: dict[str, Any]) -> Any:
        if self._playing and self._overdue:
            raise Interrupted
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
