"""A board as pieces: connected cells of one colour."""

import math
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from blindplay.core.actions import BOARD_SIZE
from blindplay.core.steps import Grid, Mask

type Shift = tuple[float, float]

SCENERY = 300  # cells; anything larger is floor or wall, and neither moves nor is a target
_IGNORED = -1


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


def find_pieces(grid: Grid, ignored: Mask) -> dict[Piece, int]:
    """Each piece, with the flat index of one of its cells."""
    from scipy import ndimage

    # Cells sit on even places and their links on odd ones, so one pass labels every colour.
    grid = np.where(ignored, np.int8(_IGNORED), grid)
    links = np.zeros((2 * BOARD_SIZE - 1, 2 * BOARD_SIZE - 1), bool)
    links[::2, ::2] = True
    links[1::2, ::2] = grid[1:] == grid[:-1]
    links[::2, 1::2] = grid[:, 1:] == grid[:, :-1]
    spread, count = ndimage.label(links)
    labels = spread[::2, ::2].astype(np.intp)
    cells = np.empty(count + 1, np.intp)
    cells[labels.ravel()] = np.arange(labels.size)
    columns = grid.take(cells[1:]), np.bincount(labels.ravel())[1:], cells[1:]
    return {
        _piece(colour, size, *box): cell
        for box, colour, size, cell in zip(
            ndimage.find_objects(labels, count), *(c.tolist() for c in columns), strict=True
        )
        if colour != _IGNORED
    }


@lru_cache(maxsize=8192)  # most pieces are the same from one board to the next
def _piece(colour: int, size: int, rows: slice, cols: slice) -> Piece:
    height, width = rows.stop - rows.start, cols.stop - cols.start
    centre = rows.start + (height - 1) / 2, cols.start + (width - 1) / 2
    return Piece(Kind(colour, size), height, width, *centre)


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
