"""Guessing the lattice of tiles that a board is drawn on."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blindplay.core.steps import Grid, Mask

_PITCHES = range(2, 17)
_STRAY = 0.25  # the share of lines expected off the lattice: panels, counters, sprites
_LEAST_EVIDENCE = 0.06  # in nats for each line; below it the board has no lattice


class Lattice(NamedTuple):
    pitch: tuple[int, int]  # a tile's height and width, in cells
    offset: tuple[int, int]  # the top left cell of tile (0, 0)


def guess_lattice(
    grid: Grid, ignore: Mask | None = None, pitch: tuple[int, int] | None = None
) -> Lattice:
    """The square lattice that best explains where colours change, or the offset for a pitch.

    A board with no lattice gets a pitch of 1.
    """
    known = grid >= 0 if ignore is None else (grid >= 0) & ~ignore
    lines = _line_weights(grid, known), _line_weights(grid.T, known.T)
    if pitch is None:
        total = sum(weights.sum() for weights in lines) or 1.0
        evidence = {p: sum(_evidence(weights, p) for weights in lines) / total for p in _PITCHES}
        best = max(_PITCHES, key=evidence.__getitem__)
        pitch = (best, best) if evidence[best] >= _LEAST_EVIDENCE else (1, 1)
    rows, cols = (_phases(weights, p) for weights, p in zip(lines, pitch, strict=True))
    offsets = [(row, col) for row in rows for col in cols]
    return min((Lattice(pitch, offset) for offset in offsets), key=lambda at: _clutter(grid, at))


def cut(grid: NDArray[np.int8], lattice: Lattice) -> Grid:
    """The whole tiles of a board, as an array of shape (rows, cols, height, width)."""
    (height, width), (top, left) = lattice
    rows, cols = (grid.shape[0] - top) // height, (grid.shape[1] - left) // width
    covered = grid[top : top + rows * height, left : left + cols * width]
    return covered.reshape(rows, height, cols, width).swapaxes(1, 2)


def _line_weights(grid: Grid, known: Mask) -> NDArray[np.float64]:
    """For the line above each row, how much changes across it. The root tempers long borders."""
    changes = (grid[1:] != grid[:-1]) & known[1:] & known[:-1]
    return np.sqrt(np.concatenate([[0], changes.sum(axis=1)]))


def _evidence(weights: NDArray[np.float64], pitch: int) -> float:
    """How much better than chance each line is foretold by the others, a pitch apart.

    Leaving the line itself out is what keeps a multiple of the true pitch from winning.
    """
    phases = np.arange(len(weights)) % pitch
    alike = np.bincount(phases, weights)[phases] - weights
    others = np.maximum(weights.sum() - weights, 1e-9)
    return float(weights @ np.log(_STRAY + (1 - _STRAY) * pitch * alike / others))


def _phases(weights: NDArray[np.float64], pitch: int) -> list[int]:
    """The offsets along one axis at which nearly the most changes."""
    mass = np.bincount(np.arange(len(weights)) % pitch, weights**2, minlength=pitch)
    strongest = np.argsort(-mass, kind="stable")[:4]
    return [int(phase) for phase in strongest if mass[phase] >= 0.6 * mass.max()]


def _clutter(grid: Grid, lattice: Lattice) -> int:
    """How many kinds of tile the lattice makes. One that cuts through things makes more."""
    return len({tile.tobytes() for row in cut(grid, lattice) for tile in row})
