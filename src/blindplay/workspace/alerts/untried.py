"""What a player has not yet tried on a level: actions, and kinds of object."""

from collections.abc import Callable

import numpy as np

from blindplay.core.actions import BOARD_SIZE
from blindplay.core.palette import PALETTE
from blindplay.core.steps import Grid, Mask, Observation, Step
from blindplay.perception.grids import TERRAIN_CELLS, some
from blindplay.perception.objects import Object, Objects, objects

LISTED_KINDS = 4


class Untried:
    def __init__(self) -> None:
        self._offered: tuple[str, ...] = ()
        self._played = {"reset"}  # never suggested: players who restart recover less often
        self._clicks: set[tuple[tuple[int, int], int]] = set()  # where, and on what colour
        self._changed: Mask = np.zeros((BOARD_SIZE, BOARD_SIZE), bool)

    def observe(self, step: Step) -> None:
        self._played.add(step.action.name)
        if not step.outcome:  # a death may repaint the whole board
            self._changed |= step.before != step.after
        position = step.action.position
        if position and all(0 <= part < BOARD_SIZE for part in position):
            self._clicks.add((position, int(step.before[position])))

    def offer(self, obs: Observation) -> None:
        if obs.state == "playing":
            self._offered = obs.actions

    def describe(self, grid: Grid, bar: Mask) -> str:
        found = objects(grid, ignore=bar)
        parts = []
        if actions := [name for name in self._offered if name not in self._played]:
            parts.append(", ".join(actions))
        if "click" in self._offered:
            verb, kinds = "clicked", _kinds_without(found, self._clicked_on(grid))
        else:
            verb, kinds = "touched", _kinds_without(found, lambda one: self._was_touched(one, bar))
        if kinds:
            parts.append(f"never {verb}: {kinds}")
        return "; ".join(parts)

    def _clicked_on(self, grid: Grid) -> Callable[[Object], bool]:
        clicked = np.zeros(grid.shape, bool)
        for position, _ in self._clicks:
            clicked[position] = True
        # A clicked thing that has since moved or changed can be known only by its colour.
        gone = {colour for position, colour in self._clicks if grid[position] != colour}
        return lambda one: one.colour in gone or bool(clicked[one.mask].any())

    def _was_touched(self, found: Object, bar: Mask) -> bool:
        """Whether anything has changed in its box, or right beside it."""
        top, left, bottom, right = found.box
        around = np.s_[max(top - 1, 0) : bottom + 2, max(left - 1, 0) : right + 2]
        return bool((self._changed[around] > bar[around]).any())


def _kinds_without(found: Objects, tried: Callable[[Object], bool]) -> str:
    """One object of each kind that has no tried member. Rare kinds come first: goals are rare."""
    kinds = [[found[index] for index in kind] for kind in sorted(found.kinds(), key=len)]
    firsts = [
        kind[0]
        for kind in kinds
        if kind[0].pattern.size < TERRAIN_CELLS and not any(map(tried, kind))
    ]
    names = [
        f"{one.box.height}x{one.box.width} {PALETTE[one.colour].name} at {one.point}"
        for one in firsts
    ]
    return some(names, LISTED_KINDS)
