"""Events of the conversation with a model."""

from typing import Literal

from pydantic import BaseModel

from blindplay.journal.game_events import BaseEvent


class Usage(BaseModel, frozen=True):
    input_tokens: int = 0  # cached ones included
    cached_tokens: int = 0
    output_tokens: int = 0  # reasoning included
    cost: float | None = None  # US dollars, where the model's prices are known


class ToolCall(BaseModel, frozen=True):
    id: str
    code: str


class Prompted(BaseEvent, frozen=True):
    """A message added to the conversation, exactly as the model was sent it."""

    type: Literal["prompt"] = "prompt"
    role: Literal["system", "user", "tool"]
    text: str
    pictures: tuple[str, ...] = ()  # file names in the game's pictures folder
    call_id: str | None = None


class Replied(BaseEvent, frozen=True):
    """A paid reply. Every token of a run is in one of these."""

    type: Literal["reply"] = "reply"
    purpose: Literal["turn", "summary", "second opinion"] = "turn"
    reasoning: str = ""
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    usage: Usage = Usage()


class Compacted(BaseEvent, frozen=True):
    """The conversation starts afresh: the prompts that follow are its whole new beginning."""

    type: Literal["compaction"] = "compaction"
    summary: str


type ModelEvent = Prompted | Replied | Compacted
