"""A board as pieces: connected cells of one colour."""

import math
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blindplay.core.actions import BOARD_SIZE
from blindplay.core.steps import Grid, Mask

type Shift = tuple[float, float]

SCENERY = 300  # cells; anything larger is floor or wall, and neither moves nor is a target
_IGNORED = -1
_SIDES = np.array([[0, 1, 0], [1, 1, 1], [0, 1, 0]], bool)


class Kind(NamedTuple):
    """What a piece keeps as it moves or turns."""

    colour: int
    size: int


class Piece(NamedTuple):
    kind: Kind
    height: int
    width: int
    row: float  # of its box's centre
    col: float

    def distance(self, other: "Piece") -> float:
        return math.hypot(self.row - other.row, self.col - other.col)

    def moved(self, shift: Shift) -> "Piece":
        return Piece(self.kind, self.height, self.width, self.row + shift[0], self.col + shift[1])

    def colours_under(self, grid: Grid, shift: Shift = (0, 0)) -> frozenset[int]:
        """The colours that its box sweeps over in a shift, or none if it would leave the board."""
        top = int(self.row - (self.height - 1) / 2 + min(shift[0], 0))
        left = int(self.col - (self.width - 1) / 2 + min(shift[1], 0))
        bottom, right = (
            top + self.height + int(abs(shift[0])),
            left + self.width + int(abs(shift[1])),
        )
        if min(top, left) < 0 or max(bottom, right) > BOARD_SIZE:
            return frozenset()
        return frozenset(grid[top:bottom, left:right].tobytes())


def find_pieces(grid: Grid, ignored: Mask) -> dict[Piece, int]:
    """Each piece, with the flat index of its last cell."""
    from scipy import ndimage

    # Most rows and columns repeat their neighbour, so one of each run is labelled for all.
    grid = np.where(ignored, np.int8(_IGNORED), grid)
    rows, cols = _run_edges(grid), _run_edges(grid.T)
    grid = grid.take(rows[:-1], axis=0).take(cols[:-1], axis=1)
    # Cells sit on even places and their links on odd ones, so one pass labels every colour.
    links = np.zeros([2 * side - 1 for side in grid.shape], bool)
    links[::2, ::2] = True
    links[1::2, ::2] = grid[1:] == grid[:-1]
    links[::2, 1::2] = grid[:, 1:] == grid[:, :-1]
    spread, count = ndimage.label(links, _SIDES)
    labels = spread[::2, ::2].ravel().astype(np.intp) - 1
    colours, cells = np.empty((2, count), np.intp)
    colours[labels] = grid.ravel()
    cells[labels] = np.add.outer((rows[1:] - 1) * BOARD_SIZE, cols[1:] - 1).ravel()
    sizes = np.bincount(labels, np.outer(rows[1:] - rows[:-1], cols[1:] - cols[:-1]).ravel())
    tops, lefts = rows.tolist(), cols.tolist()
    return {
        _piece(colour, size, tops[r.start], tops[r.stop], lefts[c.start], lefts[c.stop]): cell
        for (r, c), colour, size, cell in zip(
            ndimage.find_objects(spread[::2, ::2], count),
            *(column.tolist() for column in (colours, sizes, cells)),
            strict=True,
        )
        if colour != _IGNORED
    }


def _run_edges(grid: Grid) -> NDArray[np.intp]:
    """Where each run of equal rows begins, and where the last ends."""
    edges = np.ones(len(grid) + 1, bool)
    edges[1:-1] = (grid[1:] != grid[:-1]).any(axis=1)
    return edges.nonzero()[0]


@lru_cache(maxsize=8192)  # most pieces are the same from one board to the next
def _piece(colour: int, size: float, top: int, bottom: int, left: int, right: int) -> Piece:
    centre = (top + bottom - 1) / 2, (left + right - 1) / 2
    return Piece(Kind(colour, int(size)), bottom - top, right - left, *centre)


def by_kind(pieces: Iterable[Piece]) -> dict[Kind, list[Piece]]:
    kinds: dict[Kind, list[Piece]] = {}
    for piece in pieces:
        kinds.setdefault(piece.kind, []).append(piece)
    return kinds


def find_shifts(gone: Iterable[Piece], come: Iterable[Piece]) -> dict[Kind, dict[Piece, Shift]]:
    """The pieces that came by moving, each taken for the nearest of its kind that went."""
    departures = by_kind(sorted(gone))
    shifts: dict[Kind, dict[Piece, Shift]] = {}
    for piece in sorted(come):
        if piece.kind in departures and piece.kind.size < SCENERY:
            origin = min(departures[piece.kind], key=piece.distance)
            if piece.distance(origin):
                shift = piece.row - origin.row, piece.col - origin.col
                shifts.setdefault(piece.kind, {})[piece] = shift
    return shifts
