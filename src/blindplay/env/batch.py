"""A plan being played, and the reasons to stop it."""

from collections.abc import Callable, Collection, Sequence
from typing import Literal

from blindplay.core.actions import Action
from blindplay.core.errors import GameFailed, Refused
from blindplay.core.steps import Step
from blindplay.env.guard import off_board, refusal
from blindplay.env.report import Reporter
from blindplay.env.session import Session

type StopOn = Literal["no_effect", "scroll", "new"]

_OUTCOMES = {"level": "the level was won", "win": "the game was won", "death": "you died"}
_REWOUND = "That action was not played or counted, and the game is as before it: try another"
_UNSEEN = (
    "the server's reply was lost. The action has probably been played, but the board shown is "
    "from before it; your next action shows the real one"
)


class Batch:
    def __init__(
        self, session: Session, reporter: Reporter, plan: Sequence[str], stop_on: Collection[StopOn]
    ) -> None:
        """Raises `Refused`, before anything is played, if the plan cannot even begin."""
        self._session = session
        self._reporter = reporter
        self._plan = [Action(action) for action in plan]
        self._stop_on = stop_on
        self._played = 0
        if reason := next(filter(None, map(off_board, self._plan)), None) or self._obstacle():
            raise Refused(f"{reason}. Nothing was played.")

    def advance(self, count: int, watch: Callable[[Step], None]) -> str | None:
        """Play up to `count` more actions. Returns why the plan ends early, if it does."""
        for action in self._plan[self._played : self._played + count]:
            if reason := self._obstacle():
                return self.stop(reason)
            try:
                step = self._session.play(action)
            except GameFailed as failure:
                return self.stop(f"{failure}. {_REWOUND}")
            self._played += 1
            watch(step)
            if self._session.unseen:
                return self.stop(_UNSEEN)
            if step.outcome:
                finished = self._played == len(self._plan)
                return None if finished else self.stop(_OUTCOMES[step.outcome])
            if reason := self._surprise(step):
                return self.stop(reason)
        return None

    def stop(self, reason: str) -> str:
        """Drop the rest of the plan, and say where and why."""
        planned, self._plan = len(self._plan), self._plan[: self._played]
        last = f" ({self._plan[-1]})" if self._plan else ""
        return f"Stopped after action {self._played} of {planned}{last}: {reason}."

    def _obstacle(self) -> str | None:
        if reason := self._session.stop_reason:
            return f"play is over ({reason})"
        upcoming = self._plan[self._played : self._played + 1]
        return refusal(self._session.obs, upcoming[0]) if upcoming else None

    def _surprise(self, step: Step) -> str | None:
        if "no_effect" in self._stop_on and step.effect != "board":
            return "it had no effect"
        if "scroll" in self._stop_on and self._reporter.scrolled(step):
            return "the board scrolled"
        if "new" in self._stop_on and (novelty := self._reporter.novel(step)):
            return f"something new: {novelty}"
        return None
