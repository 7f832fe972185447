"""Guessing the lattice of tiles that a board is drawn on."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blindplay.core.actions import ARROWS
from blindplay.core.palette import PALETTE
from blindplay.core.steps import Grid, Mask, Step
from blindplay.perception.grids import UNKNOWN

_PITCHES = range(2, 17)
_TEMPER = 0.75  # a line counts for its length to this power, so that no long border decides alone
_BY_PAIR = 0.25  # the weight of evidence that tells pairs of colours apart
_MOVES_READ = 50
_STRAY = 0.5  # the share of lines expected off the lattice: panels, counters, sprites
_LEAST_EVIDENCE = 0.05  # in nats for each line; below it the board has no lattice


class Lattice(NamedTuple):
    pitch: tuple[int, int]  # a tile's height and width, in cells
    offset: tuple[int, int]  # the top left cell of tile (0, 0)


def guess_lattice(
    grid: Grid,
    ignore: Mask | None = None,
    *,
    pitch: tuple[int, int] | None = None,
    steps: Iterable[Step] = (),
) -> Lattice:
    """The square lattice that best explains where colours change, or the offset for a pitch.

    Where the board shows none, the pitch is how far an arrow moves things in `steps`, or else 1.
    """
    board = grid if ignore is None else np.where(ignore, np.int8(UNKNOWN), grid)
    axes = _changes(board), _changes(board.T)
    if pitch is None:
        side = _drawn_pitch(axes) or _usual_stride(steps, board != UNKNOWN) or 1
        pitch = (side, side)
    rows, cols = (_phases(lines.sum(axis=0), side) for lines, side in zip(axes, pitch, strict=True))
    lattices = [Lattice(pitch, (row, col)) for row in rows for col in cols]
    return min(lattices, key=lambda lattice: _clutter(board, lattice))


def drawn_pitch(grid: Grid) -> int | None:
    """The pitch that the lines where colours change keep to, if there is one."""
    return _drawn_pitch((_changes(grid), _changes(grid.T)))


def stride(step: Step, known: Mask) -> Counter[int]:
    """How far an arrow carried each colour that moved whole, along one axis."""
    strides: Counter[int] = Counter()
    if step.action not in ARROWS or step.outcome:
        return strides
    for colour in np.unique(step.before[(step.before != step.after) & known]):
        old, new = (step.before == colour) & known, (step.after == colour) & known
        rows, cols = np.nonzero(old != new)  # elsewhere, the colour may belong to other things
        box = np.s_[rows.min() : rows.max() + 1, cols.min() : cols.max() + 1]
        was, now = np.argwhere(old[box]), np.argwhere(new[box])
        if len(was) == len(now) and (now - was == now[0] - was[0]).all():
            least, most = sorted(np.abs(now[0] - was[0]).tolist())
            strides[most] += least == 0 and most <= _PITCHES[-1]
    return +strides


def _cut(grid: Grid, lattice: Lattice) -> Grid:
    """The whole tiles of a board, as an array of shape (rows, cols, height, width)."""
    (height, width), (top, left) = lattice
    rows, cols = (grid.shape[0] - top) // height, (grid.shape[1] - left) // width
    covered = grid[top : top + rows * height, left : left + cols * width]
    return covered.reshape(rows, height, cols, width).swapaxes(1, 2)


def _changes(grid: Grid) -> NDArray[np.int64]:
    """For each pair of colours, how many cells change so across the line above each row."""
    rows, cols = np.nonzero((grid[1:] != grid[:-1]) & (grid[1:] >= 0) & (grid[:-1] >= 0))
    pairs = grid[rows, cols].astype(int) * len(PALETTE) + grid[rows + 1, cols]
    kinds, kind = np.unique(pairs, return_inverse=True)
    counts = np.zeros((len(kinds), len(grid)), np.int64)
    np.add.at(counts, (kind, rows + 1), 1)
    return counts


def _drawn_pitch(axes: Sequence[NDArray[np.int64]]) -> int | None:
    # All changes together find plain tiles. Taken pair by pair they find repeated sprites, whose
    # inner lines would otherwise drown their borders.
    together = _evidence([lines.sum(axis=0, keepdims=True) for lines in axes])
    evidence = (1 - _BY_PAIR) * together + _BY_PAIR * _evidence(axes)
    return _PITCHES[int(evidence.argmax())] if evidence.max() >= _LEAST_EVIDENCE else None


def _evidence(axes: Sequence[NDArray[np.int64]]) -> NDArray[np.float64]:
    """For each pitch, how much better than chance the other lines foretell each line.

    Leaving the line itself out is what keeps a multiple of the true pitch from winning.
    """
    evidence, total = np.zeros(len(_PITCHES)), 0.0
    for lines in axes:
        weights = lines**_TEMPER
        others = weights.sum(axis=1, keepdims=True) - weights
        numbers = np.arange(lines.shape[1])
        for place, pitch in enumerate(_PITCHES):
            phases = numbers % pitch
            in_step = (weights @ np.eye(pitch)[phases])[:, phases] - weights
            odds = np.divide(pitch * in_step, others, np.ones_like(others), where=others > 1e-6)
            evidence[place] += (weights * np.log(_STRAY + (1 - _STRAY) * odds)).sum()
        total += weights.sum()
    return evidence / (total or 1)


def _usual_stride(steps: Iterable[Step], known: Mask) -> int | None:
    """The distance that arrows have most often carried a colour, along one axis."""
    moves = [step for step in steps if step.action in ARROWS and not step.outcome]
    strides = sum((stride(step, known) for step in moves[-_MOVES_READ:]), Counter[int]())
    return max(strides, key=strides.__getitem__, default=None)


def _phases(changes: NDArray[np.int64], pitch: int) -> list[int]:
    """The offsets along one axis at which most changes, or nearly, and a whole tile still fits."""
    mass = np.bincount(np.arange(len(changes)) % pitch, changes)[: max(len(changes) - pitch, 0) + 1]
    strongest = np.argsort(-mass, kind="stable")[:4]
    return [int(phase) for phase in strongest if mass[phase] >= 0.6 * mass.max()]


def _clutter(grid: Grid, lattice: Lattice) -> int:
    """How many kinds of tile the lattice makes. One that cuts through things makes more."""
    return len({tile.tobytes() for row in _cut(grid, lattice) for tile in row})
