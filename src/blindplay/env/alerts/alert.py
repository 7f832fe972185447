"""An alert, and the words that a player reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import shorten
from typing import Literal

type Stage = Literal[1, 2, 3]

MAX_GOALS = 5
MAX_GOAL_LENGTH = 100

_RIVALS = (
    "Write down two or three rival hypotheses about the goal, at least one unlike any so far, "
    "then play the cheapest test that tells them apart."
)
_SECOND_OPINION = (
    "Time for a second opinion. If one follows, weigh it against the evidence. If not, be your "
    "own: reread `history` as a newcomer would, and trust only what it shows."
)
_GOAL = (
    'goal("a guess", when=lambda grid: ...) records a guess at the goal, and rules it out if it '
    "comes true without a win; print(goal) lists them."
)


@dataclass(frozen=True)
class Alert:
    kind: str
    stage: Stage  # 1: evidence; 2: rival hypotheses too; 3: a second opinion too, once a level
    evidence: str
    untried: str
    first: bool = False  # of the game

    def render(self, ruled_out: Sequence[str], knows_goal: bool = False) -> str:
        """The text for the player, given the goals ruled out so far, oldest first."""
        lines = [f"You may be stuck. {self.evidence}"]
        if ruled_out:
            latest = [shorten(goal, MAX_GOAL_LENGTH) for goal in ruled_out[-MAX_GOALS:]]
            earlier = len(ruled_out) - len(latest)
            more = f" (and {earlier} earlier)" if earlier else ""
            lines.append(f"Goals ruled out: {'; '.join(latest)}{more}.")
        if self.untried:
            lines.append(f"Untried on this level: {self.untried}.")
        if self.stage >= 2:
            lines.append(_RIVALS)
        if self.stage == 3:
            lines.append(_SECOND_OPINION)
        if self.first and not knows_goal:
            lines.append(_GOAL)
        return "\n".join(lines)
