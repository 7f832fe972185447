"""The failures that a person is told about in one message, without a traceback."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class UserError(Exception):
    """A wrong call or input (exit status 2). The message names the cause and the mend."""


class RunError(Exception):
    """A failure while running (exit status 1)."""


class Refused(ValueError):
    """An action that was never sent to the game, and so cost nothing."""


class GameFailed(Refused):
    """The game's own code raised on an action, which therefore does not count."""


class Stop(Exception):
    """The game is over for this player: it is won, or a budget is spent."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


def first_problem(error: "ValidationError") -> str:
    """A validation failure in one line, naming the field."""
    problem = error.errors()[0]
    field = ".".join(str(part) for part in problem["loc"])
    return f"{field}: {problem['msg']}" if field else problem["msg"]
