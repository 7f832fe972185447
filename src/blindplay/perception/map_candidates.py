"""The maps that a board might be printed as, each with a quick guess at its length."""

from collections.abc import Iterable, Iterator
from itertools import product

import numpy as np
from numpy.typing import NDArray

from blindplay.core.steps import Grid
from blindplay.perception.grids import TERRAIN_CELLS, Box, Point
from blindplay.perception.grouping import boxes_of
from blindplay.perception.layout import Layout, overlapping
from blindplay.perception.legend import Key, pattern_of
from blindplay.perception.sketch import Area, bounds, corners
from blindplay.perception.tiling import Tiling

KIND_TOKENS = 5  # charged for each kind of tile, since a map that cuts through things has many

_PAD = 16  # the largest pitch
_BAR = 4  # the thickest bar along an edge, in cells
_LEAST_SIDE = 8  # of a play area
_MOST_OF_THE_GAME = 0.3  # the share of all outlines' bends that a play area must hold
_BASES = (0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F)  # odd, so that their powers have inverses


class Estimator:
    """Prices every tile that a board could be cut into, from running sums made once."""

    def __init__(self, board: Grid, limit: Box, known: Iterable[Key]) -> None:
        self._board, self._limit, self._known = board, limit, list(known)
        margins = [
            (_PAD + first, _PAD + side - 1 - last)
            for first, last, side in zip(limit[:2], limit[2:], board.shape, strict=True)
        ]
        self._padded = padded = np.pad(board[limit.slices], margins, "edge").astype(np.uint64)
        self._weights = _powers(_BASES, padded.shape)
        self._inverses = _powers([pow(base, -1, 2**64) for base in _BASES], padded.shape)
        self._sums = _running(padded * self._weights)
        self._bends = _running(corners(padded.astype(np.int8)).astype(np.uint64))

    def maps(self, pitch: int, windows: Iterable[Box]) -> Iterator[tuple[float, Box, Point]]:
        """For each window, a few places for its first tile, each with the map's rough length."""
        hashes, prices = self._tiles(pitch)
        for box in windows:
            cells = self._board[box.slices]
            starts = _starts(cells, box.top, pitch), _starts(cells.T, box.left, pitch)
            for top, left in product(*starts):
                rows = slice(top + _PAD, box.bottom + _PAD + 1, pitch)
                cols = slice(left + _PAD, box.right + _PAD + 1, pitch)
                found = hashes[rows, cols]
                kinds = zip(
                    found.ravel().tolist(), prices[rows, cols].ravel().tolist(), strict=True
                )
                tokens = 2.5 * len(found) + found.size / 2 + sum(dict(kinds).values())
                yield tokens, box, (top, left)

    def layout(self, pitch: int, box: Box, origin: Point) -> Layout:
        """The map over a box, in whole tiles but where a bar or the board's edge cuts them."""
        tiling = Tiling((pitch, pitch), origin)
        return Layout(tiling, overlapping(Layout(tiling, box).whole, self._limit))

    def _tiles(self, pitch: int) -> tuple[NDArray[np.uint64], NDArray[np.float64]]:
        """For the tile at each cell: a number that equal tiles share, and its legend's price."""
        sums, weights = _windows(self._sums, pitch), self._weights[:pitch, :pitch]
        fitting = np.s_[: sums.shape[0], : sums.shape[1]]
        hashes = sums * self._inverses[fitting]
        bends = _windows(self._bends, pitch - 1)
        prices = KIND_TOKENS + 3 + np.minimum(2 + bends / 2, pitch) * (1 + pitch / 2.5)
        known = [pattern_of(kind) for kind in self._known if kind[0] == (pitch, pitch)]
        if known:
            numbers = (np.array(known).astype(np.uint64) * weights).sum(axis=(1, 2))
            prices[np.isin(hashes, numbers)] = KIND_TOKENS
        prices[hashes == self._padded[fitting] * weights.sum()] = 0  # plain
        return hashes, prices


def within_bars(board: Grid) -> Box:
    """The board without the plain bars along its edges."""

    def depth(lines: Grid) -> int:
        runs = np.count_nonzero(lines[:_BAR, 1:] != lines[:_BAR, :-1], axis=1)
        apart = (lines[:_BAR] != lines[1 : _BAR + 1]).mean(axis=1) > 0.4
        found = np.flatnonzero(apart & (np.maximum.accumulate(runs) <= 4))
        return int(found[0]) + 1 if len(found) else 0

    last_row, last_col = board.shape[0] - 1, board.shape[1] - 1
    top, left = depth(board), depth(board.T)
    return Box(top, left, last_row - depth(board[::-1]), last_col - depth(board.T[::-1]))


def play_areas(board: Grid, areas: list[Area], limit: Box) -> list[Box]:
    """The boxes that may hold the game proper: all but the panels, or a floor, or a frame."""
    from scipy import ndimage

    def at_edge(box: Box) -> bool:
        return min(box.top, box.left, len(board) - 1 - box.bottom, len(board.T) - 1 - box.right) < 3

    ground = np.zeros(board.shape, bool)
    for colour, box, size in areas:
        if size >= TERRAIN_CELLS and at_edge(box):
            ground[box.slices] |= board[box.slices] == colour
    things = boxes_of(ndimage.label(~ground, np.ones((3, 3)))[0])
    inner = sorted((box for box in things if not at_edge(box)), key=lambda b: -b.height * b.width)
    boxes = [limit, *inner[:1], *(area.box for area in areas[:5] if area.size >= 64)]
    if inner:
        boxes.append(Box(*np.min(inner, axis=0)[:2].tolist(), *np.max(inner, axis=0)[2:].tolist()))
    boxes = [overlapping(box, limit) for box in boxes]
    boxes = [box for box in boxes if min(box.height, box.width) >= _LEAST_SIDE]
    inside = [content(board, box, board[box.top, box.left]) for box in boxes]
    boxes += [box for box in inside if box and min(box.height, box.width) >= _LEAST_SIDE]
    # A map of a corner of the game would mislead.
    bends = corners(board)
    least = _MOST_OF_THE_GAME * np.count_nonzero(bends[limit.slices])
    grown = {
        box: bends[max(box.top - 1, 0) : box.bottom + 1, max(box.left - 1, 0) : box.right + 1]
        for box in boxes
    }
    return [box for box, held in grown.items() if np.count_nonzero(held) >= least]


def content(board: Grid, box: Box, background: int) -> Box | None:
    """A box without the lines along its sides that are all of one colour."""
    inner = bounds(board[box.slices] != background)
    return inner and Box(*(side + box[axis % 2] for axis, side in enumerate(inner)))


def _starts(cells: Grid, first: int, pitch: int) -> list[int]:
    """Where a map over some rows may begin: at the first, or in step with the strongest lines."""
    changes = (cells[1:] != cells[:-1]).sum(axis=1)
    mass = np.bincount(np.arange(1, len(cells)) % pitch, changes, pitch).tolist()
    strongest = sorted(range(pitch), key=lambda phase: -mass[phase])[:2]
    return sorted({first, *(first - -phase % pitch for phase in strongest if mass[phase])})


def _powers(bases: Iterable[int], shape: tuple[int, ...]) -> NDArray[np.uint64]:
    rows, cols = (
        np.uint64(base) ** np.arange(side, dtype=np.uint64)
        for base, side in zip(bases, shape, strict=True)
    )
    return np.outer(rows, cols)


def _running(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    return np.pad(values.cumsum(0).cumsum(1), ((1, 0), (1, 0)))


def _windows(running: NDArray[np.uint64], side: int) -> NDArray[np.uint64]:
    """The sum over each square of this side."""
    rows = running[side:] - running[:-side]
    return rows[:, side:] - rows[:, :-side]
