"""Searching in plain Python, over states of any kind."""

import math
import time
from collections.abc import Iterator
from heapq import heappop, heappush
from typing import Any

from blindplay.planning.problem import Ending, Problem, Progress, Why
from blindplay.planning.states import freeze, is_value, on_a_copy, weigh

_LOOK_SECONDS = 0.01  # how often to look at the limits
_WEIGHED = 200  # the newest states stand for all
_SAMPLE = 3000
_NODE_BYTES = 110  # a node's share of the lists, and of the set at its emptiest
_QUEUED_BYTES = 130  # and of the heap


class PlainSearch:
    """A tree of nodes in parallel lists, in the order in which they were reached."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.memory = math.inf
        self.ended: Why | None = None
        self.progress = self._run()
        self._looked = time.monotonic()
        self._stride = 1
        self._reset(frozen=not is_value(problem.start))

    def _reset(self, frozen: bool) -> None:
        self._frozen = frozen
        self._step = on_a_copy(self.problem.step) if frozen else self.problem.step
        self._states, self._parents = [self.problem.start], [0]
        self._moves: list[Any] = [None]
        self._seen: Any = ()
        self._best = -1  # the newest, unless a heuristic or the goal says otherwise
        self._weighed, self._node_bytes = 0, 0.0

    @property
    def count(self) -> int:
        return len(self._states)

    def sample(self) -> list[Any]:
        """The start, and states from all through the search."""
        return self._states[:: self.count // _SAMPLE + 1] + self._states[-_WEIGHED:]

    def give_up(self) -> None:
        """Free what the plan so far does not need."""
        self._seen = ()

    def ending(self, why: Why) -> Ending:
        node = end = self._best if self._best >= 0 else len(self._moves) - 1
        plan: list[Any] = []
        cost = 0.0
        while node:
            plan.append(self._moves[node])
            node = self._parents[node]
            cost += self.problem.price(self._states[node], plan[-1])
        return Ending(why, plan[::-1], self._states[end], self.count, cost)

    def _run(self) -> Progress:
        orders = {"breadth": self._breadth_first, "best": self._best_first, "beam": self._beam}
        try:
            yield from orders[self.problem.order]()
        except TypeError as error:  # a hashable start may still lead to lists
            if self._frozen or "unhashable" not in str(error):
                raise
        self._reset(frozen=True)
        yield from orders[self.problem.order]()

    def _breadth_first(self) -> Progress:
        step, goal, actions = self._step, self.problem.goal, self.problem.actions
        states, parents, moves, frozen = self._states, self._parents, self._moves, self._frozen
        seen = self._seen = {freeze(states[0]) if frozen else states[0]}
        if goal(states[0]):
            yield "found"
        listed = isinstance(actions, tuple)
        next_look = 0
        for node, state in enumerate(states):  # the list grows as it is read: it is the queue
            if node == next_look:
                yield from self._look()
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
                        yield "found"
        yield "exhausted"

    def _best_first(self) -> Progress:
        problem, step, actions = self.problem, self._step, self.problem.actions
        states, parents, moves, frozen = self._states, self._parents, self._moves, self._frozen
        nodes = self._seen = {freeze(states[0]) if frozen else states[0]: 0}
        lowest, spent, until_look = problem.estimate(states[0]), [0.0], 0
        queue = [(lowest, lowest, 0, 0.0)]  # priority, estimate, node, cost so far
        self._best = 0 if problem.heuristic else -1
        while queue:
            if (until_look := until_look - 1) < 0:
                yield from self._look()
                until_look = self._stride
            _, _, parent, so_far = heappop(queue)
            if so_far > spent[parent]:
                continue  # a cheaper way here has been found since
            if problem.goal(state := states[parent]):
                self._best = parent
                yield "found"
            for action in actions if isinstance(actions, tuple) else actions(state):
                if (child := step(state, action)) is None:
                    continue
                total = so_far + (problem.price(state, action) if problem.cost else 1)
                node = nodes.setdefault(freeze(child) if frozen else child, len(states))
                if node == len(states):
                    states.append(child)
                    parents.append(parent)
                    moves.append(action)
                    spent.append(math.inf)
                if total >= spent[node] or (problem.greedy and spent[node] < math.inf):
                    continue
                parents[node], moves[node], spent[node] = parent, action, total
                estimate = problem.estimate(child)
                priority = estimate if problem.greedy else estimate + total
                heappush(queue, (priority, estimate, node, total))
                if estimate < lowest:
                    lowest, self._best = estimate, node
        yield "exhausted"

    def _beam(self) -> Progress:
        problem, step, actions = self.problem, self._step, self.problem.actions
        states, frozen = self._states, self._frozen
        seen = self._seen = {freeze(states[0]) if frozen else states[0]}
        self._best = until_look = 0
        if problem.goal(states[0]):
            yield "found"
        lowest, pruned = problem.estimate(states[0]), False
        layer = [(lowest, 0, 0.0)]  # rank, node, cost so far
        while layer:
            pruned |= len(layer) > (problem.beam or 0)
            kept, layer = sorted(layer)[: problem.beam], []
            for _, parent, so_far in kept:
                if (until_look := until_look - 1) < 0:
                    yield from self._look()
                    until_look = self._stride
                state = states[parent]
                for action in actions if isinstance(actions, tuple) else actions(state):
                    child = step(state, action)
                    if child is None or (key := freeze(child) if frozen else child) in seen:
                        continue
                    node = len(states)
                    seen.add(key)
                    states.append(child)
                    self._parents.append(parent)
                    self._moves.append(action)
                    if problem.goal(child):
                        self._best = node
                        yield "found"
                    estimate, total = problem.estimate(child), so_far + problem.price(state, action)
                    layer.append((estimate if problem.greedy else estimate + total, node, total))
                    if estimate < lowest:
                        lowest, self._best = estimate, node
        yield "beam" if pruned else "exhausted"

    def _look(self) -> Iterator[Why | None]:
        """Let the clock be read, and stop while memory is spent. It also sets when to look next."""
        quick = time.monotonic() - self._looked < _LOOK_SECONDS
        self._stride = min(2 * self._stride, 1024) if quick else max(self._stride // 2, 1)
        if self.count > 4 * self._weighed:
            self._weighed = self.count
            sample = self._states[-_WEIGHED:]
            keys = [freeze(state) for state in sample] if self._frozen else []
            self._node_bytes = weigh(sample + keys) / len(sample) + _NODE_BYTES
            self._node_bytes += _QUEUED_BYTES if self.problem.order == "best" else 0
        while self.count * self._node_bytes > self.memory:
            yield "memory"
        yield None
        self._looked = time.monotonic()
