"""A player's rules over arrays, as the compiled search calls them."""

import warnings
from collections.abc import Callable, Hashable
from typing import Any

import numba
import numpy as np
from numba.core.errors import NumbaError, UnsupportedBytecodeError

from blindplay.planning.arrays.machine import empty_arena, jit, view
from blindplay.planning.arrays.translate import Translator, explain
from blindplay.planning.compiled.rules import NotCompiled, Rules
from blindplay.planning.problem import Problem

LARGEST = 4096  # numbers in a state: a whole board

# A player often searches again from a new start, under the same rules.
_latest: dict[Hashable, tuple[Any, ...]] = {}


def compile_rules(problem: Problem, seen: list[Any]) -> Rules:
    """Rules whose rows hold the narrowest integers that will do for the states seen."""
    start = problem.start
    if start.dtype.kind not in "iub" or not start.ndim or not 0 < start.size <= LARGEST:
        raise NotCompiled(f"an array is compiled if it holds 1 to {LARGEST} integers")
    if callable(problem.actions):
        raise NotCompiled("with arrays, give actions as a list, and let step return None")
    if not all(isinstance(state, np.ndarray) and state.shape == start.shape for state in seen):
        raise NotCompiled("step must return an array of the start's shape")
    narrower = [np.dtype(kind) for kind in (np.int8, np.int16, np.int32)]
    kinds = [kind for kind in narrower if kind.itemsize < start.itemsize] + [start.dtype]
    cells = np.array(seen)
    kind = next((kind for kind in kinds if np.array_equal(cells.astype(kind), cells)), None)
    if kind is None:
        raise NotCompiled(f"step returned a number that the start's {start.dtype} cannot hold")
    width = -(-start.size * kind.itemsize // 8)
    try:
        with warnings.catch_warnings(action="ignore"):
            functions = _functions(problem, kind, width)
    except (NumbaError, UnsupportedBytecodeError) as error:
        raise NotCompiled(explain(error)) from None

    def encode(state: Any) -> np.ndarray | None:
        if np.shape(state) != start.shape:
            return None
        row = np.zeros(width, np.int64)
        row.view(kind)[: start.size] = np.ravel(state)
        return row if np.array_equal(decode(row), state) else None

    def decode(row: np.ndarray) -> Any:
        return row.view(kind)[: start.size].astype(start.dtype).reshape(start.shape)

    def widen(states: list[Any]) -> tuple[Rules, Callable[[np.ndarray], np.ndarray]]:
        wider = compile_rules(problem, seen + states)

        def convert(rows: np.ndarray) -> np.ndarray:
            result = np.zeros((len(rows), wider.width), np.int64)
            result.view(wider.owner[0])[:, : start.size] = rows.view(kind)[:, : start.size]
            return result

        return wider, convert

    expand, goal, estimate = (function.address for function in functions[:3])
    most, obstacle = len(problem.actions), "compiled, the rules often raise an error"
    owner = kind, functions
    return Rules(width, most, expand, goal, estimate, encode, decode, widen, obstacle, owner)


def _functions(problem: Problem, stored: np.dtype[Any], width: int) -> tuple[Any, ...]:
    translator = Translator()
    step, is_goal, heuristic, cost, actions = map(
        translator.twin,
        (problem.step, problem.goal, problem.heuristic, problem.cost, problem.actions),
    )
    key = (problem.start.shape, problem.start.dtype, stored, *translator.fingerprint)
    if key in _latest:
        return _latest[key]
    scratch = np.empty(problem.start.shape, problem.start.dtype)  # the state as the rules see it
    address, shape, size = scratch.ctypes.data, scratch.shape, scratch.size
    kind, narrow = scratch.dtype.type, stored.type
    heuristic = heuristic or numba.njit(lambda state: 0)
    cost = cost or numba.njit(lambda state, action: 1)
    priced = problem.cost is not None

    @numba.njit(inline="always")
    def unpack(row: int) -> Any:
        """A fresh copy each time, since player code may write into it."""
        empty_arena()
        flat, cells = view(address, size, kind), view(row, size, narrow)
        for place in range(size):
            flat[place] = cells[place]
        return view(address, shape, kind)

    def children(row: int, out: int) -> int:
        count = 0
        for move in range(len(actions)):
            child = step(unpack(row), actions[move])
            if child is None:
                continue
            lost, cells = child.shape != shape, child.flat
            record = out + 8 * (width + 1) * count
            target = view(record, size, narrow)
            for place in range(0 if lost else size):
                target[place] = cells[place]
                lost |= target[place] != cells[place]
            spent = cost(unpack(row), actions[move]) if priced else 1
            if lost or not spent >= 0:
                return -1
            view(record + 8 * width, 1, np.float64)[0] = spent
            count += 1
        return count

    checked = jit(children, no_cpython_wrapper=True)

    def expand(row: int, out: int) -> int:
        try:
            return int(checked(row, out))
        except Exception:
            return -1

    def goal(row: int, _: int) -> int:
        try:
            return 1 if is_goal(unpack(row)) else 0
        except Exception:
            return -1

    def estimate(row: int, out: int) -> int:
        try:
            view(out, 1, np.float64)[0] = heuristic(unpack(row))
        except Exception:
            return -1
        return 0

    as_c: Any = numba.cfunc("int64(int64, int64)")
    _latest.clear()
    _latest[key] = (*map(as_c, (expand, goal, estimate)), scratch)
    return _latest[key]
