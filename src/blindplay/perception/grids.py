"""What every perception function takes (grids, crops, masks) and how it words its answers."""

import operator
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from blindplay.core.palette import PALETTE
from blindplay.core.steps import Grid, Mask

UNKNOWN = -1
MAX_CELLS = 512 * 512
MAX_COMPARED_CELLS = 256 * 256
TERRAIN_CELLS = 256  # one colour over this much is floor or wall, not part of a sprite

type Point = tuple[int, int]


class Box(NamedTuple):
    """A rectangle of cells. All four sides are inclusive."""

    top: int
    left: int
    bottom: int
    right: int

    def __repr__(self) -> str:
        return repr(tuple(self))

    @property
    def height(self) -> int:
        return self.bottom - self.top + 1

    @property
    def width(self) -> int:
        return self.right - self.left + 1

    @property
    def area(self) -> int:
        return self.height * self.width

    def moved(self, offset: Point) -> "Box":
        rows, cols = offset
        return Box(self.top + rows, self.left + cols, self.bottom + rows, self.right + cols)

    def holds(self, other: "Box") -> bool:
        return (
            self.top <= other.top <= other.bottom <= self.bottom
            and self.left <= other.left <= other.right <= self.right
        )

    @property
    def slices(self) -> tuple[slice, slice]:
        """`grid[box.slices]` is the rectangle's cells."""
        return slice(self.top, self.bottom + 1), slice(self.left, self.right + 1)


class Words(str):
    """Text that reads the same echoed as printed."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


def as_grid(value: ArrayLike, max_cells: int = MAX_CELLS) -> Grid:
    """A checked 2-D array of colours, in which -1 stands for an unknown cell."""
    grid = _array(getattr(value, "grid", value))
    if grid.ndim != 2 or grid.size == 0 or grid.dtype.kind not in "biuf":
        found = f"{type(value).__name__} of shape {grid.shape}" if grid.ndim else f"{value!r:.40}"
        raise ValueError(f"a grid is a 2-D array of colour numbers, not {found}")
    if grid.size > max_cells:
        raise ValueError(f"a grid of shape {grid.shape} is over {max_cells} cells: crop it")
    if grid.dtype.kind == "f" and (grid != np.floor(grid)).any():
        raise ValueError("a grid holds whole numbers, not fractions")
    low, high = grid.min(), grid.max()
    if low < UNKNOWN or high >= len(PALETTE):
        wrong = low if low < UNKNOWN else high
        raise ValueError(f"colours are 0 to 15, or -1 for unknown, not {wrong}")
    return grid.astype(np.int8, copy=False)


def as_pair(before: ArrayLike, after: ArrayLike, ignore: ArrayLike | None) -> tuple[Grid, Grid]:
    """Two grids to compare. A cell that is ignored, or unknown in one, is unknown in both."""
    old, new = as_grid(before, MAX_COMPARED_CELLS), as_grid(after, MAX_COMPARED_CELLS)
    if old.shape != new.shape:
        raise ValueError(f"the grids differ in shape: {old.shape} and {new.shape}")
    hidden = ((old | new) < 0) | as_mask(ignore, old.shape)
    blank = -hidden.view(np.int8)  # all bits set, which is UNKNOWN
    return old | blank, new | blank


def as_mask(ignore: ArrayLike | None, shape: tuple[int, ...]) -> Mask:
    if ignore is None:
        return np.zeros(shape, bool)
    mask = _array(ignore)
    if mask.shape != shape:
        raise ValueError(f"ignore is a mask of the grid's shape {shape}, not {mask.shape}")
    return mask.astype(bool, copy=False)


def as_box(crop: Any, shape: tuple[int, ...]) -> Box:
    """The part of a grid that a crop (or an object's box) names. It may overhang the edges."""
    whole = Box(0, 0, shape[0] - 1, shape[1] - 1)
    if crop is None:
        return whole
    try:
        top, left, bottom, right = map(operator.index, getattr(crop, "box", crop))
    except (TypeError, ValueError):
        raise ValueError(
            f"crop is (top, left, bottom, right), inclusive, or an object; not {crop!r:.40}"
        ) from None
    box = Box(max(top, 0), max(left, 0), min(bottom, whole.bottom), min(right, whole.right))
    if box.height < 1 or box.width < 1:
        raise ValueError(
            f"crop {top, left, bottom, right} holds no cell of a {shape[0]}x{shape[1]} grid: "
            "it is (top, left, bottom, right), inclusive"
        )
    return box


def _array(value: Any) -> NDArray[Any]:
    try:
        return np.asarray(value)
    except ValueError:
        raise ValueError("the rows of a grid must all have one length") from None


def spell(colours: Iterable[int], symbols: str) -> str:
    """Colours as the player reads them: `O+B`."""
    return "+".join(symbols[colour] for colour in colours)


def place(box: Box) -> str:
    """Where something is: its top left cell."""
    return f"({box.top},{box.left})"


def span(box: Box) -> str:
    def extent(name: str, first: int, last: int) -> str:
        return f"{name} {first}" if first == last else f"{name}s {first}-{last}"

    return f"{extent('row', box.top, box.bottom)}, {extent('col', box.left, box.right)}"


def heading(offset: Point) -> Point:
    """An offset's direction, whatever its length."""
    rows, cols = offset
    return (rows > 0) - (rows < 0), (cols > 0) - (cols < 0)


def surrounding(boxes: Iterable[Box]) -> Box:
    tops, lefts, bottoms, rights = zip(*boxes, strict=True)
    return Box(min(tops), min(lefts), max(bottoms), max(rights))


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def some(items: Sequence[str], limit: int, separator: str = ", ") -> str:
    """The first few items, and how many are left out."""
    more = f" and {len(items) - limit} more" if len(items) > limit else ""
    return separator.join(items[:limit]) + more
