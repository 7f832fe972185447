"""A player's model over states: a parser from the board to a state, and a step function."""

from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from itertools import islice
from typing import Any

import numpy as np

from blindplay.core.steps import Grid, Mask, Step
from blindplay.planning.prediction import (
    Verdict,
    failure,
    present_attempt,
    required_arguments,
    starts_afresh,
    takes,
)
from blindplay.planning.states import clone, fields, freeze

_DIFFERENCES_LISTED = 3
_LONGEST_WHOLE = 60  # characters: a shorter state is shown whole
_MASK_BITS = 16


class StateModel:
    """`parse(grid)` gives a state, and `step(state, action)` the next, or None.

    For what the board does not show, `parse(grid, guess)` is also given the predicted state to
    copy from, or None at a level's start.
    """

    def __init__(
        self,
        parse: Callable[..., Any],
        step: Callable[[Any, Any], Any],
        goal: Callable[[Any], Any] | None = None,
    ) -> None:
        if not (callable(parse) and callable(step) and takes(step, 2)) or not (
            takes(parse, 1) or takes(parse, 2)
        ):
            raise TypeError("give parse(grid) -> state, then step(state, action) -> state or None")
        self._parse, self._step, self._goal = parse, step, goal
        self.remembers = required_arguments(parse) == 2
        self._guess: Any = None

    def present(self, history: Sequence[Step], grid: Grid) -> Any:
        """The state on the present board."""
        for step in present_attempt(history) if self.remembers else ():
            self.judge(step, None)
        if (state := self._read(grid, self._guess)) is None:
            raise ValueError("the parser returned None, not a state")
        return state

    def judge(self, step: Step, _ignore: Mask | None) -> tuple[Any, Verdict]:
        """Predict the next state of the game, and compare. A reset is never put to the model."""
        guess, self._guess = self._guess, None
        if step.action == "reset":
            return None, Verdict("unknown")
        culprit = "the parser"
        try:
            if (before := self._read(step.before, guess)) is None:
                return None, Verdict("unknown")
            culprit = "step"
            predicted = self._step(clone(before), step.action)
            expected = before if predicted is None else predicted
            self._guess = None if starts_afresh(step) else expected
            culprit = "goal"
            wins = self._goal is not None and bool(self._goal(clone(expected)))
            culprit = "the parser"
            return predicted, self._compare(step, before, predicted, wins)
        except Exception as error:
            return None, Verdict("wrong", f"{culprit} raised {failure(error)}")

    def _read(self, grid: Grid, guess: Any) -> Any:
        return self._parse(grid.copy(), *[clone(guess)] * self.remembers)

    def _compare(self, step: Step, before: Any, predicted: Any, wins: bool) -> Verdict:
        # A level's last frame is often a flash or a fade, so it is not parsed.
        if step.outcome == "death":
            return Verdict("right" if predicted is None else "ended")
        if step.outcome and predicted is None:
            return Verdict(
                "wrong", f"step returned None for {_brief(before)}, but the level was won"
            )
        if step.outcome and self._goal is None:
            return Verdict("unknown")
        if step.outcome:
            words = f"the level was won, but goal is false for {_brief(predicted)}"
            return Verdict("right") if wins else Verdict("wrong", words)
        expected = before if predicted is None else predicted
        if (seen := self._read(step.after, expected)) is None:
            return Verdict("unknown")
        if not (found := list(islice(_differences(expected, seen, "state"), _DIFFERENCES_LISTED))):
            words = f"goal is true for {_brief(seen)}, but the level went on"
            return Verdict("wrong", words) if wins else Verdict("right")
        words = "; ".join(found)
        if len(repr(freeze(before))) <= _LONGEST_WHOLE:
            words = f"from {_brief(before)}: {words}"
        if predicted is None:
            return Verdict("wrong", f"{words} (step returned None, but the state changed)")
        unchanged = next(_differences(before, seen, ""), None) is None
        return Verdict("wrong", words + " (the state did not change)" * unchanged)


def _differences(predicted: Any, seen: Any, name: str) -> Iterator[str]:
    """Where two states differ, each place in words."""
    ours: Any
    theirs: Any
    if isinstance(predicted, np.ndarray) or isinstance(seen, np.ndarray):
        if np.shape(predicted) == np.shape(seen):
            ours, theirs = np.asarray(predicted), np.asarray(seen)
            for place in map(tuple, np.argwhere(ours != theirs).tolist()):
                yield f"{name}{list(place)} predicted {ours[place]}, saw {theirs[place]}"
            return
    elif freeze(predicted) == freeze(seen):
        return
    elif isinstance(predicted, Set) and isinstance(seen, Set):
        ours, theirs = (sorted(each, key=repr) for each in (predicted - seen, seen - predicted))
        yield f"{name}: only predicted {_brief(ours)}, only seen {_brief(theirs)}"
        return
    elif type(predicted) is type(seen) is int and min(predicted, seen) >> _MASK_BITS > 0:
        ours, theirs = _bits(predicted & ~seen), _bits(seen & ~predicted)
        yield f"{name}: bits only predicted {_brief(ours)}, only seen {_brief(theirs)}"
        return
    elif (parts := _parts(predicted)) and parts.keys() == (others := _parts(seen)).keys():
        is_position = name != "state" and len(parts) == 2 and all(map(np.isscalar, parts.values()))
        if not is_position:
            for key, part in parts.items():
                yield from _differences(part, others[key], name + key)
            return
    yield f"{name} predicted {_brief(predicted)}, saw {_brief(seen)}"


def _parts(state: Any) -> dict[str, Any]:
    if isinstance(state, Mapping):
        return {f"[{key!r}]": value for key, value in state.items()}
    if isinstance(state, tuple) and hasattr(state, "_asdict"):
        return {f".{key}": value for key, value in state._asdict().items()}
    if isinstance(state, tuple | list):
        return {f"[{place}]": value for place, value in enumerate(state)}
    return {} if isinstance(state, str) else {f".{k}": v for k, v in fields(state).items()}


def _bits(mask: int) -> list[int]:
    return [bit for bit in range(mask.bit_length()) if mask >> bit & 1]


def _brief(value: Any) -> str:
    with np.printoptions(legacy="1.25"):  # 3, not np.int64(3)
        text = " ".join(repr(value).split())
    return text if len(text) <= 2 * _LONGEST_WHOLE else f"{text[: 2 * _LONGEST_WHOLE]}..."
