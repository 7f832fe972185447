"""Searching in plain Python, over states of any kind."""

import gc
import math
import time
from dataclasses import replace
from heapq import heappop, heappush
from typing import Any

from blindplay.planning.problem import Ending, Limits, Problem, Why
from blindplay.planning.states import freeze, is_value, on_a_copy, weigh

_LOOK_SECONDS = 0.01  # how often to look at the limits
_WEIGHED = 200  # the newest states stand for all
_NODE_BYTES = 110  # a node's share of the lists, and of the set at its emptiest
_QUEUED_BYTES = 130  # and of the heap


def search_plain(problem: Problem, limits: Limits) -> Ending:
    # The collector would walk every state again and again, and find nothing to free.
    collecting = gc.isenabled()
    gc.disable()
    try:
        if is_value(problem.start):
            try:
                return _Search(problem, limits, frozen=False).run()
            except TypeError as error:  # a hashable start may still lead to lists
                if "unhashable" not in str(error):
                    raise
        return _Search(replace(problem, step=on_a_copy(problem.step)), limits, frozen=True).run()
    finally:
        if collecting:
            gc.enable()


class _Search:
    """A tree of nodes in parallel lists, in the order in which they were reached."""

    def __init__(self, problem: Problem, limits: Limits, frozen: bool) -> None:
        self.problem = problem
        self.limits = limits
        self.frozen = frozen
        self.states = [problem.start]
        self.parents = [0]
        self.moves: list[Any] = [None]
        self.seen: Any = ()
        self.best = -1  # the newest, unless a heuristic or the goal says otherwise
        self._looked = time.monotonic()
        self._stride = 1
        self._weighed = 0
        self._node_bytes = 0.0

    def run(self) -> Ending:
        try:
            why = self._best_first() if self.problem.heuristic else self._breadth_first()
            count = len(self.seen)
        except MemoryError:
            why, count, self.seen = "memory", len(self.seen), ()
        node = end = self.best if self.best >= 0 else len(self.moves) - 1
        plan: list[Any] = []
        while node:
            plan.append(self.moves[node])
            node = self.parents[node]
        return Ending(why, plan[::-1], self.states[end], count)

    def _breadth_first(self) -> Why:
        step, goal, actions = self.problem.step, self.problem.goal, self.problem.actions
        states, parents, moves, frozen = self.states, self.parents, self.moves, self.frozen
        seen = self.seen = {freeze(states[0]) if frozen else states[0]}
        if goal(states[0]):
            return "found"
        listed = isinstance(actions, tuple)
        next_look = 0
        for node, state in enumerate(states):  # the list grows as it is read: it is the queue
            if node == next_look:
                if why := self._spent():
                    return why
                next_look += self._stride
            for action in actions if listed else actions(state):  # type: ignore[operator, union-attr]
                child = step(state, action)
                if child is None:
                    continue
                key = freeze(child) if frozen else child
                if key not in seen:
                    seen.add(key)
                    states.append(child)
                    parents.append(node)
                    moves.append(action)
                    if goal(child):
                        return "found"
        return "exhausted"

    def _best_first(self) -> Why:
        step, goal, actions = self.problem.step, self.problem.goal, self.problem.actions
        heuristic, greedy = self.problem.heuristic, self.problem.greedy
        assert heuristic
        states, parents, moves, frozen = self.states, self.parents, self.moves, self.frozen
        depths = self.seen = {freeze(states[0]) if frozen else states[0]: 0}
        lowest = float(heuristic(states[0]))
        queue = [(lowest, lowest, 0, 0)]  # priority, heuristic, node, depth
        self.best = until_look = 0
        while queue:
            _, _, node, depth = heappop(queue)
            state = states[node]
            if depth > depths[freeze(state) if frozen else state]:
                continue  # a shorter way here has been found since
            if goal(state):
                self.best = node
                return "found"
            if (until_look := until_look - 1) < 0:
                if why := self._spent():
                    return why
                until_look = self._stride
            depth += 1
            for action in actions if isinstance(actions, tuple) else actions(state):
                child = step(state, action)
                if child is None:
                    continue
                key = freeze(child) if frozen else child
                known = depths.get(key, math.inf)
                if known <= depth or (greedy and known < math.inf):
                    continue
                depths[key] = depth
                estimate = float(heuristic(child))  # a numpy int8 would overflow below
                priority = estimate if greedy else estimate + depth
                heappush(queue, (priority, estimate, len(states), depth))
                states.append(child)
                parents.append(node)
                moves.append(action)
                if estimate < lowest:
                    lowest, self.best = estimate, len(states) - 1
        return "exhausted"

    def _spent(self) -> Why | None:
        """The limit that has been reached, if any. It also sets when to look next."""
        now = time.monotonic()
        quick = now - self._looked < _LOOK_SECONDS
        self._stride = min(2 * self._stride, 1024) if quick else max(self._stride // 2, 1)
        self._looked = now
        if len(self.states) > 4 * self._weighed:
            self._weighed = len(self.states)
            sample = self.states[-_WEIGHED:]
            keys = [freeze(state) for state in sample] if self.frozen else []
            self._node_bytes = weigh(sample + keys) / len(sample) + _NODE_BYTES
            self._node_bytes += _QUEUED_BYTES if self.problem.heuristic else 0
        if len(self.states) * self._node_bytes > self.limits.memory:
            return "memory"
        return "time" if now > self.limits.deadline else None
