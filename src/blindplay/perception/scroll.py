"""Telling a scroll of the whole view from things that move in it."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from blindplay.core.steps import Grid, Mask
from blindplay.perception.grids import UNKNOWN, Point, as_pair

CANDIDATES = 4

# A random sign for each corner (a cell, its right and its lower neighbour), so that in a
# correlation equal corners add up and unequal ones cancel.
_SIGNS = np.random.default_rng(0).choice(np.array([-1, 1], np.float32), 16**3)
_SIGNS[0] = 0


def scroll(before: ArrayLike, after: ArrayLike, ignore: ArrayLike | None = None) -> Point | None:
    """How far the view's contents moved, or None if it did not scroll.

    `after[row + d_row, col + d_col]` shows what `before[row, col]` did: the camera went the other
    way. Fixed panels, a player who stays in place and a few other changes are allowed for.
    """
    return find_scroll(*as_pair(before, after, ignore))


def find_scroll(before: Grid, after: Grid) -> Point | None:
    """`scroll` for a pair that `as_pair` has made."""
    changed = before != after
    if min(changed.shape) < 4 or np.count_nonzero(changed) * 64 < changed.size:
        return None
    reach = [_reach(changed, axis) for axis in (0, 1)]
    if max(reach) < 0.5:
        return None
    old, new = _corners(before), _corners(after)
    differs = old != new
    if np.count_nonzero(new[differs]) * 5 < np.count_nonzero(new):
        return None
    # Where the change is confined to a band, almost nothing may stand still: else it is only a
    # few things that moved together.
    lead = 1 if min(reach) >= 0.5 and np.count_nonzero(changed) * 16 >= changed.size else 8
    best, least_unexplained = None, 1.0
    for offset in _likely_offsets(old * differs, new * differs):
        source, target = overlap(new.shape, offset)
        here, carried, stayed = new[target], new[target] == old[source], ~differs[target]
        moving = (here != 0) & carried & ~stayed
        moved = np.count_nonzero(moving)
        fixed = np.count_nonzero(here[stayed & ~carried])
        other = np.count_nonzero((here | old[source])[~carried & ~stayed])
        if moved < 24 or moved < lead * fixed or moved < 2 * other:
            continue
        # A long bar that slides sideways fills the view one way only; a world fills it both ways.
        if all(_reach(moving, axis, trim=0.2) >= 0.2 for axis in (0, 1) if offset[axis]):
            unexplained = (fixed + other) / (moved + fixed + other)
            if unexplained < least_unexplained:
                best, least_unexplained = offset, unexplained
    return best


def overlap(shape: tuple[int, ...], offset: Point) -> tuple[tuple[slice, ...], tuple[slice, ...]]:
    """The cells that stay in view when contents move by `offset`: where they were, and are."""
    axes = list(zip(shape, offset, strict=True))
    return (
        tuple(slice(max(-step, 0), max(size - step, 0)) for size, step in axes),
        tuple(slice(max(step, 0), max(size + step, 0)) for size, step in axes),
    )


def _reach(cells: Mask, axis: int, trim: float = 0) -> float:
    """The share of an axis that some cells spread over, without a share of them at each end."""
    running = cells.sum(1 - axis).cumsum()
    first, last = running.searchsorted([running[-1] * trim + 0.5, running[-1] * (1 - trim)])
    return int(last - first + 1) / len(running)


def _corners(grid: Grid) -> NDArray[np.int16]:
    """Each cell with two neighbours as one number; 0 where they are alike, and so say nothing."""
    cell, right, below = grid[:-1, :-1], grid[:-1, 1:], grid[1:, :-1]
    telling = ((cell != right) | (cell != below)) & ((cell | right | below) != UNKNOWN)
    corners = cell.astype(np.int16) << 8 | right.astype(np.int16) << 4 | below
    return np.where(telling, corners, np.int16(0))


def _likely_offsets(old: NDArray[np.int16], new: NDArray[np.int16]) -> list[Point]:
    """The offsets at which most corners agree, best first."""
    height, width = size = (2 * old.shape[0] + 2, 2 * old.shape[1] + 2)
    spectra = np.fft.rfft2(_SIGNS[np.stack([old, new])], size)
    votes = np.fft.irfft2(spectra[0].conj() * spectra[1], size).ravel()
    offsets = []
    for _ in range(CANDIDATES):
        peak = int(votes.argmax())
        votes[peak] = -np.inf
        row, col = divmod(peak, width)
        offsets.append((row - height * (2 * row > height), col - width * (2 * col > width)))
    return offsets
