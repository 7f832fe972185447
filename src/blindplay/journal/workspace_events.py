"""Events of the workspace. They are the same for the built-in loop and for external players."""

from typing import Literal

from blindplay.journal.game_events import BaseEvent


class Called(BaseEvent, frozen=True):
    """Code is about to run. The steps that it plays follow, then its result."""

    type: Literal["call"] = "call"
    code: str


class Returned(BaseEvent, frozen=True):
    """What the player was shown after a call, or, with no call before it, at the start."""

    type: Literal["result"] = "result"
    output: str  # what the code printed, and any traceback
    report: str  # what the harness added, alerts included
    pictures: tuple[str, ...] = ()  # file names in the game's pictures folder
    ok: bool = True  # the code ran to its end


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


type WorkspaceEvent = Called | Returned | Rewound | Mispredicted | GoalChanged | Alerted
