"""Events of the workspace. They are the same for the built-in loop and for external players."""

from typing import Annotated, Literal

from pydantic import Field

from blindplay.journal.game_events import BaseEvent

type _Digest = Annotated[str, Field(pattern="^[0-9a-f]{16}$")]


class Called(BaseEvent, frozen=True):
    """Code is about to run. The steps that it plays follow, then its result."""

    type: Literal["call"] = "call"
    code: str
    same_turn: bool = False  # a later call of one reply
    claim: str | None = None  # words beside it that call the level impossible


class Returned(BaseEvent, frozen=True):
    """What the player was shown after a call, or, with no call before it, at the start."""

    type: Literal["result"] = "result"
    output: str  # what the code printed, and any traceback
    report: str  # what the harness added, alerts included
    pictures: tuple[str, ...] = ()  # file names in the game's pictures folder
    ok: bool = True  # the code ran to its end
    scanned: tuple[int, ...] = ()  # the steps that `stop_on="new"` examined
    predicted: tuple[int, ...] = ()  # the steps that met an `expect`
    # Names in the game's snapshots folder: the session after the call, and, if the call began a
    # level, the list of the player's files.
    snapshot: tuple[_Digest, ...] | None = None
    files: _Digest | None = None


class Idled(BaseEvent, frozen=True):
    """A reply with no call."""

    type: Literal["idle"] = "idle"
    claim: str | None = None


class Looked(BaseEvent, frozen=True):
    """The player was shown the whole board again, as after a compaction."""

    type: Literal["look"] = "look"


class Rewound(BaseEvent, frozen=True):
    """The game raised on this action, and was put back as it was. No step follows."""

    type: Literal["rewind"] = "rewind"
    action: str
    cause: str


class Mispredicted(BaseEvent, frozen=True):
    """The step before this event did not meet the player's `expect`."""

    type: Literal["mispredict"] = "mispredict"
    detail: str


class GoalChanged(BaseEvent, frozen=True):
    """One guess of the goal ledger, whole, as it now stands."""

    type: Literal["goal"] = "goal"
    number: int
    text: str
    status: Literal["open", "confirmed", "ruled out"]
    evidence: tuple[str, ...] = ()


class Alerted(BaseEvent, frozen=True):
    type: Literal["alert"] = "alert"
    kind: str
    stage: int  # 1 evidence, 2 rival hypotheses, 3 a second opinion
    text: str


type WorkspaceEvent = (
    Called | Returned | Idled | Looked | Rewound | Mispredicted | GoalChanged | Alerted
)
