"""The `expect` of a batch of actions: what must hold for the batch to go on."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from blindplay.core.palette import LETTERS
from blindplay.core.steps import Mask, Step
from blindplay.planning.prediction import (
    Model,
    as_prediction,
    compare,
    failure,
    present_attempt,
    required_arguments,
)
from blindplay.planning.state_model import StateModel

type Judge = Callable[[int, Step, Mask], str | None]


def expectation(
    expect: Any, count: int, *, symbols: str = LETTERS, history: Sequence[Step] = ()
) -> Judge:
    """A judge for each step of a batch of `count` actions, which gives any mismatch in words.

    `expect` is a predicate on the step, a pair `(parse, step)`, a model of grids, one prediction
    for the batch's end, or a list with a prediction or predicate for each action. Misuse raises
    here, before an action is spent. `history` brings a model's memory up to date.
    """
    if _is_pair(expect):
        return _by_model(StateModel(*expect), history)
    if expect is None or callable(expect):
        return _judge(expect, symbols, history)
    if not _is_list(expect):
        entries = [None] * (count - 1) + [expect]
    elif len(entries := list(expect)) != count:
        raise ValueError(
            f"expect has {len(entries)} entries for {count} actions: give one for each action "
            "(None skips one), or a single grid for the end"
        )
    judges = [_judge(entry, symbols, history) for entry in entries]
    return lambda place, step, ignore: judges[place](place, step, ignore)


def _is_pair(expect: Any) -> bool:
    """Whether it is `(parse, step)`, rather than an entry for each of two actions."""
    if not (isinstance(expect, tuple) and len(expect) == 2 and all(map(callable, expect))):
        return False
    return required_arguments(expect[1]) == 2 and expect[0] is not expect[1]


def _is_list(expect: Any) -> bool:
    """Whether it holds an entry for each action, rather than the rows of one grid."""
    if isinstance(expect, np.ndarray):
        return expect.ndim == 3
    if isinstance(expect, str | Mapping) or not isinstance(expect, Sequence):
        return False
    first = expect[0] if expect else None
    is_row = isinstance(first, list | tuple | np.ndarray) and len(first) and np.isscalar(first[0])
    return not is_row


def _judge(expect: Any, symbols: str, history: Sequence[Step]) -> Judge:
    if not callable(expect):
        prediction = as_prediction(expect, symbols)
        return lambda _, step, ignore: compare(prediction, step, ignore, symbols).words or None
    arity = required_arguments(expect)
    if arity == 1:
        return lambda _, step, __: _test(expect, step)
    if arity not in (2, 3):
        raise TypeError("expect takes (parse, step), f(step) -> bool, or a model f(grid, action)")
    return _by_model(Model(expect, symbols), history)


def _by_model(model: Model | StateModel, history: Sequence[Step]) -> Judge:
    for step in present_attempt(history) if model.remembers else ():
        model.judge(step, None)
    return lambda _, step, ignore: model.judge(step, ignore)[1].words or None


def _test(predicate: Callable[[Step], Any], step: Step) -> str | None:
    try:
        answer = predicate(step)
        holds = answer.all() if isinstance(answer, np.ndarray) else bool(answer)
    except Exception as error:
        return f"the predicate raised {failure(error)}; it is given a Step, whose board is .after"
    if holds:
        return None
    return f"the predicate returned {'None, not True or False' if answer is None else False}"
