"""A board as a small map of tiles, one symbol each, with nothing averaged away."""

import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from blindplay.core.actions import Action, click
from blindplay.core.palette import LETTERS, PALETTE
from blindplay.core.steps import Grid, Mask
from blindplay.perception.grids import UNKNOWN, Box, Point, as_grid, counted
from blindplay.perception.lattice import guess_lattice
from blindplay.perception.layout import CELLS, Layout, overlapping
from blindplay.perception.legend import UNNAMED, Key, Legend
from blindplay.perception.patterns import define, extent, labelled, point
from blindplay.perception.tiling import Tiling

_LEGEND_CHARACTERS = 1000
_SMALL_MAP = 20  # rows; up to here, few equal rows are merged, since merging bends shapes
_MOST_PRINTED_CELLS = 32 * 32  # in a map whose tiles are single cells


@dataclass(frozen=True, repr=False, eq=False)
class Tiles:
    """A tile map. `t[row, col]` is a tile's symbol, and `t.grid` holds the kinds as numbers."""

    grid: NDArray[np.int32]
    rows: list[str]  # the symbols
    cells: Grid  # cells[row, col] is a tile's own cells
    layout: Layout
    legend: dict[str, Key] = field(default_factory=dict)  # the mixed kinds on this map
    symbols: str = LETTERS
    note: str = ""  # about the cells outside the map

    @property
    def pitch(self) -> Point:
        return self.layout.tiling.pitch

    @property
    def offset(self) -> Point:
        """The top left cell of tile (0, 0)."""
        return self.layout.tiling.origin

    @property
    def corner(self) -> Point:
        """The number of the tile at `rows[0][0]`. A scroll moves it from (0, 0)."""
        return self.layout.span[:2]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.grid.shape

    @property
    def mixed(self) -> Mask:
        """Which tiles hold more than one colour."""
        return self.grid >= len(PALETTE)

    def find(self, symbol: str) -> list[Point]:
        """The tiles that have this symbol."""
        top, left = self.corner
        return [
            (row, col)
            for row, line in enumerate(self.rows, top)
            for col, found in enumerate(line, left)
            if found == symbol
        ]

    def to_cell(self, row: Any, col: int | None = None) -> Point:
        """The board's cell at the centre of a tile, or of its part that is in view."""
        tile = self._inside(*(row if col is None else (row, col)))
        box = overlapping(self.layout.tiling.box(*tile), self.layout.window)
        return box.top + box.height // 2, box.left + box.width // 2

    def to_tile(self, row: Any, col: int | None = None) -> Point:
        """The tile that holds a cell of the board."""
        row, col = row if col is None else (row, col)
        return self._inside(*self.layout.tiling.to_tile(int(row), int(col)))

    def click(self, row: Any, col: int | None = None) -> Action:
        """The action that clicks a tile."""
        return click(*self.to_cell(row, col))

    def _inside(self, row: int, col: int) -> Point:
        top, left, bottom, right = self.layout.span
        if not (top <= row <= bottom and left <= col <= right):
            raise IndexError(f"tile ({row}, {col}) is outside the map: {ranges(self.layout.span)}")
        return int(row), int(col)

    def __getitem__(self, position: Any) -> Any:
        row, col = position if isinstance(position, tuple) else (position, slice(None))
        picked = self.rows[self._index(row, 0)]
        col = self._index(col, 1)
        return [line[col] for line in picked] if isinstance(row, slice) else picked[col]

    def _index(self, number: Any, axis: int) -> Any:
        """A tile's number, or a slice of them, as an index into `rows`."""
        first = self.corner[axis]
        if first == 0:
            return number
        if isinstance(number, slice):
            start, stop = (
                end if end is None else max(end - first, 0) for end in (number.start, number.stop)
            )
            return slice(start, stop, number.step)
        if not 0 <= number - first < self.shape[axis]:
            raise IndexError(f"{number} is outside the map: {ranges(self.layout.span)}")
        return number - first

    def __iter__(self) -> Any:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.grid, dtype, copy=copy)

    def __repr__(self) -> str:
        if self.pitch == (1, 1) and self.grid.size > _MOST_PRINTED_CELLS:
            return "Each tile is a cell. Give pitch= for larger ones, or print .rows."
        legend = definitions(self.legend.items(), {}, self.symbols)
        sizes = np.cumsum([len(line) for line in legend])
        if more := int((sizes > _LEGEND_CHARACTERS).sum()):
            legend[-more:] = [f"and {more} more: see .cells[row, col]"]
        if self.find(UNNAMED):
            legend.append(
                f"Symbols ran out: {UNNAMED} is any further kind. .grid tells them apart."
            )
        return "\n".join(filter(None, [*self.lines(), *legend, self.note]))

    def lines(self) -> list[str]:
        """The map under its heading and column numbers."""
        span = self.layout.span
        return [f"{heading(self.layout)}:", *numbered(self.rows, span.top, _ruler(span))]


def read(board: Grid, layout: Layout, legend: Legend) -> Tiles:
    """The map of a board. A mixed tile that the legend has not learnt is `?`."""
    kinds, span = layout.kinds(board, legend), layout.span
    names = {kind: legend.name(kind) for kind in dict.fromkeys(kinds)}
    numbers = np.array([names[kind][0] for kind in kinds], np.int32).reshape(span.height, -1)
    spelt = "".join([names[kind][1] for kind in kinds])
    rows = [spelt[start : start + span.width] for start in range(0, len(spelt), span.width)]
    mixed = {mark: kind for kind, (_, mark) in names.items() if kind in legend.kinds}
    mixed.pop(UNNAMED, None)
    return Tiles(numbers, rows, layout.cells(board), layout, mixed, legend.symbols)


def tiles(
    grid: ArrayLike,
    *,
    pitch: int | tuple[int, int] | None = None,
    offset: int | tuple[int, int] | None = None,
    legend: Legend | None = None,
    ignore: Mask | None = None,
) -> Tiles:
    """The whole tiles of a grid as a map. `pitch` and `offset` are guessed unless given.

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
    ends = (
        side - (side - at) % n - 1 for side, at, n in zip(board.shape, corner, size, strict=True)
    )
    layout = Layout(Tiling(size, corner), Box(*corner, *ends))
    legend = legend or Legend()
    legend.learn(layout.kinds(board, legend))
    margin = np.bincount(board[layout.outside(board.shape) & (board != UNKNOWN)], minlength=1)
    marked = int(margin.sum() - margin.max())
    note = f"The margins outside the map hold {counted(marked, 'marked cell')}." if marked else ""
    return replace(read(board, layout, legend), note=note)


def heading(layout: Layout) -> str:
    (height, width), corner = layout.tiling.pitch, layout.span[:2]
    panels = "".join(f", hidden (.) in cell {ranges(panel)}" for panel in layout.panels)
    if layout.tiling == CELLS:
        return f"Cells from {point(corner)}{panels}"
    cut = "" if layout.whole == layout.window else f", cut to cell {ranges(layout.window)}"
    start = f"tile {point(corner)} starts at cell {point(layout.whole[:2])}"
    return f"Map of {height}x{width} tiles; {start}{cut}{panels}"


def ranges(box: Box) -> str:
    return f"{extent('row', box.top, box.bottom)}, {extent('col', box.left, box.right)}"


def numbered(rows: Sequence[str], first: int, ruler: Sequence[str] = ()) -> list[str]:
    """Rows after their numbers. A run of equal rows shares a line, labelled with its range."""
    lines = [("", digits) for digits in ruler]
    least = 2 if len(rows) > _SMALL_MAP else 4
    for row, repeats in groupby(rows):
        count = len(list(repeats))
        if count >= least and first >= 0:
            lines.append((f"{first}-{first + count - 1}", row))
        else:
            lines += [(str(number), row) for number in range(first, first + count)]
        first += count
    margin = max(len(label) for label, _ in lines)
    return [f"{label:>{margin}} {line}" for label, line in lines]


def definitions(kinds: Iterable[tuple[str, Key]], told: dict[Key, str], symbols: str) -> list[str]:
    """A legend's lines for the kinds that are not in `told`, which gains them."""
    lines = []
    for mark, kind in kinds:
        if kind not in told:
            lines.append(labelled(mark, define(kind, told, symbols)))
            told[kind] = mark
    return lines


def _ruler(span: Box) -> list[str]:
    cols = [abs(col) for col in range(span.left, span.right + 1)]
    units = "".join(str(col % 10) for col in cols)
    tens = "".join(" " if col % 10 else str(col // 10 % 10) for col in cols).rstrip()
    return [tens, units] if span.width > _SMALL_MAP else [units]


def _pair(name: str, value: Any, least: int) -> tuple[int, int]:
    parts: Any = (value, value) if np.isscalar(value) else value
    try:
        first, second = map(operator.index, parts)
    except (TypeError, ValueError):
        first = second = least - 1
    if min(first, second) < least:
        raise ValueError(f"{name} is a whole number from {least}, or a (row, col) pair of them")
    return first, second
