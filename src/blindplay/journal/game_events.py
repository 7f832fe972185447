"""Events of the game itself. Every journal has them, whoever played."""

from time import time as now
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

from blindplay.core.redaction import redact
from blindplay.core.steps import Effect, Response, State
from blindplay.games.engine import BaselineSource
from blindplay.journal import frames

# Text that may quote an exception.
type _Message = Annotated[str, AfterValidator(redact)]


class BaseEvent(BaseModel, frozen=True):
    time: float = Field(default_factory=lambda: round(now(), 3))


class _Answered(BaseEvent, frozen=True):
    """The game's response, as it came: a level's last step ends on the next level's board."""

    frames: str
    state: State
    levels_completed: int = Field(ge=0, le=255)
    levels: int = Field(ge=0, le=255)
    available: tuple[str, ...]

    def response(self) -> Response:
        grids = frames.unpack(self.frames)
        return Response(grids, self.state, self.levels_completed, self.levels, self.available)

    def matches(self, response: Response) -> bool:
        """Whether a replay came to the same end. An animation on the way may be random."""
        return (
            (self.state, self.levels_completed, self.levels, self.available)
            == (response.state, response.levels_completed, response.levels, response.available)
        ) and frames.unpack(self.frames)[-1:].tobytes() == response.frames[-1:].tobytes()


class Started(_Answered, frozen=True):
    """The opening reset, which is free."""

    type: Literal["start"] = "start"
    baselines: tuple[int, ...] | None = None
    baseline_source: BaselineSource | None = None


class Acted(_Answered, frozen=True):
    type: Literal["step"] = "step"
    action: str
    effect: Effect
    trail: int | None = None  # CRC-32 of all actions so far: it shows edits that change no frame


class Joined(BaseEvent, frozen=True):
    """The official API has opened the game, and knows this play by its `guid`."""

    type: Literal["join"] = "join"
    guid: str


class Sent(BaseEvent, frozen=True):
    """Written before an action goes to the API, so that no kill can hide that it may have."""

    type: Literal["send"] = "send"
    action: str


# "refused": the game had already ended, in a step whose reply was lost.
type Fate = Literal["applied", "not applied", "unknown", "refused"]


class Unanswered(BaseEvent, frozen=True):
    """No board came back for the action just sent.

    Unless it was "not applied", a step follows that has no frames, and the state as far as known.
    """

    type: Literal["unanswered"] = "unanswered"
    fate: Fate
    cause: _Message


class Resumed(BaseEvent, frozen=True):
    """The game was picked up again by another process."""

    type: Literal["resume"] = "resume"


class Forked(BaseEvent, frozen=True):
    """All before this was copied from another run. Its time is that of the last copied event."""

    type: Literal["fork"] = "fork"
    run: str
    game: str
    level: int


class Noted(BaseEvent, frozen=True):
    """Something that the harness wants a reader to know, such as a retry. Players never see it."""

    type: Literal["note"] = "note"
    text: _Message


class Ended(BaseEvent, frozen=True):
    type: Literal["end"] = "end"
    reason: str
    detail: _Message = ""


def response_fields(response: Response) -> dict[str, object]:
    return {
        "frames": frames.pack(response.frames),
        "state": response.state,
        "levels_completed": response.levels_completed,
        "levels": response.levels,
        "available": response.available,
    }


type GameEvent = Started | Acted | Joined | Sent | Unanswered | Resumed | Forked | Noted | Ended
