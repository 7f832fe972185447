"""Importing the official toolkit without its side effects."""

import functools
import importlib
import logging
import os
import threading
from types import ModuleType

_importing = threading.Lock()


@functools.cache
def import_toolkit() -> ModuleType:
    """Import `arc_agi`, which takes seconds, so only when a game needs it."""
    with _importing:
        before = set(os.environ)
        toolkit = importlib.import_module("arc_agi")
        # The import loads .env and .env.example from the working directory.
        for name in set(os.environ) - before:
            del os.environ[name]
    # This logger prints to standard output, which belongs to --json and to MCP.
    logging.getLogger("arc_agi.scorecard").disabled = True
    return toolkit


class ErrorLog(logging.Logger):
    """A logger for the toolkit, which logs a failure and returns None instead of raising."""

    def __init__(self) -> None:
        super().__init__("blindplay.toolkit", logging.WARNING)
        self._messages: list[str] = []

    def handle(self, record: logging.LogRecord) -> None:
        self._messages.append(record.getMessage())

    @property
    def first(self) -> str:
        """The cause: later messages only report its consequences."""
        return self._messages[0] if self._messages else "the toolkit gave no reason"
