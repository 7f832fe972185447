"""What a model is to the rest of the harness, and the ways in which it can fail."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from blindplay.core.errors import RunError
from blindplay.journal.model_events import Prompted, Purpose, Replied

type Message = Prompted | Replied

TOOL_NAME = "python"
TOOL_PARAMETERS = {
    "type": "object",
    "properties": {"code": {"type": "string"}},
    "required": ["code"],
    "additionalProperties": False,
}


@dataclass(frozen=True)
class Request:
    messages: Sequence[Message]  # the first is the system message, which describes the tool
    max_output_tokens: int
    pictures: Path = Path()  # the folder that the messages' pictures are in
    check: Callable[[], None] = lambda: None  # call it while waiting: it raises to end the wait
    note: Callable[[str], None] = lambda _: None  # tells the journal of a retry
    purpose: Purpose = "turn"
    thinking_budget: int | None = None  # tokens, after which the server should close the thinking


@dataclass(frozen=True)
class Traits:
    """What a conversation must know of a model and its server."""

    window: int  # how many tokens a request and its reply may hold together
    window_source: str = "set"
    max_pictures: int | None = None  # in one request: the conversation is compacted before that
    drops_calls: bool = False  # the chat template leaves past tool calls out of the prompt


class Model(Protocol):
    """Shared by all the games of a run, each on its own thread."""

    @property
    def context_window(self) -> int:
        """How many tokens a request and its reply may hold together."""

    def complete(self, request: Request) -> Replied:
        """One reply. Raises `Rejected`, `ModelUnavailable`, or `UserError` for a bad setting."""


class ServerError(Exception):
    """An error as the server sent it. `faults.diagnose` says what it means."""

    def __init__(self, status: int, body: str, retry_after: float | None = None) -> None:
        super().__init__(status)  # the body may quote a key
        self.status = status
        self.body = body
        self.retry_after = retry_after


class ModelUnavailable(RunError):
    """The server went on failing for as long as it was tried."""


class Rejected(RunError):
    """The server will not take this request, so it must not be sent again unchanged."""

    def __init__(self, message: str, limit: int | None = None) -> None:
        super().__init__(message)
        self.limit = limit


class TooLong(Rejected):
    """The request overflows the context window. `limit` is the window, if the server named it."""


class TooManyPictures(Rejected):
    """`limit` is how many the server takes, if it said: 0 for a model that reads only text."""
