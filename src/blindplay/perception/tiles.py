"""A board as a small map of tiles, one symbol each, with nothing averaged away."""

import operator
import string
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from blindplay.core.palette import LETTERS, PALETTE
from blindplay.core.steps import Grid, Mask
from blindplay.perception.grids import UNKNOWN, as_grid, counted
from blindplay.perception.lattice import Lattice, cut, guess_lattice

__all__ = ["Lattice", "Legend", "Tiles", "guess_lattice", "tiles"]

_HIDDEN = "."  # a tile that is wholly unseen or ignored
_UNNAMED = "?"  # a mixed tile that came after the symbols ran out
_MARKS = (
    string.ascii_lowercase
    + string.digits
    + "#$%&*+=@^~<>!"
    + string.ascii_uppercase
    + "".join(map(chr, [*range(0xE0, 0xF7), *range(0x3B1, 0x3CA), *range(0x430, 0x450)]))
)
_LEGEND_CHARACTERS = 1000
_PLACES_LISTED = 3


class Legend:
    """The kinds of tile met so far. A kind keeps its number and symbol for good.

    A tile of one colour has that colour's number and letter. Mixed ones count on from 16.
    """

    def __init__(self) -> None:
        self._numbers: dict[tuple[tuple[int, ...], bytes], int] = {}

    def number(self, tile: Grid) -> int:
        colours = set(tile.ravel().tolist()) - {UNKNOWN}
        if len(colours) <= 1:
            return max(colours, default=UNKNOWN)
        key = tile.shape, tile.tobytes()
        return self._numbers.setdefault(key, len(PALETTE) + len(self._numbers))


@dataclass(frozen=True, repr=False, eq=False)
class Tiles:
    """A tile map. `t[row, col]` is a tile's symbol, and `t.grid` holds the kinds as numbers."""

    grid: NDArray[np.int32]
    rows: list[str]  # the symbols
    pitch: tuple[int, int]
    offset: tuple[int, int]
    cells: Grid  # cells[row, col] is a tile's own cells
    _symbols: str
    _margin: int  # cells outside every whole tile that are not the margin's main colour

    @property
    def shape(self) -> tuple[int, ...]:
        return self.grid.shape

    @property
    def mixed(self) -> Mask:
        """Which tiles hold more than one colour."""
        return self.grid >= len(PALETTE)

    def find(self, symbol: str) -> list[tuple[int, int]]:
        """The tiles that have this symbol."""
        return [
            (row, col)
            for row, line in enumerate(self.rows)
            for col, found in enumerate(line)
            if found == symbol
        ]

    def to_cell(self, row: Any, col: int | None = None) -> tuple[int, int]:
        """The board's cell at the centre of a tile, as for a click."""
        row, col = self._inside(*(row if col is None else (row, col)))
        (height, width), (top, left) = self.pitch, self.offset
        return top + row * height + height // 2, left + col * width + width // 2

    def to_tile(self, row: Any, col: int | None = None) -> tuple[int, int]:
        """The tile that holds a cell of the board."""
        row, col = row if col is None else (row, col)
        (height, width), (top, left) = self.pitch, self.offset
        return self._inside((int(row) - top) // height, (int(col) - left) // width)

    def _inside(self, row: int, col: int) -> tuple[int, int]:
        if not (0 <= row < self.shape[0] and 0 <= col < self.shape[1]):
            raise IndexError(f"tile ({row}, {col}) is outside the map, of shape {self.shape}")
        return int(row), int(col)

    def __getitem__(self, position: Any) -> Any:
        if isinstance(position, tuple):
            row, col = position
            picked = self.rows[row]
            return [line[col] for line in picked] if isinstance(row, slice) else picked[col]
        return self.rows[position]

    def __len__(self) -> int:
        return len(self.rows)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.grid, dtype, copy=copy)

    def __repr__(self) -> str:
        (height, width), (rows, cols) = self.pitch, self.shape
        lines = [f"{rows}x{cols} tiles, pitch={height if height == width else self.pitch}, "]
        lines[0] += f"offset={self.offset}"
        if self._margin:
            lines[0] += f"; the margins outside them hold {counted(self._margin, 'marked cell')}"
        if self.pitch == (1, 1):
            return f"{lines[0]}: each tile is a cell. Give pitch= for larger ones, or print .rows."
        if cols > 10:
            lines.append("   " + "".join(f"{tens % 10:<10}" for tens in range(-(-cols // 10))))
        lines.append("   " + "".join(str(col % 10) for col in range(cols)))
        lines += [f"{row:>2} {line}" for row, line in enumerate(self.rows)]
        return "\n".join(line.rstrip() for line in lines + self._legend())

    def _legend(self) -> list[str]:
        """The mixed kinds: the commonest, which is often the floor, and then the rarest first."""
        kinds = [kind for kind, _ in Counter(self.grid[self.mixed].tolist()).most_common()]
        spelt = np.array([*self._symbols, _HIDDEN])
        lines: list[str] = []
        for kind in kinds[:2] + sorted(kinds[2:], key=lambda kind: (self.grid == kind).sum()):
            if sum(map(len, lines)) > _LEGEND_CHARACTERS:
                lines.append(f"and {len(kinds) - len(lines)} more: see .cells[row, col]")
                break
            places = [(row, col) for row, col in np.argwhere(self.grid == kind).tolist()]
            few = len(places) <= _PLACES_LISTED
            where = "at " + " ".join(map(str, places)) if few else f"x{len(places)}"
            pattern = "/".join(map("".join, spelt[self.cells[places[0]]]))
            lines.append(f"{self[places[0]]} {pattern} {where}")
        if self.find(_UNNAMED):
            lines.append(
                f"Symbols ran out: {_UNNAMED} is any further kind. .grid tells them apart."
            )
        return ["Mixed tiles (other symbols are plain colours):", *lines] if lines else []


def tiles(
    grid: ArrayLike,
    *,
    pitch: int | tuple[int, int] | None = None,
    offset: int | tuple[int, int] | None = None,
    legend: Legend | None = None,
    ignore: Mask | None = None,
    symbols: str = LETTERS,
) -> Tiles:
    """The board as a map of tiles. `pitch` and `offset` are guessed unless given.

    A tile of one colour has that colour's letter. Each mixed pattern has a symbol of its own.
    """
    board = as_grid(grid).copy()
    if ignore is not None and ignore.shape == board.shape:  # a crop or a map has no timer bar
        board[ignore] = UNKNOWN
    size = None if pitch is None else _pair("pitch", pitch, least=1)
    if size is None or offset is None:
        size, corner = guess_lattice(board, pitch=size)
    if offset is not None:
        corner = _pair("offset", offset, least=0)
    if any(corner[axis] + size[axis] > board.shape[axis] for axis in (0, 1)):
        raise ValueError(f"no tile of pitch {size} fits at offset {corner} in shape {board.shape}")
    cells = cut(board, Lattice(size, corner))
    legend = legend or Legend()
    numbers = np.array([[legend.number(tile) for tile in row] for row in cells], np.int32)
    marks = symbols + "".join(mark for mark in _MARKS if mark not in symbols)
    spelt = np.array([*marks, _UNNAMED, _HIDDEN])[np.minimum(numbers, len(marks))]
    rows = list(map("".join, spelt))
    return Tiles(numbers, rows, size, corner, cells, symbols, _marked_margin(board, cells))


def _pair(name: str, value: Any, least: int) -> tuple[int, int]:
    parts: Any = (value, value) if np.isscalar(value) else value
    try:
        first, second = map(operator.index, parts)
    except (TypeError, ValueError):
        first = second = least - 1
    if min(first, second) < least:
        raise ValueError(f"{name} is a whole number from {least}, or a (row, col) pair of them")
    return first, second


def _marked_margin(board: Grid, cells: Grid) -> int:
    whole, tiled = (np.bincount(a[a >= 0], minlength=len(PALETTE)) for a in (board, cells))
    return int((whole - tiled).sum() - (whole - tiled).max())
