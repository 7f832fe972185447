"""A board as sets of cells, each set one Python integer with a bit for each cell.

A diff is made every turn and asks many small questions (do these touch? is this that, shifted?).
On integers each is one operation, some ten times cheaper than numpy's cheapest.
"""

import operator
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import reduce
from typing import NamedTuple, Self

import numpy as np

from blindplay.core.palette import PALETTE
from blindplay.core.steps import Grid, Mask
from blindplay.perception.grids import UNKNOWN, Box, Point

type Cells = int
type Kind = tuple[int, Cells]  # a colour, and a shape wherever it lies

DIAGONAL_CELLS = 4  # fewer cells that meet at corners are likelier separate things

_COLOURS = np.arange(len(PALETTE), dtype=np.int8)[:, np.newaxis]


class Piece(NamedTuple):
    """Cells of one colour, joined by their sides or forming a diagonal line."""

    colour: int
    cells: Cells
    size: int
    start: int  # the bit of its first cell
    kind: Kind


def first_bit(cells: Cells) -> int:
    return (cells ^ (cells - 1)).bit_length() - 1


def shifted(cells: Cells, bits: int) -> Cells:
    return cells << bits if bits >= 0 else cells >> -bits


def without(cells: Cells, others: Cells) -> Cells:
    return cells ^ (cells & others)


def joined(sets: Iterable[Cells]) -> Cells:
    return reduce(operator.or_, sets, 0)


def union(pieces: list[Piece]) -> Cells:
    return sum(piece.cells for piece in pieces)  # pieces of one board never overlap


class BitBoard:
    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.stride: int = grid.shape[1] + 1  # a blank column keeps the rows apart
        padded = np.full((len(grid), self.stride), UNKNOWN, np.int8)
        padded[:, :-1] = grid
        packed = np.packbits(padded.ravel() == _COLOURS, axis=1, bitorder="little")
        self.planes: dict[int, Cells] = {
            colour: int.from_bytes(packed[colour].tobytes(), "little")
            for colour in np.flatnonzero(packed.any(axis=1)).tolist()
        }
        self.sought: dict[object, Cells] = {}  # where sprites were found
        self._census: dict[int, Counter[Kind]] = {}

    def differences(self, other: Self) -> Cells:
        """The cells whose colour is another on the other board."""
        return sum(without(plane, other.planes.get(c, 0)) for c, plane in self.planes.items())

    def count(self, colour: int) -> int:
        return self.planes[colour].bit_count()

    def copies(self, piece: Piece) -> int:
        """How many pieces of the board have this one's colour and shape."""
        if piece.colour not in self._census:
            alike = self.pieces(self.planes[piece.colour])
            self._census[piece.colour] = Counter(other.kind for other in alike)
        return self._census[piece.colour][piece.kind]

    def holds(self, piece: Piece, bits: int) -> bool:
        """Whether another board's piece, shifted, is a whole piece of this board."""
        cells = shifted(piece.cells, bits)
        plane = self.planes.get(piece.colour, 0)
        return self.sides(cells) & plane == cells and cells.bit_count() == piece.size

    def pieces(self, touching: Cells, within: Cells = -1) -> Iterator[Piece]:
        """The pieces that have a cell among `touching`, were there no cells but those `within`."""
        for colour, whole in self.planes.items():
            plane = whole & within
            seeds = plane & touching
            while seeds:
                cells = self._flood(1 << first_bit(seeds), plane)
                if cells.bit_count() == 1:
                    cells = self._diagonal(cells, plane)
                seeds = without(seeds, cells)
                start = first_bit(cells)
                yield Piece(colour, cells, cells.bit_count(), start, (colour, cells >> start))

    def _flood(self, cells: Cells, plane: Cells) -> Cells:
        stride = self.stride
        while True:
            # The sum's carry runs rightwards along a whole row of the colour at once.
            row = cells | cells >> 1 | (plane + cells) ^ plane
            row &= plane
            grown = (row | row << stride | row >> stride) & plane
            if grown == cells:
                return cells
            cells = grown

    def _diagonal(self, cell: Cells, plane: Cells) -> Cells:
        """A lone cell, or the diagonal line of lone cells that it is part of."""
        if self.around(cell) & plane == cell:
            return cell
        lone = without(plane, plane << 1 | plane >> 1 | plane << self.stride | plane >> self.stride)
        line = self.cluster(cell, lone)
        return line if line.bit_count() >= DIAGONAL_CELLS else cell

    def sides(self, cells: Cells) -> Cells:
        """The cells with their four neighbours."""
        return cells | cells << 1 | cells >> 1 | cells << self.stride | cells >> self.stride

    def around(self, cells: Cells) -> Cells:
        """The cells with their eight neighbours."""
        row = cells | cells << 1 | cells >> 1
        return row | row << self.stride | row >> self.stride

    def cluster(self, seed: Cells, within: Cells) -> Cells:
        """The part of a set that is joined to `seed` by sides or corners."""
        while (grown := self.around(seed) & within) != seed:
            seed = grown
        return seed

    def clusters(self, cells: Cells) -> Iterator[Cells]:
        while cells:
            cluster = self.cluster(1 << first_bit(cells), cells)
            cells ^= cluster
            yield cluster

    def offset(self, start: int, end: int) -> Point:
        """From one bit's cell to another's, in rows and columns."""
        return end // self.stride - start // self.stride, end % self.stride - start % self.stride

    def box(self, cells: Cells) -> Box:
        top, bottom = first_bit(cells) // self.stride, (cells.bit_length() - 1) // self.stride
        columns, rows = cells >> top * self.stride, bottom - top + 1
        while rows > 1:  # fold the lower half of the rows onto the upper
            rows = (rows + 1) // 2
            half = rows * self.stride
            columns = (columns | columns >> half) & ((1 << half) - 1)
        return Box(top, first_bit(columns), bottom, columns.bit_length() - 1)

    def rectangle(self, box: Box) -> Cells:
        row = ((1 << box.width) - 1) << box.left
        return sum(row << r * self.stride for r in range(box.height)) << box.top * self.stride

    def frame(self, cells: Cells) -> Cells:
        """All the cells of a set's box."""
        return self.rectangle(self.box(cells))

    def bits(self, offset: Point | None) -> int:
        """The shift that moves cells by so many rows and columns."""
        return offset[0] * self.stride + offset[1] if offset else 0

    def carried(self, cells: Cells, offset: Point | None) -> Cells:
        return shifted(cells, self.bits(offset))

    def colours(self, cells: Cells) -> tuple[int, ...]:
        """The colours of a set of cells, commonest first."""
        counts = {
            c: part.bit_count() for c, plane in self.planes.items() if (part := plane & cells)
        }
        return tuple(sorted(counts, key=lambda colour: -counts[colour]))

    def mask(self, cells: Cells) -> Mask:
        size = len(self.grid) * self.stride
        packed = np.frombuffer(cells.to_bytes(size // 8 + 1, "little"), np.uint8)
        bits = np.unpackbits(packed, count=size, bitorder="little")
        return bits.view(bool).reshape(-1, self.stride)[:, :-1]

    def pattern(self, cells: Cells) -> Grid:
        """The set's box as a grid, unknown outside the set."""
        window = self.box(cells).slices
        return np.where(self.mask(cells)[window], self.grid[window], np.int8(UNKNOWN))
