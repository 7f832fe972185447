"""The states that a compiled search has seen, with the way to each, and Python's part in it."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from blindplay.planning.compiled import kernels as k
from blindplay.planning.compiled.rules import NotCompiled, Rules
from blindplay.planning.native.code import function_at
from blindplay.planning.problem import Problem
from blindplay.planning.states import clone, freeze

BATCH = 8192  # offers at once: they and their hashes stay in the processor's cache
_FULLEST = 1 / 2  # of the table
_MOST_STATES = 1 << 30
_MOST_LAYOUTS = 12
_FREE_TRAPS = 100
_STATES_PER_TRAP = 100  # a trap costs as much as some dozens of states in the plain search
_SAMPLE = 200


class Tree:
    """A node is a row's number. Rows are only appended, so breadth first they are the queue."""

    def __init__(self, problem: Problem, rules: Rules) -> None:
        self.problem, self.rules = problem, rules
        self.registers = np.zeros(k.REGISTERS, np.int64)
        self.registers[k.ASKED : k.ANSWER] = -1
        self.arrays: dict[int, np.ndarray] = {}
        self._traps = self._layouts = 0
        self._keep(k.ROWS, np.empty((0, rules.width), np.int64))
        self._keep(k.PARENTS, np.empty(0, np.uint32))
        self._keep(k.RESULT, np.zeros(1))
        self._keep(k.HASHES, np.zeros(BATCH + k.AHEAD, np.int64))
        self._keep(k.NUMBERS, np.zeros(BATCH, np.uint32))
        self._keep(k.OFFER_PARENTS, np.zeros(BATCH, np.uint32))
        self._adopt(rules)
        self.reserve(BATCH, math.inf)
        self._write_offers([(problem.start, 0.0)])
        self.registers[k.OFFERED] = 1
        self.admit()

    @property
    def count(self) -> int:
        return int(self.registers[k.COUNT])

    def state(self, node: int) -> Any:
        return self.rules.decode(self.arrays[k.ROWS][node])

    def run(self, loop: Callable[..., int], *arguments: int) -> int:
        """Call a loop. If a rule has trapped, Python's answer is ready for the next call."""
        status = k.compiled(loop, self.rules.width)(self.registers.ctypes.data, *arguments)
        if status < 0:
            raise NotCompiled("the search has outgrown its counters")
        if status in k.RULES:
            self._answer(status, int(self.registers[k.NODE]))
        return status

    def over(self, loop: Callable[..., int], first: int, end: int, *rest: int) -> int:
        """Take a loop over these nodes, through its traps."""
        while (status := self.run(loop, first, end, *rest)) in k.RULES:
            first = int(self.registers[k.PLACE])
        return status

    def admit(self) -> None:
        self.run(k.admit)
        self.registers[k.OFFERED] = 0

    def add_array(self, register: int, shape: tuple[int, ...]) -> None:
        """Keep an array of floats that grows with the nodes. Each starts as infinity."""
        self._keep(register, np.full((len(self.arrays[k.ROWS]), *shape), math.inf))

    def reserve(self, more: int, memory: float) -> bool:
        """Make room for so many more nodes, unless that would pass the limit on bytes."""
        needed = max(self.count, int(self.registers[k.QUEUED])) + more
        room, slots = len(self.arrays[k.ROWS]), int(self.registers[k.SLOTS])
        if needed <= room and needed <= slots * _FULLEST:
            return True
        growing = [key for key in (k.ROWS, k.PARENTS, k.SPENT, k.HEAP) if key in self.arrays]
        node_bytes = sum(_row_bytes(self.arrays[key]) for key in growing)
        if needed > slots * _FULLEST:
            slots = 1 << int(needed / _FULLEST).bit_length()
            slots *= 2 if slots < 1 << 24 and 8 * slots + needed * node_bytes < memory else 1
        if needed > room:
            room = int(min(2 * needed, (memory - 4 * slots) / node_bytes, _MOST_STATES))
        if room < needed or 4 * slots + room * node_bytes > memory:
            # A fuller table is slower, but there is no memory for a larger one.
            return bool(needed <= min(0.8 * self.registers[k.SLOTS], len(self.arrays[k.ROWS])))
        for key in growing:
            array, before = self.arrays[key], len(self.arrays[key])
            if room > before:
                self._keep(key, np.empty((room, *array.shape[1:]), array.dtype))
                self.arrays[key][:before] = array
                if key == k.SPENT:
                    self.arrays[key][before:] = math.inf
        if slots != self.registers[k.SLOTS]:
            self._rebuild(slots)
        return True

    def verify(self, node: int) -> None:
        """Hold the compiled rules to Python's on one state. There must be no offers waiting."""
        state, width = self.state(node), self.rules.width
        row, offers = self.arrays[k.ROWS][node].ctypes.data, self.arrays[k.OFFERS]
        expand, goal = (function_at(a, 2) for a in (self.rules.expand, self.rules.goal))
        scratch = np.zeros((self.rules.most, offers.shape[1]), np.int64)
        if (count := expand(row, scratch.ctypes.data)) >= 0:
            ours = {freeze(self.rules.decode(child)) for child in scratch[:count, :width]}
            if ours != {freeze(child) for _, child, _ in self.problem.children(state)}:
                raise NotCompiled("step answers differently once compiled")
        if (reached := goal(row, 0)) >= 0 and reached != bool(self.problem.goal(state)):
            raise NotCompiled("goal answers differently once compiled")

    def path(self, node: int) -> tuple[list[Any], Any, float]:
        """The plan to a node, its last state and its cost, as Python's own rules give them."""
        nodes = []
        while node:
            nodes.append(node)
            node = int(self.arrays[k.PARENTS][node])
        plan, state, total = [], self.problem.start, 0.0
        for node in reversed(nodes):
            wanted = freeze(self.state(node))
            ways = [way for way in self.problem.children(state) if freeze(way[1]) == wanted]
            if not ways:
                raise NotCompiled("step answers differently once compiled")
            action, state, cost = min(ways, key=lambda way: way[2])
            plan.append(action)
            total += cost
        return plan, state, total

    def _answer(self, rule: int, node: int) -> None:
        self._traps += 1
        if self._traps > _FREE_TRAPS + self.count / _STATES_PER_TRAP:
            raise NotCompiled(self.rules.obstacle)
        state, answer = self.state(node), 0
        if rule == k.EXPAND:
            children = [(child, cost) for _, child, cost in self.problem.children(state)]
            self._write_offers(children)
            answer = len(children)
        elif rule == k.GOAL:
            answer = bool(self.problem.goal(state))
        elif self.problem.heuristic:
            self.arrays[k.RESULT][0] = self.problem.heuristic(state)
        self.registers[[k.ASKED + rule, k.ANSWER + rule]] = node, answer

    def _write_offers(self, children: list[tuple[Any, float]]) -> None:
        if len(children) > self.rules.most:
            raise NotCompiled(f"a state has over {self.rules.most} actions")
        rows = [self.rules.encode(child) for child, _ in children]
        if any(row is None for row in rows):
            self._widen([child for child, _ in children])
            return self._write_offers(children)
        offers = self.arrays[k.OFFERS][self.registers[k.OFFERED] :]
        for offer, row, (_, cost) in zip(offers, rows, children, strict=False):
            offer[:-1], offer.view(float)[-1] = row, cost
        return None

    def _widen(self, states: list[Any]) -> None:
        self._layouts += 1
        if self._layouts > _MOST_LAYOUTS:
            raise NotCompiled("the states keep changing their form")
        newest = range(self.count - 1, 0, -max(self.count // _SAMPLE, 1))
        rules, convert = self.rules.widen([*map(clone, states), *map(self.state, newest)])
        rows, offers = self.arrays[k.ROWS], self.arrays[k.OFFERS][: self.registers[k.OFFERED]]
        wider = np.empty((len(rows), rules.width), np.int64)
        wider[: self.count] = convert(rows[: self.count])
        waiting = np.column_stack([convert(offers[:, :-1].copy()), offers[:, -1]])
        self._keep(k.ROWS, wider)
        self._adopt(rules)
        self.arrays[k.OFFERS][: len(waiting)] = waiting
        self._rebuild(int(self.registers[k.SLOTS]))

    def _adopt(self, rules: Rules) -> None:
        self.rules = rules
        self.registers[: len(k.RULES)] = rules.expand, rules.goal, rules.estimate
        self._keep(k.OFFERS, np.zeros((BATCH, rules.width + 1), np.int64))

    def _rebuild(self, slots: int) -> None:
        self.arrays.pop(k.TABLE, None)
        self._keep(k.TABLE, np.zeros(slots, np.uint32))
        self.registers[k.SLOTS] = slots
        for first in range(0, self.count, 1 << 20):  # in parts, so that signals are heard
            self.run(k.rehash, first, min(first + (1 << 20), self.count))

    def _keep(self, register: int, array: np.ndarray) -> None:
        self.arrays[register], self.registers[register] = array, array.ctypes.data


def _row_bytes(array: np.ndarray) -> int:
    return int(array.itemsize * math.prod(array.shape[1:]))
