"""Finding the changes that could be a timer's tick: small, thin, and apart from all others."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blindplay.core.actions import BOARD_SIZE
from blindplay.core.steps import Grid, Mask

MAX_THICKNESS = 2
MAX_TICK = 16  # cells along the bar
NEAR_EDGE = 3  # lanes
BUSY = 10  # among more patches than this, only those near an edge are examined

# Patches are sought in a flat copy with a blank margin, where a neighbour is a fixed offset away.
_WIDTH = BOARD_SIZE + 2
_FIRST = _WIDTH + 1
_CELLS = BOARD_SIZE * _WIDTH
_INNER = slice(NEAR_EDGE + 1, BOARD_SIZE - NEAR_EDGE - MAX_THICKNESS)
_RIM = np.ones((BOARD_SIZE, _WIDTH), bool)
_RIM[_INNER, _INNER] = False


class Lane(NamedTuple):
    """A row or a column."""

    vertical: bool
    number: int

    def of[T: np.generic](self, board: NDArray[T]) -> NDArray[T]:
        return board[:, self.number] if self.vertical else board[self.number]


class Tick(NamedTuple):
    """Cells `start` to `stop` of a lane, which all went from one colour to another."""

    lane: Lane
    start: int
    stop: int
    old: int
    new: int
    band: range  # the lanes that changed together: a thick bar ticks in each

    @property
    def margin(self) -> int:
        """The lanes between this band and the nearer edge of the board."""
        return min(self.band.start, BOARD_SIZE - self.band.stop)

    def is_near(self, position: tuple[int, int]) -> bool:
        across, along = position[::-1] if self.lane.vertical else position
        return self.band.start - 1 <= across <= self.band.stop and (
            self.start - 1 <= along <= self.stop
        )


def find_ticks(before: Grid, after: Grid, changed: Mask) -> Iterator[Tick]:
    """Every reading of a patch as a tick. A 1x2 patch may belong to a row or to two columns."""
    for rows, cols in _lone_patches(changed):
        for vertical, band, span in ((False, rows, cols), (True, cols, rows)):
            if len(band) > MAX_THICKNESS or len(span) > MAX_TICK:
                continue
            for number in band:
                lane = Lane(vertical, number)
                old = lane.of(before).tobytes()[span.start : span.stop]
                new = lane.of(after).tobytes()[span.start : span.stop]
                if old.count(old[0]) == new.count(new[0]) == len(span):
                    yield Tick(lane, span.start, span.stop, old[0], new[0], band)


def _lone_patches(changed: Mask) -> Iterator[tuple[range, range]]:
    """The rows and columns of each thin, full rectangle that touches no other changed cell."""
    padded = np.zeros((_WIDTH + 1, _WIDTH), bool)
    padded[1 : BOARD_SIZE + 1, 1:-1] = changed
    flat = padded.ravel()
    above, left = flat[1 : 1 + _CELLS], flat[_WIDTH : _WIDTH + _CELLS]
    corners = (flat[_FIRST : _FIRST + _CELLS] > (above | left)).nonzero()[0]
    if len(corners) > BUSY:
        corners = corners[_RIM.take(corners)]
    cells = flat.tobytes()
    for corner in corners.tolist():
        at = corner + _FIRST
        width = cells.index(0, at) - at
        height = cells[at::_WIDTH].index(0)
        if min(width, height) > MAX_THICKNESS:
            continue
        blank, filled = bytes(width + 2), b"\0" + b"\1" * width + b"\0"
        lines = (blank, *[filled] * height, blank)
        if all(cells.startswith(line, at - _FIRST + n * _WIDTH) for n, line in enumerate(lines)):
            row, col = divmod(corner, _WIDTH)
            yield range(row, row + height), range(col, col + width)
