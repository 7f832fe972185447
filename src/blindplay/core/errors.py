"""The failures that a person is told about in one message, without a traceback."""

import traceback
from typing import TYPE_CHECKING

from blindplay.core.redaction import redact
from blindplay.core.stop_reasons import StopReason

if TYPE_CHECKING:
    from pydantic import ValidationError


_LONGEST_MESSAGE = 1000


class _Explained(Exception):
    def __str__(self) -> str:
        return redact(super().__str__())  # it may quote a server, a game or a setting


class UserError(_Explained):
    """A wrong call or input (exit status 2). The message names the cause and the mend."""


class RunBusy(UserError):
    """Another process holds the run."""


class RunError(_Explained):
    """A failure while running (exit status 1)."""


class Refused(ValueError):
    """An action that was never sent to the game, and so cost nothing."""


class GameFailed(Refused):
    """The game's own code raised on an action, which therefore does not count."""


class RiskyReset(Refused):
    """A reset that was held back, because after a lost reply it might restart the whole game."""


class ApiFailure(RunError):
    """The game cannot go on. `reason` is its stop reason."""

    def __init__(self, reason: StopReason, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason


class Stop(Exception):
    """The game is over for this player: it is won, or a budget is spent."""

    def __init__(self, reason: StopReason) -> None:
        super().__init__(reason)
        self.reason = reason


def describe_error(error: BaseException) -> str:
    """An exception's type and message. Its `repr` would add the data that it was raised on."""
    from pydantic import ValidationError

    if isinstance(error, ValidationError):
        message = first_problem(error)
    elif type(error).__str__ in (BaseException.__str__, KeyError.__str__):  # these show every arg
        message = next((str(arg) for arg in error.args[:1] if isinstance(arg, str | int)), "")
    else:
        message = str(error)
    return f"{type(error).__name__}: {redact(message)[:_LONGEST_MESSAGE]}".removesuffix(": ")


def format_traceback(error: BaseException) -> str:
    """Where an exception was raised, and what it said. It has no values, and no earlier causes."""
    frames = redact("".join(traceback.format_tb(error.__traceback__)))
    return f"Traceback (most recent call last):\n{frames}{describe_error(error)}"


def first_problem(error: "ValidationError") -> str:
    """A validation failure in one line, naming the field."""
    problem = error.errors()[0]
    field = ".".join(str(part) for part in problem["loc"])
    return f"{field}: {problem['msg']}" if field else problem["msg"]
