"""Grouping a board's cells into the things that a viewer would see.

Cells that touch are not always one thing, nor is one thing always in one piece. So sprites are
lifted off the lines and the ground that they touch, and fragments are put together.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blindplay.core.steps import Grid, Mask
from blindplay.perception.grids import UNKNOWN, Box, surrounding
from blindplay.perception.legend import key

SPRITE_SIDE = 13  # anything up to this size is kept whole, as a shape
_LEAST_SPRITE = 9  # cells
_MOST_SPRITES = 24  # on one figure; more are its texture
_MOST_FRAGMENTS = 200  # on a board, likewise
_DASH, _BRACKET = 4, 15  # the most cells in each
_LEAST_DASHES = 3
_CORNERS_TOO = np.ones((3, 3), bool)


class Thing(NamedTuple):
    box: Box
    pattern: Grid  # its box, with -1 around it

    @property
    def size(self) -> int:
        return int(np.count_nonzero(self.pattern != UNKNOWN))

    @property
    def is_large(self) -> bool:
        return max(self.box.height, self.box.width) > SPRITE_SIDE


def boxes_of(labels: NDArray[np.int32]) -> list[Box]:
    """The box of each labelled region, in the order of their labels."""
    from scipy import ndimage

    found = filter(None, ndimage.find_objects(labels))
    return [Box(rows.start, cols.start, rows.stop - 1, cols.stop - 1) for rows, cols in found]


def touching(board: Grid, cells: Mask) -> list[Thing]:
    """Each group of cells that touch, by corners too."""
    from scipy import ndimage

    labels = ndimage.label(cells, _CORNERS_TOO)[0]
    return [
        Thing(box, np.where(labels[box.slices] == label, board[box.slices], np.int8(UNKNOWN)))
        for label, box in enumerate(boxes_of(labels), 1)
    ]


def regrouped(things: list[Thing]) -> list[Thing]:
    """The same cells, each in one thing: the small things first, and in reading order."""
    things = [part for thing in things for part in _lifted(thing)]
    if len(things) <= _MOST_FRAGMENTS:
        things = _with_brackets(_with_dashes(things))
    return sorted(things, key=lambda thing: (thing.is_large, thing.box))


def _lifted(figure: Thing) -> list[Thing]:
    """A large figure's sprites, and what is left of it."""
    if not figure.is_large:
        return [figure]
    rest, cells = figure.pattern.copy(), figure.pattern != UNKNOWN
    ground = [c for c in np.unique(rest[cells]).tolist() if _is_ground(figure.pattern, c)]
    sprites = [
        part
        for part in touching(figure.pattern, cells & ~np.isin(rest, ground))
        if part.size >= _LEAST_SPRITE and not part.is_large
    ]
    if not 0 < len(sprites) <= _MOST_SPRITES:
        return [figure]
    for box, pattern in sprites:
        rest[box.slices][pattern != UNKNOWN] = UNKNOWN
    (left,) = boxes_of((rest != UNKNOWN).astype(np.int32))
    parts = [*sprites, Thing(left, rest[left.slices])]
    return [Thing(box.moved(figure.box[:2]), pattern) for box, pattern in parts]


def _is_ground(pattern: Grid, colour: int) -> bool:
    """Whether a colour sprawls, or only draws thin lines through the open."""
    from scipy import ndimage

    own = pattern == colour
    if any(part.is_large for part in touching(pattern, own)):
        return True
    if (own[1:, 1:] & own[1:, :-1] & own[:-1, 1:] & own[:-1, :-1]).any():
        return False
    crowd = ndimage.convolve((pattern != UNKNOWN).astype(int), _CORNERS_TOO, mode="constant")
    return bool(crowd[own].mean() < 5)  # of the nine cells in and around each


def _with_dashes(things: list[Thing]) -> list[Thing]:
    """Dashes and dots that are one cell apart are one thing, if that is of a sprite's size."""
    dashes = [t for t in things if t.size <= _DASH and not t.size == t.box.area == _DASH]
    joined = []
    while dashes:
        group = [dashes.pop()]
        for member in group:
            group += [dash for dash in dashes if _near(member.box, dash.box)]
            dashes = [dash for dash in dashes if not _near(member.box, dash.box)]
        if len(group) >= _LEAST_DASHES and not _union(group).is_large:
            joined.append(group)
    return _replaced(things, joined)


def _near(a: Box, b: Box) -> bool:
    return max(a.top - b.bottom, b.top - a.bottom, a.left - b.right, b.left - a.right) <= 2


def _with_brackets(things: list[Thing]) -> list[Thing]:
    """Four mirror images that mark the corners of a box are one thing."""
    alike: dict[object, dict[tuple[int, int], Thing]] = defaultdict(dict)
    for thing in things:
        alike[key(thing.pattern)][thing.box.top, thing.box.left] = thing
    joined = []
    for thing in things:
        cells, (top, left) = thing.pattern, thing.box[:2]
        if thing.size > _BRACKET or cells[0, 0] == UNKNOWN or cells[-1, -1] != UNKNOWN:
            continue
        mirrored = cells, cells[:, ::-1], cells[::-1], cells[::-1, ::-1]
        own, beside, below, opposite = (alike[key(each)] for each in mirrored)
        right = min((col for row, col in beside if row == top and col > left), default=left)
        bottom = min((row for row, col in below if col == left and row > top), default=top)
        if (top, left) in own and right > left and bottom > top and (bottom, right) in opposite:
            group = [own.pop((top, left)), beside.pop((top, right)), below.pop((bottom, left))]
            joined.append([*group, opposite.pop((bottom, right))])
    return _replaced(things, joined)


def _replaced(things: list[Thing], groups: list[list[Thing]]) -> list[Thing]:
    taken = {id(thing) for group in groups for thing in group}
    return [thing for thing in things if id(thing) not in taken] + [*map(_union, groups)]


def _union(things: list[Thing]) -> Thing:
    box = surrounding(thing.box for thing in things)
    cells = np.full((box.height, box.width), UNKNOWN, np.int8)
    for part, pattern in things:
        inside = cells[part.moved((-box.top, -box.left)).slices]
        np.copyto(inside, pattern, where=pattern != UNKNOWN)
    return Thing(box, cells)
