"""A player's step, goal and heuristic, compiled into loops over batches of stored states."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numba
import numpy as np

from blindplay.planning.compiled.machine import empty_arena, jit, view
from blindplay.planning.compiled.translate import Translator
from blindplay.planning.problem import Problem

TOO_NARROW = -1  # from `expand`: a number does not fit the rows
WRONG_SHAPE = -2


class Rules(NamedTuple):
    # (rows, numbers, children, parents, moves) -> how many children were written
    expand: Callable[..., int]
    # (rows, numbers) -> the place of the first goal among them, or -1
    first_goal: Callable[..., int]
    # (rows, numbers, estimates)
    estimate: Callable[..., None]
    scratch: np.ndarray  # the state as player code sees it; the loops hold only its address


# A player often searches again from a new start, under the same rules.
_latest: dict[Hashable, Rules] = {}


def compile_rules(problem: Problem) -> Rules:
    """Nothing is compiled until a loop is first called."""
    translator = Translator()
    twin = translator.twin
    step, goal, heuristic = twin(problem.step), twin(problem.goal), twin(problem.heuristic)
    assert isinstance(problem.actions, tuple)
    actions = twin(problem.actions)
    key = (problem.start.shape, problem.start.dtype, *translator.fingerprint)
    if key in _latest:
        return _latest[key]
    scratch = np.empty(problem.start.shape, problem.start.dtype)
    address, shape, size, kind = (
        scratch.ctypes.data,
        scratch.shape,
        scratch.size,
        scratch.dtype.type,
    )

    @numba.njit(inline="always")
    def unpack(rows: Any, number: int) -> Any:
        """A fresh copy each time, since player code may write into it."""
        empty_arena()
        flat = view(address, size, kind)
        for place in range(size):
            flat[place] = rows[np.uint64(number), place]
        return view(address, shape, kind)

    def expand(rows: Any, numbers: Any, children: Any, parents: Any, moves: Any) -> int:
        count = np.uint32(0)
        for number in numbers:
            for move in range(len(actions)):
                child = step(unpack(rows, number), actions[move])
                if child is None:
                    continue
                if child.shape != shape:
                    return WRONG_SHAPE
                lost = False
                cells = child.flat
                for place in range(size):
                    children[count, place] = cells[place]
                    lost |= children[count, place] != cells[place]
                if lost:
                    return TOO_NARROW
                parents[count], moves[count] = number, move
                count = np.uint32(count + 1)
        return int(count)

    def first_goal(rows: Any, numbers: Any) -> int:
        for place in range(len(numbers)):
            if goal(unpack(rows, numbers[place])):
                return place
        return -1

    def estimate(rows: Any, numbers: Any, estimates: Any) -> None:
        for place in range(len(numbers)):
            estimates[place] = heuristic(unpack(rows, numbers[place]))

    _latest.clear()
    _latest[key] = Rules(jit(expand), jit(first_goal), jit(estimate), scratch)
    return _latest[key]
