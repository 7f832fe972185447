"""The compiled search. Python leads it batch by batch, so that limits and signals are heard."""

import time
import warnings
from heapq import heappop, heappush
from typing import Any

import numpy as np
from numba.core.errors import NumbaError, UnsupportedBytecodeError

from blindplay.planning.compiled.rules import TOO_NARROW, WRONG_SHAPE, Rules, compile_rules
from blindplay.planning.compiled.translate import NotCompiled, explain
from blindplay.planning.compiled.visited import BATCH, Visited
from blindplay.planning.problem import Ending, Limits, Problem, Why

_BATCH_SECONDS = 0.05
_LEAST_SECONDS = 1.0  # of searching, even where compiling has used up the time
_QUEUED_BYTES = 16  # a state's depth, and its place in the frontier
_LEAST_MEMORY = 50e6


class _TooNarrow(Exception):
    """A state has a number that the stored rows cannot hold."""


def search_compiled(problem: Problem, limits: Limits) -> Ending:
    """Raises `NotCompiled`, with the reason, where the plain search must be used."""
    assert isinstance(problem.actions, tuple)
    if len(problem.actions) > BATCH:
        raise NotCompiled(f"there are more than {BATCH} actions")
    try:
        with warnings.catch_warnings(action="ignore"):
            ending = _narrowest_search(problem, compile_rules(problem), limits)
    except (NumbaError, UnsupportedBytecodeError) as error:
        raise NotCompiled(explain(error)) from None
    except (ArithmeticError, AssertionError, LookupError, TypeError, ValueError) as error:
        # If the fault is the player's, the plain search will raise it with a traceback.
        raise NotCompiled(f"compiled, it raised {type(error).__name__}: {error!s:.100}") from None
    return _confirmed(problem, ending)


def _narrowest_search(problem: Problem, rules: Rules, limits: Limits) -> Ending:
    start = problem.start
    narrower = [np.dtype(kind) for kind in (np.int8, np.int16, np.int32)]
    kinds = [kind for kind in narrower if kind.itemsize < start.itemsize] + [start.dtype]
    for kind in kinds:
        if np.array_equal(start.astype(kind), start):
            try:
                return _Search(problem, rules, kind, limits).run()
            except _TooNarrow:
                continue
    raise NotCompiled(f"step returned a number that the start's {start.dtype} cannot hold")


def _confirmed(problem: Problem, ending: Ending) -> Ending:
    """Replay the plan in Python, whose arithmetic on small integers is not quite numba's."""
    state = problem.start
    for action in ending.plan:
        state = None if state is None else problem.step(state.copy(), action)
    if not np.array_equal(state, ending.state) or (
        ending.why == "found" and not problem.goal(state)
    ):
        raise NotCompiled("step or goal answers differently once compiled; does an int8 overflow?")
    return ending


class _Search:
    def __init__(self, problem: Problem, rules: Rules, kind: np.dtype[Any], limits: Limits) -> None:
        assert isinstance(problem.actions, tuple)
        self.problem = problem
        self.actions = problem.actions
        self.rules = rules
        self.visited = _reserve(problem, kind, limits.memory)
        self.visited.offered[0, : problem.start.size] = problem.start.flat
        self.visited.admit(1)
        self.best = 0
        self._batch = 1
        nothing = np.empty(0, np.int32)  # calls with it compile the loops
        self._expand(nothing)
        rules.first_goal(self.visited.rows, nothing)
        if problem.heuristic:
            rules.estimate(self.visited.rows, nothing, np.empty(0))
        self._looked = time.monotonic()
        self._deadline = max(limits.deadline, self._looked + _LEAST_SECONDS)

    def run(self) -> Ending:
        try:
            why = self._best_first() if self.problem.heuristic else self._breadth_first()
        except MemoryError:
            why = "memory"
        start, visited = self.problem.start, self.visited
        state = visited.rows[self.best, : start.size].astype(start.dtype).reshape(start.shape)
        plan = [self.actions[move] for move in visited.path(self.best)]
        return Ending(why, plan, state, visited.count)

    def _breadth_first(self) -> Why:
        visited = self.visited
        expanded = tested = 0
        while True:
            untested = np.arange(tested, visited.count, dtype=np.int32)
            if self._reaches_goal(untested):
                return "found"
            tested, self.best = visited.count, visited.count - 1
            if expanded == visited.count:
                return "exhausted"
            if why := self._spent():
                return why
            batch = np.arange(expanded, min(expanded + self._batch, tested), dtype=np.int32)
            self._expand(batch)
            expanded += len(batch)

    def _best_first(self) -> Why:
        visited, greedy = self.visited, self.problem.greedy
        depths = np.empty(len(visited.rows), np.int32)
        frontier = _Frontier()
        reached, depth, lowest = np.zeros(1, np.int32), 0, np.inf
        while True:
            if len(reached):
                depths[reached] = depth
                estimates = np.empty(len(reached))
                self.rules.estimate(visited.rows, reached, estimates)
                if estimates.min() < lowest:
                    lowest, self.best = estimates.min(), int(reached[estimates.argmin()])
                frontier.push(reached, estimates, 0 if greedy else depth)
            if not frontier:
                return "exhausted"
            batch, depth = frontier.pop(self._batch)
            batch = batch[depths[batch] == depth]  # the others have found a shorter way since
            if self._reaches_goal(batch):
                return "found"
            if why := self._spent():
                return why
            known = visited.count
            children = self._expand(batch)
            reached = np.arange(known, visited.count, dtype=np.int32)
            if not greedy:
                depth += 1
                depths[reached] = depth
                if len(offers := np.flatnonzero(depths[children] > depth)):
                    shortened, firsts = np.unique(children[offers], return_index=True)
                    visited.parents[shortened] = visited.offered_parents[offers[firsts]]
                    visited.moves[shortened] = visited.offered_moves[offers[firsts]]
                    reached = np.concatenate([reached, shortened])

    def _expand(self, numbers: np.ndarray) -> np.ndarray:
        """Visit the children of these states, and give the children's numbers."""
        visited = self.visited
        count = self.rules.expand(
            visited.rows, numbers, visited.offered, visited.offered_parents, visited.offered_moves
        )
        if count == TOO_NARROW:
            raise _TooNarrow
        if count == WRONG_SHAPE:
            raise NotCompiled("step must return an array of the start's shape")
        return visited.admit(count)

    def _reaches_goal(self, numbers: np.ndarray) -> bool:
        place = self.rules.first_goal(self.visited.rows, numbers)
        if place >= 0:
            self.best = int(numbers[place])
        return place >= 0

    def _spent(self) -> Why | None:
        """The limit that has been reached, if any. It also sizes the next batch."""
        now = time.monotonic()
        wanted = 2 * self._batch if now - self._looked < _BATCH_SECONDS else self._batch // 2
        self._batch, self._looked = max(1, min(wanted, BATCH // len(self.actions))), now
        if self.visited.count > self.visited.capacity:
            return "memory"
        return "time" if now > self._deadline else None


def _reserve(problem: Problem, kind: np.dtype[Any], memory: float) -> Visited:
    """A set as large as is asked for, or as the cap on the address space leaves room for."""
    while memory > _LEAST_MEMORY:
        try:
            np.empty(int(memory), np.uint8)
            break
        except MemoryError:
            memory *= 0.75
    return Visited(problem.start.size, kind, memory, _QUEUED_BYTES if problem.heuristic else 0)


class _Frontier:
    """A priority queue of state numbers, which keeps those of equal rank together in arrays."""

    def __init__(self) -> None:
        self._ranks: list[tuple[float, float, int]] = []  # a heap of (priority, estimate, depth)
        self._waiting: dict[tuple[float, float, int], bytearray] = {}

    def __bool__(self) -> bool:
        return bool(self._ranks)

    def push(self, numbers: np.ndarray, estimates: np.ndarray, depth: int) -> None:
        order = np.argsort(estimates, kind="stable")
        numbers, estimates = numbers[order], estimates[order]
        cuts = (np.flatnonzero(estimates[1:] != estimates[:-1]) + 1).tolist()
        for first, end in zip([0, *cuts], [*cuts, len(numbers)], strict=True):
            estimate = float(estimates[first])
            rank = (estimate + depth, estimate, depth)
            if rank not in self._waiting:
                self._waiting[rank] = bytearray()
                heappush(self._ranks, rank)
            self._waiting[rank] += numbers[first:end].tobytes()

    def pop(self, most: int) -> tuple[np.ndarray, int]:
        """Up to `most` states of the best rank, and their depth."""
        rank = self._ranks[0]
        waiting = self._waiting[rank]
        numbers = np.frombuffer(waiting[: 4 * most], np.int32)
        del waiting[: 4 * most]
        if not waiting:
            del self._waiting[heappop(self._ranks)]
        return numbers, rank[2]
