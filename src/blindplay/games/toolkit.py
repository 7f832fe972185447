"""Importing the official toolkit without its side effects."""

import functools
import importlib
import logging
import os
import sys
import threading
from types import ModuleType

from blindplay.core.errors import describe_error

_NO_DOTENV = "PYTHON_DOTENV_DISABLED"
_importing = threading.Lock()


@functools.cache
def import_toolkit() -> ModuleType:
    """Import `arc_agi`, which takes seconds, so only when a game needs it."""
    with _importing:
        # The import would load .env and .env.example from the working directory.
        before = os.environ.get(_NO_DOTENV)
        os.environ[_NO_DOTENV] = "1"
        try:
            toolkit = importlib.import_module("arc_agi")
        finally:
            if before is None:
                del os.environ[_NO_DOTENV]
            else:
                os.environ[_NO_DOTENV] = before
    # This logger prints to standard output, which belongs to --json and to MCP.
    logging.getLogger("arc_agi.scorecard").disabled = True
    return toolkit


class ErrorLog(logging.Logger):
    """A logger for the toolkit, which logs a failure and returns None instead of raising."""

    def __init__(self) -> None:
        super().__init__("blindplay.toolkit", logging.WARNING)
        self._messages: list[str] = []

    def handle(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if (error := sys.exception()) and str(error):  # the toolkit quotes it whole
            message = message.replace(str(error), describe_error(error))
        self._messages.append(message)

    @property
    def first(self) -> str:
        """The cause: later messages only report its consequences."""
        return self._messages[0] if self._messages else "the toolkit gave no reason"
