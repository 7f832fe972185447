"""A board's objects: connected cells, with their box, shape, click point and containment."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from blindplay.core.palette import LETTERS
from blindplay.core.steps import Grid, Mask
from blindplay.perception.grids import (
    TERRAIN_CELLS,
    UNKNOWN,
    Box,
    Point,
    as_grid,
    as_mask,
    counted,
    some,
    spell,
)

LISTED_KINDS = 30


class Colour(int):
    """A colour's number, which also equals the letter that it is printed as."""

    def __eq__(self, other: object) -> bool:
        return LETTERS[self] == other if isinstance(other, str) else int(self) == other

    def __ne__(self, other: object) -> bool:
        return LETTERS[self] != other if isinstance(other, str) else int(self) != other

    __hash__ = int.__hash__


@dataclass(eq=False, repr=False)
class Object:
    colours: tuple[Colour, ...]  # commonest first
    box: Box
    size: int  # in cells
    shape: str  # equal for equal outlines, whatever their place and colours
    point: Point  # the cell of the object that is nearest to its middle
    pattern: Grid  # the box's cells, -1 where they are not the object's
    _board_shape: tuple[int, ...]
    _symbols: str
    parent: Self | None = None  # the innermost object that encloses this one
    children: list[Self] = field(default_factory=list)

    @property
    def colour(self) -> Colour:
        return self.colours[0]

    @property
    def mask(self) -> Mask:
        """The object's cells on the whole board."""
        mask = np.zeros(self._board_shape, bool)
        mask[self.box.slices] = self.pattern != UNKNOWN
        return mask

    @property
    def cells(self) -> list[Point]:
        inside = np.argwhere(self.pattern != UNKNOWN) + self.box[:2]
        return [(row, col) for row, col in inside.tolist()]

    @property
    def look(self) -> str:
        """Its size and colours, as reports give them: `5x5 O+B`."""
        return f"{self.box.height}x{self.box.width} {spell(self.colours, self._symbols)}"

    def __repr__(self) -> str:
        return f"<{self.look} box={self.box} size={self.size} shape={self.shape!r}>"


class Objects(list[Object]):
    """A list that prints one line for each kind of object."""

    def kinds(self) -> list[list[int]]:
        """The indices of objects that look exactly alike, kind by kind."""
        kinds: dict[tuple[str, bytes], list[int]] = {}
        for index, found in enumerate(self):
            kinds.setdefault((found.shape, found.pattern.tobytes()), []).append(index)
        return list(kinds.values())

    def __repr__(self) -> str:
        kinds = self.kinds()
        lines = [f"{counted(len(self), 'object')} (rows x cols, colour, [index] top left):"]
        for indices in kinds[:LISTED_KINDS]:
            first = self[indices[0]]
            solid = first.size == first.pattern.size
            outline = "" if solid else f", {first.size} cells, shape {first.shape}"
            places = [f"[{i}] ({self[i].box.top},{self[i].box.left})" for i in indices]
            lines.append(f"{first.look}{outline}: {some(places, 8)}")
        if len(kinds) > LISTED_KINDS:
            lines.append(f"and {counted(len(kinds) - LISTED_KINDS, 'smaller kind')}")
        return "\n".join(lines) if self else "no objects"


def objects(
    grid: ArrayLike,
    *,
    multicolour: bool = False,
    background: int | Iterable[int] | None = None,
    ignore: ArrayLike | None = None,
    symbols: str = LETTERS,
) -> Objects:
    """The grid's objects, largest first.

    An object is cells of one colour joined by their sides. With `multicolour` it is any cells
    that touch, by corners too, and are not background. `background` names colours to leave out;
    for `multicolour` it is otherwise the commonest colour and every large area of one colour.
    """
    cells = as_grid(grid)
    cells = np.where(as_mask(ignore, cells.shape), np.int8(UNKNOWN), cells)
    if background is not None:
        cells[np.isin(cells, _colour_numbers(background))] = UNKNOWN
    elif multicolour:
        _blank_background(cells)
    regions = _regions(cells != UNKNOWN, corners=True) if multicolour else _plain_regions(cells)
    found = [_object(cells, box, inside, symbols) for box, inside in regions]
    found.sort(key=lambda each: (-each.size, each.box))
    _nest(found, cells.shape)
    return Objects(found)


def _colour_numbers(colours: int | Iterable[int]) -> list[int]:
    listed = list(colours) if isinstance(colours, Iterable) else [colours]
    numbers = {name: number for number, letter in enumerate(LETTERS) for name in (number, letter)}
    if any(colour not in list(numbers) for colour in listed):
        raise ValueError(f"background is a colour or a list of colours, not {colours!r:.40}")
    return [numbers[colour] for colour in listed]


def _blank_background(cells: Grid) -> None:
    commonest = np.bincount(cells[cells != UNKNOWN], minlength=1).argmax()
    cells[cells == commonest] = UNKNOWN
    for box, inside in list(_plain_regions(cells)):
        if np.count_nonzero(inside) >= TERRAIN_CELLS:
            cells[box.slices][inside] = UNKNOWN


def _plain_regions(cells: Grid) -> Iterator[tuple[Box, Mask]]:
    for colour in np.unique(cells[cells != UNKNOWN]):
        yield from _regions(cells == colour, corners=False)


def _regions(mask: Mask, corners: bool) -> Iterator[tuple[Box, Mask]]:
    from scipy import ndimage

    labels, _ = ndimage.label(mask, np.ones((3, 3), bool) if corners else None)
    for label, (rows, cols) in enumerate(filter(None, ndimage.find_objects(labels)), 1):
        yield Box(rows.start, cols.start, rows.stop - 1, cols.stop - 1), labels[rows, cols] == label


def _object(cells: Grid, box: Box, inside: Mask, symbols: str) -> Object:
    counts = np.bincount(cells[box.slices][inside]).tolist()
    colours = sorted((Colour(c) for c, n in enumerate(counts) if n), key=lambda c: -counts[c])
    rows, cols = np.nonzero(inside)
    middle = ((2 * rows - box.height + 1) ** 2 + (2 * cols - box.width + 1) ** 2).argmin()
    return Object(
        colours=tuple(colours),
        box=box,
        size=len(rows),
        shape=hashlib.blake2s(b"%d:" % box.width + inside.tobytes(), digest_size=4).hexdigest(),
        point=(box.top + int(rows[middle]), box.left + int(cols[middle])),
        pattern=np.where(inside, cells[box.slices], np.int8(UNKNOWN)),
        _board_shape=cells.shape,
        _symbols=symbols,
    )


def _nest(found: list[Object], shape: tuple[int, ...]) -> None:
    from scipy import ndimage

    # Outer objects claim their holes first, so that the innermost claim is the one left.
    encloser = np.full(shape, -1)
    for index, outer in sorted(enumerate(found), key=lambda pair: -pair[1].pattern.size):
        if min(outer.pattern.shape) >= 3 and outer.size < outer.pattern.size:
            outside = np.pad(outer.pattern == UNKNOWN, 1, constant_values=True)
            gaps, _ = ndimage.label(outside)
            encloser[outer.box.slices][gaps[1:-1, 1:-1] > 1] = index  # gap 1 is the open one
    for inner in found:
        if (index := encloser[inner.point]) >= 0:
            inner.parent = found[index]
            found[index].children.append(inner)
