"""A player's prediction of a step, and how it differs from what happened."""

import inspect
import traceback
from collections.abc import Callable, Mapping, Sequence
from itertools import takewhile
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from blindplay.core.actions import BOARD_SIZE
from blindplay.core.palette import PALETTE
from blindplay.core.steps import Grid, Mask, Outcome, Step
from blindplay.perception.grids import UNKNOWN

type Prediction = Grid | str | None  # a board with -1 for unknown cells, an outcome, or no idea

OUTCOMES = get_args(Outcome.__value__)
_SHAPE = (BOARD_SIZE, BOARD_SIZE)
_CELLS_LISTED = 4
_LARGEST_CROP = (8, 16)


class Verdict(NamedTuple):
    kind: Literal["right", "wrong", "unknown", "ended"]
    words: str = ""  # what was wrong


class Model:
    """A player's `model(grid, action)`, or `model(grid, action, memory)` for hidden state."""

    def __init__(self, function: Callable[..., Any], symbols: str) -> None:
        arity = required_arguments(function) if callable(function) else None
        if arity not in (2, 3):
            raise TypeError(
                "a model is two functions, parse(grid) and step(state, action), "
                "or one, model(grid, action), that returns the next grid"
            )
        self._function = function
        self._symbols = symbols
        self._memory: tuple[dict[Any, Any], ...] = ({},) if arity == 3 else ()

    @property
    def remembers(self) -> bool:
        return bool(self._memory)

    def judge(self, step: Step, ignore: Mask | None) -> tuple[Prediction, Verdict]:
        """Predict the next step of the game, and compare. A reset is never put to the model."""
        try:
            if step.action == "reset":
                return None, Verdict("unknown")
            answer = self._function(step.before.copy(), step.action, *self._memory)
        except Exception as error:
            return None, Verdict("wrong", f"the model raised {failure(error)}")
        finally:
            if self.remembers and starts_afresh(step):
                self._memory = ({},)
        try:
            prediction = as_prediction(answer, self._symbols)
        except ValueError as error:
            return None, Verdict("wrong", str(error))
        return prediction, compare(prediction, step, ignore, self._symbols)


def starts_afresh(step: Step) -> bool:
    """Whether the step leaves the game at the start of a level."""
    return step.action == "reset" or step.outcome == "level"


def present_attempt(history: Sequence[Step]) -> list[Step]:
    """The steps since the level last started."""
    return list(takewhile(lambda step: not starts_afresh(step), reversed(history)))[::-1]


def takes(function: Callable[..., Any], count: int) -> bool:
    try:
        inspect.signature(function).bind(*[None] * count)
    except TypeError:
        return False
    except ValueError:  # some built-in functions do not say
        pass
    return True


def required_arguments(function: Callable[..., Any]) -> int:
    return sum(
        parameter.default is parameter.empty and parameter.kind < parameter.VAR_POSITIONAL
        for parameter in inspect.signature(function).parameters.values()
    )


def failure(error: Exception) -> str:
    """An error in the player's code, in one line."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error!s:.200} (in {place.name}, line {place.lineno})"


def as_prediction(value: Any, symbols: str) -> Prediction:
    """Read a grid, `{(row, col): colour}`, an outcome or None. Raises `ValueError` otherwise."""
    if value is None or (isinstance(value, str) and value in OUTCOMES):
        return value
    grid = _from_cells(value, symbols) if isinstance(value, Mapping) else _as_array(value)
    if grid.shape != _SHAPE or grid.dtype.kind not in "iuf":
        found = f"shape {grid.shape} of {grid.dtype}" if grid.ndim else f"{value!r:.40}"
        raise ValueError(
            f"a prediction is a {BOARD_SIZE}x{BOARD_SIZE} grid of colour numbers (-1 for any) "
            f"or {{(row, col): colour}}, not {found}"
        )
    if (odd := (grid < UNKNOWN) | (grid >= len(PALETTE)) | (grid != grid.round())).any():
        raise ValueError(f"a predicted colour is 0 to 15, or -1 for any, not {grid[odd][0]}")
    return grid.astype(np.int8)


def _as_array(value: Any) -> np.ndarray:
    try:
        return np.asarray(value)
    except ValueError:  # ragged, such as a (grid, extra) pair
        return np.empty(len(value), object)


def _from_cells(cells: Mapping[Any, Any], symbols: str) -> np.ndarray:
    grid = np.full(_SHAPE, UNKNOWN)
    for position, colour in cells.items():
        try:
            row, col = position
            if min(row, col) < 0:
                raise IndexError
            grid[row, col] = list(symbols).index(colour) if isinstance(colour, str) else colour
        except (TypeError, ValueError, IndexError):
            raise ValueError(
                f"{position!r:.30}: {colour!r:.20} is not a cell's prediction; write (row, col): "
                f"colour, on the board, with a colour's number or one of {symbols}"
            ) from None
    return grid


def compare(prediction: Prediction, step: Step, ignore: Mask | None, symbols: str) -> Verdict:
    if prediction is None:
        return Verdict("unknown")
    if isinstance(prediction, str):
        # A player cannot always know which level is the last.
        if step.outcome and (prediction == "death") == (step.outcome == "death"):
            return Verdict("right")
        return Verdict("wrong", f"predicted {prediction!r}, but the outcome was {step.outcome!r}")
    judged = prediction != UNKNOWN
    if ignore is not None:
        judged &= ~ignore
    if step.effect == "timer":  # the bar of an earlier level may lie outside today's mask
        judged &= step.before == step.after
    wrong = judged & (prediction != step.after)
    if not wrong.any():
        return Verdict("right" if judged.any() else "unknown")
    if step.outcome:  # a level's last frame is often a flash or a fade, not the move's result
        return Verdict("ended")
    return Verdict("wrong", _describe(prediction, step, wrong, symbols))


def _describe(predicted: Grid, step: Step, wrong: Mask, symbols: str) -> str:
    cells = np.argwhere(wrong)
    (top, left), (bottom, right) = cells.min(axis=0), cells.max(axis=0)
    spelt = np.array([*symbols, "?"])  # -1 picks the last
    if len(cells) > _CELLS_LISTED:
        words = f"{len(cells)} cells differ in rows {top}-{bottom}, cols {left}-{right}: "
    else:
        words = ""
    if words and bottom - top < _LARGEST_CROP[0] and right - left < _LARGEST_CROP[1]:
        ours, theirs = (
            "/".join(map("".join, spelt[grid[top : bottom + 1, left : right + 1]]))
            for grid in (predicted, step.after)
        )
        words += f"predicted {ours}, saw {theirs}"
    else:
        spread = np.linspace(0, len(cells) - 1, min(len(cells), _CELLS_LISTED), dtype=int)
        words += "; ".join(
            f"({row}, {col}) predicted {spelt[predicted[row, col]]}, "
            f"saw {spelt[step.after[row, col]]}"
            for row, col in cells[spread]
        )
    if step.effect != "board":
        return f"{words} (the board did not change)"
    if (predicted == step.before)[wrong].all():
        return f"{words} (a change that was not predicted)"
    return words
