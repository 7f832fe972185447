"""Following one lane of a timer bar as it drains and refills."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from blindplay.core.actions import BOARD_SIZE
from blindplay.core.steps import Grid, Step
from blindplay.perception.timer_ticks import Lane

TICKS_FOR_PACE = 2
CELLS_FOR_ESTIMATE = 3  # over fewer, rounding can make a bar seem twice as fast as it is
MAX_DOUBTS = 3


@dataclass(eq=False)
class Gauge:
    """A line of cells that take the `spent` colour one after another."""

    lane: Lane
    cells: NDArray[np.intp]  # flat indices, in the order that they are spent
    spent: int
    # A rod that one button shortens looks like a bar too, until a second action also ticks it.
    trusted: bool
    doubts: int = 0  # changes since the last tick that a bar would not make
    lapped: tuple[int, int] | None = None  # the step at which it last started over, and from what
    _last_ticked_by: str | None = None
    # The pace is each level's own.
    _actions: int = 0
    _actions_to_last_tick: int = 0
    _ticks: int = 0
    _cells_ticked: int = 0

    @property
    def refuted(self) -> bool:
        return self.doubts >= (MAX_DOUBTS if self.trusted else 1)

    def read(self, grid: Grid) -> bytes:
        return grid.take(self.cells).tobytes()

    def overlaps(self, other: "Gauge") -> bool:
        return self.lane == other.lane and bool(np.isin(self.cells, other.cells).any())

    def looks_alike(self, grid: Grid, other: Grid) -> bool:
        """Whether two boards agree on the bar and on the cell past each end, so on its length."""
        places = self.cells // BOARD_SIZE if self.lane.vertical else self.cells % BOARD_SIZE
        reach = slice(max(places.min() - 1, 0), places.max() + 2)
        return np.array_equal(self.lane.of(grid)[reach], self.lane.of(other)[reach])

    def cells_left(self, grid: Grid) -> int:
        return len(self.cells) - self.read(grid).count(self.spent)

    def actions_left(self, grid: Grid, more_laps: int) -> int | None:
        if self._cells_ticked < CELLS_FOR_ESTIMATE:
            return None
        cells = self.cells_left(grid) + more_laps * len(self.cells)
        return round(cells * self._actions_to_last_tick / self._cells_ticked)

    def is_running_out(self, grid: Grid) -> bool:
        # One cell of slack, as ticks differ by rounding.
        return (
            self._ticks >= TICKS_FOR_PACE
            and self.cells_left(grid) <= self._cells_ticked / (self._ticks - 1) + 1
        )

    def forget_pace(self) -> None:
        self._actions = self._ticks = self._cells_ticked = 0

    def follow(self, step: Step) -> bool:
        """Take in a step. False if these cells changed in a way that a bar does not."""
        self._actions += 1
        before, after = self.read(step.before), self.read(step.after)
        if before == after:
            return True
        if _is_plain(after) and after[0] != self.spent:  # whole again, in whatever colour
            return self._regain(plausible=2 * before.count(self.spent) > len(before), step=step)
        # Some bars, once spent, start over in a new colour.
        was_spent = 0 if _is_plain(before) and after[0] != before[0] else before.count(self.spent)
        if _has_one_front(after):
            if after[0] != self.spent and before.count(self.spent) > was_spent:
                self.lapped = (step.index, self.spent)
            self.spent = after[0]
        elif {new for old, new in zip(before, after, strict=True) if old != new} != {self.spent}:
            self.doubts += 1
            return False
        ticked = after.count(self.spent) - was_spent
        if ticked <= 0:
            return self._regain(plausible=False, step=step)
        self._tick(step.action, ticked)
        return True

    def _regain(self, plausible: bool, step: Step) -> bool:
        """Take in a refill, which says nothing of the pace."""
        self._actions -= 1
        believed = plausible or self.trusted or step.action == "undo"
        self.doubts += not believed
        return believed

    def _tick(self, action: str, cells: int) -> None:
        self.doubts = 0
        self.trusted |= self._last_ticked_by not in (None, action)
        self._last_ticked_by = action
        # The pace is counted from the first tick: how soon that comes depends on rounding.
        if self._ticks:
            self._cells_ticked += cells
        else:
            self._actions = 0
        self._ticks += 1
        self._actions_to_last_tick = self._actions


def _is_plain(line: bytes) -> bool:
    return line.count(line[0]) == len(line)


def _has_one_front(line: bytes) -> bool:
    """Whether a line is one colour and then, at most, another."""
    return not line.lstrip(line[:1]).rstrip(line[-1:])
