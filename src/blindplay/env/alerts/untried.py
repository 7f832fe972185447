"""What a player has not yet tried on a level: actions, and things within its reach."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from blindplay.core.actions import BOARD_SIZE
from blindplay.core.palette import PALETTE
from blindplay.core.steps import Grid, Mask, Observation, Step
from blindplay.perception.grids import TERRAIN_CELLS, some
from blindplay.perception.objects import Object, Objects, objects
from blindplay.perception.timer_finder import EVIDENT_INSIDE, MAX_GAP, MIN_LENGTH, MIN_TICKS
from blindplay.perception.timer_ticks import MAX_THICKNESS, NEAR_EDGE

LISTED_KINDS = 4
BAR_THICKNESS = MAX_THICKNESS + 2  # with a frame round it
MOVES = frozenset({"up", "down", "left", "right"})
WALL_CELLS = 150  # of one colour, in a game with moves
WALL_ASPECT = 4


class Untried:
    def __init__(self) -> None:
        self._offered: tuple[str, ...] = ()
        self._played = {"reset"}  # never suggested: players who restart recover less often
        self._clicks: set[tuple[tuple[int, int], int]] = set()  # where, and on what colour
        self._changed: Mask = np.zeros((BOARD_SIZE, BOARD_SIZE), bool)
        self._floor: set[int] = set()  # the colours of what moves, and of what it moves over
        self._walked: Mask = np.zeros((BOARD_SIZE, BOARD_SIZE), bool)

    def observe(self, step: Step) -> None:
        self._played.add(step.action.name)
        if not step.outcome:  # a death may repaint the whole board
            changed = step.before != step.after
            self._changed |= changed
            if step.action.name in MOVES:
                self._note_move(step, changed)
        position = step.action.position
        if position and all(0 <= part < BOARD_SIZE for part in position):
            self._clicks.add((position, int(step.before[position])))

    def offer(self, obs: Observation) -> None:
        if obs.state == "playing":
            self._offered = obs.actions

    def describe(self, grid: Grid, bar: Mask) -> str:
        found = objects(grid, ignore=bar)
        strips = _possible_bars(found, bar)
        walls = _walls(found, moving=not MOVES.isdisjoint(self._offered))
        listable = {one for one in found if one not in walls and not _is_part_of(one, strips)}
        parts = []
        if actions := [name for name in self._offered if name not in self._played]:
            parts.append(", ".join(actions))
        if "click" in self._offered:
            verb, kinds = "clicked", _kinds_without(found, listable, self._clicked_on(grid))
        else:
            verb = "touched"
            reach = self._reach(grid)
            listable = {one for one in listable if reach[one.mask].any()}
            kinds = _kinds_without(found, listable, lambda one: self._was_touched(one, bar))
        if kinds:
            parts.append(f"never {verb}: {kinds}")
        return "; ".join(parts)

    def _note_move(self, step: Step, changed: Mask) -> None:
        """A move covers and uncovers the same colours, which a counter's tick does not."""
        before, after = step.before[changed], step.after[changed]
        both = set(before.tolist()) & set(after.tolist())
        self._floor |= both
        if both:
            swapped = np.zeros(len(PALETTE), bool)
            swapped[list(both)] = True
            self._walked[changed] |= swapped[before] & swapped[after]

    def _reach(self, grid: Grid) -> Mask:
        """The floor that is joined to where something has moved, and the cells beside it."""
        from scipy import ndimage

        floor = np.isin(grid, list(self._floor)) | self._walked
        reach: Mask = ndimage.binary_dilation(ndimage.binary_propagation(self._walked, mask=floor))
        return reach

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


def _walls(found: Objects, moving: bool) -> set[Object]:
    """Whatever has the colour of terrain. Among moves, plentiful colours and long strips too."""
    colours = {one.colour for one in found if one.pattern.size >= TERRAIN_CELLS}
    if moving:
        cells: Counter[int] = Counter()
        for one in found:
            cells[one.colour] += one.size
            if max(one.pattern.shape) >= WALL_ASPECT * min(one.pattern.shape):
                colours.add(one.colour)
        colours.update(one.colour for one in found if cells[one.colour] >= WALL_CELLS)
    return {one for one in found if one.colour in colours}


def _possible_bars(found: Objects, bar: Mask) -> Mask:
    """The known bar, and whatever looks like one: a bar is known only once it has moved."""
    strips = bar.copy()
    for kind in found.kinds():
        members = [found[index] for index in kind]
        groups = [[one] for one in members] + [members] * (len(members) >= MIN_TICKS)  # dotted
        for group in groups:
            cells = np.logical_or.reduce([one.mask for one in group])
            across, along = sorted((np.flatnonzero(cells.any(axis)) for axis in (0, 1)), key=np.ptp)
            near_edge = min(across[0], BOARD_SIZE - 1 - across[-1]) <= NEAR_EDGE
            if (
                np.ptp(across) < (BAR_THICKNESS if near_edge else MAX_THICKNESS)
                and np.ptp(along) + 1 >= (MIN_LENGTH if near_edge else EVIDENT_INSIDE)
                and np.diff(along).max() <= MAX_GAP + 1
            ):
                strips |= cells
    return strips


def _is_part_of(one: Object, strips: Mask) -> bool:
    """Whether it is a strip, or a thin thing against one: its frame, or its spent end."""
    top, left, bottom, right = one.box
    thickness = min(one.box.height, one.box.width)
    if strips[one.box.slices].any():
        return thickness <= BAR_THICKNESS or bool(strips[one.mask].any())
    around = np.s_[max(top - 1, 0) : bottom + 2, max(left - 1, 0) : right + 2]
    return thickness <= MAX_THICKNESS and bool(strips[around].any())


def _kinds_without(found: Objects, listable: set[Object], tried: Callable[[Object], bool]) -> str:
    """One object of each kind that has no tried member. Rare kinds come first: goals are rare."""
    kinds = [[found[index] for index in kind] for kind in sorted(found.kinds(), key=len)]
    firsts = [
        first
        for kind in kinds
        if not any(map(tried, kind))
        and (first := next((one for one in kind if one in listable), None))
    ]
    names = [
        f"{one.box.height}x{one.box.width} {PALETTE[one.colour].name} at {one.point}"
        for one in firsts
    ]
    return some(names, LISTED_KINDS)
