"""A board as sets of cells, each set one Python integer with a bit for each cell.

A diff is made every turn and asks many small questions (do these touch? is this that, shifted?).
On integers each is one operation, some ten times cheaper than numpy's cheapest.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from blindplay.core.palette import PALETTE
from blindplay.core.steps import Grid
from blindplay.perception.grids import UNKNOWN, Box, Point

type Cells = int
type Kind = tuple[int, Cells]  # a colour, and a shape wherever it lies

_COLOURS = np.arange(len(PALETTE), dtype=np.int8)[:, np.newaxis]


class Piece(NamedTuple):
    """Cells of one colour, joined by their sides."""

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


def union(pieces: list[Piece]) -> Cells:
    return sum(piece.cells for piece in pieces)  # pieces of one board never overlap


class BitBoard:
    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.stride = grid.shape[1] + 1  # a blank column keeps the rows apart
        padded = np.full((len(grid), self.stride), UNKNOWN, np.int8)
        padded[:, :-1] = grid
        packed = np.packbits(padded.ravel() == _COLOURS, axis=1, bitorder="little")
        self.planes: dict[int, Cells] = {
            colour: int.from_bytes(packed[colour].tobytes(), "little")
            for colour in np.flatnonzero(packed.any(axis=1)).tolist()
        }

    def pieces(self, touching: Cells) -> Iterator[Piece]:
        """The pieces that have a cell among `touching`."""
        for colour, plane in self.planes.items():
            seeds = plane & touching
            while seeds:
                cells = self._flood(1 << first_bit(seeds), plane)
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

    def around(self, cells: Cells) -> Cells:
        """The cells with their eight neighbours."""
        row = cells | cells << 1 | cells >> 1
        return row | row << self.stride | row >> self.stride

    def clusters(self, cells: Cells) -> Iterator[Cells]:
        """The parts of a set that hold together by sides or corners."""
        while cells:
            cluster, grown = 0, 1 << first_bit(cells)
            while grown != cluster:
                cluster, grown = grown, self.around(grown) & cells
            cells ^= cluster
            yield cluster

    def point(self, bit: int) -> Point:
        return divmod(bit, self.stride)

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

    def colours(self, cells: Cells) -> tuple[int, ...]:
        """The colours of a set of cells, commonest first."""
        counts = {
            c: part.bit_count() for c, plane in self.planes.items() if (part := plane & cells)
        }
        return tuple(sorted(counts, key=lambda colour: -counts[colour]))

    def pattern(self, cells: Cells) -> Grid:
        """The set's box as a grid, unknown outside the set."""
        size = len(self.grid) * self.stride
        packed = np.frombuffer(cells.to_bytes(size // 8 + 1, "little"), np.uint8)
        mask = np.unpackbits(packed, count=size, bitorder="little").reshape(-1, self.stride)
        window = self.box(cells).slices
        return np.where(mask[window], self.grid[window], np.int8(UNKNOWN))
