"""Replaying a player's model of the game over the steps already played."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from blindplay.core.palette import LETTERS
from blindplay.core.steps import Mask, Step
from blindplay.perception.grids import some
from blindplay.planning.prediction import Model
from blindplay.planning.state_model import StateModel

_STEPS_LISTED = 8


@dataclass(frozen=True, repr=False)
class Mismatch:
    step: Step
    predicted: Any
    words: str

    def __repr__(self) -> str:
        step = self.step
        return f"history[{step.index}] (level {step.level}, {step.action}): {self.words}"


@dataclass(repr=False)
class Checked:
    """How a model fared. It is true when the model was right somewhere and wrong nowhere."""

    right: int = 0
    unknown: int = 0
    mismatches: list[Mismatch] = field(default_factory=list)
    ended: list[Step] = field(default_factory=list)  # deaths and wins that it did not foresee
    ending: str = ""  # how it could have foreseen them

    @property
    def wrong(self) -> int:
        return len(self.mismatches)

    @property
    def first(self) -> Mismatch | None:
        return self.mismatches[0] if self.mismatches else None

    def __bool__(self) -> bool:
        return self.right > 0 and not self.mismatches

    def __repr__(self) -> str:
        lines = [f"{self.right} right, {self.wrong} wrong, {self.unknown} unknown."]
        if self.first:
            lines.append(f"First mismatch: {self.first}")
        elif not self.right:
            cause = "it returned None or all -1" if self.unknown else "there is no move to judge"
            lines.append(f"The model is untested: {cause}.")
        if later := [str(mismatch.step.index) for mismatch in self.mismatches[1:]]:
            lines.append(f"Also wrong at steps {some(later, _STEPS_LISTED)}.")
        if ended := [f"{step.index} ({step.outcome})" for step in self.ended]:
            lines.append(
                f"Not judged: steps {some(ended, _STEPS_LISTED)}; "
                f"a model may return {self.ending} there."
            )
        return "\n".join(lines)


def check(
    model: Callable[..., Any] | StateModel,
    history: Iterable[Step],
    *,
    ignore: Mask | None = None,
    symbols: str = LETTERS,
) -> Checked:
    """Test a model over states, or `model(grid, action) -> next grid`, against the steps played.

    The model may write -1 in cells that it cannot predict, and return None for a move that it
    does not know, or "death" or "level" for one that ends so. For hidden state, write
    `model(grid, action, memory)`: `memory` is a dict, emptied whenever a level starts.
    """
    over_states = isinstance(model, StateModel)
    judged = model if isinstance(model, StateModel) else Model(model, symbols)
    result = Checked(ending="None" if over_states else "'death' or 'level'")
    for step in [history] if isinstance(history, Step) else history:
        if not isinstance(step, Step):
            raise TypeError(f"check replays steps, such as history[-20:], not {step!r:.40}")
        predicted, verdict = judged.judge(step, ignore)
        if verdict.kind == "right":
            result.right += 1
        elif verdict.kind == "wrong":
            result.mismatches.append(Mismatch(step, predicted, verdict.words))
        elif verdict.kind == "ended":
            result.ended.append(step)
        elif step.action != "reset":
            result.unknown += 1
    return result
