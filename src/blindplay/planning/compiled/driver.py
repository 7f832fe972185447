"""The compiled search. Python leads it batch by batch, so that limits and signals are heard."""

import math
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from blindplay.planning.compiled import kernels as k
from blindplay.planning.compiled.rules import NotCompiled
from blindplay.planning.compiled.tree import BATCH, Tree
from blindplay.planning.problem import Ending, Problem, Progress, Why

_LOOK_SECONDS = 0.03  # how often to hold a state to Python's rules, and to look at the clock
_FIRST_LOOKS = 20  # batches that are all looked at


class CompiledSearch:
    """Raises `NotCompiled`, at any time, where the plain search must be used."""

    def __init__(self, problem: Problem, seen: list[Any]) -> None:
        if isinstance(problem.start, np.ndarray):
            from blindplay.planning.arrays.rules import compile_rules  # numba is slow to import
        else:
            from blindplay.planning.compiled.values import compile_rules
        rules = compile_rules(problem, seen)
        if rules.most > BATCH:
            raise NotCompiled(f"there are more than {BATCH} actions")
        self.problem, self.tree = problem, Tree(problem, rules)
        self.memory = math.inf
        self.ended: Why | None = None
        self.progress = {
            "breadth": self._breadth_first,
            "best": self._best_first,
            "beam": self._beam,
        }[problem.order]()
        self._best = self._looks = 0
        self._batch, self._looked = 1, time.thread_time()
        self._count: int | None = None  # where it is not the tree's

    def ending(self, why: Why) -> Ending:
        plan, state, cost = self.tree.path(self._best)
        if why == "found" and not self.problem.goal(state):
            raise NotCompiled("goal answers differently once compiled")
        return Ending(why, plan, state, self._count or self.tree.count, cost)

    def give_up(self) -> None:
        """Free what the plan so far does not need."""
        self.tree.arrays.pop(k.TABLE, None)

    def _breadth_first(self) -> Progress:
        tree, expanded, tested = self.tree, 0, 0
        while True:
            if tree.over(k.judge, tested, tree.count, 0) == k.FOUND:
                yield self._found()
            tested, self._best = tree.count, tree.count - 1
            if expanded == tested:
                yield "exhausted"
            yield from self._look(expanded)
            end = min(expanded + self._batch, tested)
            tree.over(k.expand, expanded, end, 0)
            tree.admit()
            expanded = end

    def _found(self) -> Why:
        self._best = int(self.tree.registers[k.PLACE])
        self._count = self._best + 1  # the plain search would have seen no more
        return "found"

    def _best_first(self) -> Progress:
        tree, registers = self.tree, self.tree.registers
        tree.add_array(k.SPENT, ())
        tree.add_array(k.HEAP, (k.ENTRY,))
        estimate = self.problem.estimate(self.problem.start)
        tree.arrays[k.SPENT][0], tree.arrays[k.HEAP][0] = 0, (estimate, estimate, 0, 0)
        registers[[k.QUEUED, k.GREEDY, k.PRICED]] = 1, self.problem.greedy, bool(self.problem.cost)
        registers.view(float)[k.LOWEST] = estimate
        while True:
            yield from self._look(int(registers[k.NODE]))
            status = tree.run(k.best_first, self._batch)
            self._best = int(registers[k.BEST]) if self.problem.heuristic else tree.count - 1
            if status == k.FOUND:
                self._best = int(registers[k.NODE])
                yield "found"
            if status == k.EXHAUSTED:
                yield "exhausted"

    def _beam(self) -> Progress:
        tree, problem = self.tree, self.problem
        first, spent, lowest, pruned = 0, np.zeros(1), math.inf, False
        while first < tree.count:
            estimates = np.empty(tree.count - first)
            for start in range(first, tree.count, BATCH):
                end, out = min(start + BATCH, tree.count), estimates.ctypes.data - 8 * first
                if tree.over(k.judge, start, end, out) == k.FOUND:
                    yield self._found()
            if estimates.min() < lowest:
                lowest, self._best = estimates.min(), first + int(estimates.argmin())
            ranks = estimates + (0 if problem.greedy else spent)
            kept = np.argsort(ranks, kind="stable")[: problem.beam]
            pruned |= len(kept) < len(ranks)
            layer, done, totals = (kept + first).astype(np.uint32), 0, []
            before, first = first, tree.count
            while done < len(layer):
                yield from self._look(int(layer[done]))
                end, known = min(done + self._batch, len(layer)), tree.count
                tree.over(k.expand, done, end, layer.ctypes.data)
                offered, done = tree.registers[k.OFFERED], end
                tree.admit()
                if problem.cost:
                    nodes, offers = np.unique(tree.arrays[k.NUMBERS][:offered], return_index=True)
                    offers = offers[nodes >= known]
                    costs = tree.arrays[k.OFFERS].view(float)[offers, -1]
                    totals.append(spent[tree.arrays[k.OFFER_PARENTS][offers] - before] + costs)
            spent = np.concatenate(totals) if problem.cost else spent[:1] + 1
        yield "beam" if pruned else "exhausted"

    def _look(self, node: int) -> Iterator[Why | None]:
        """Make room for a batch, and now and then test a state and let the clock be read."""
        tree, since = self.tree, time.thread_time() - self._looked
        self._looks += 1
        if since > _LOOK_SECONDS or self._looks < _FIRST_LOOKS:
            tree.verify(node)
            yield None
            self._looked = time.thread_time()
        wanted = self._batch // 2 if since > 10 * _LOOK_SECONDS else 2 * self._batch
        self._batch = max(1, min(wanted, BATCH // tree.rules.most))
        while not tree.reserve(BATCH + tree.rules.most, self.memory):
            yield "memory"
