"""What changed between two boards, in words."""

import numpy as np
from numpy.typing import ArrayLike

from blindplay.core.palette import LETTERS
from blindplay.core.steps import Grid
from blindplay.perception.bitboard import BitBoard, union
from blindplay.perception.changes import Diff
from blindplay.perception.grids import UNKNOWN, Box, Point, as_pair
from blindplay.perception.matching import Matching
from blindplay.perception.motions import find_motions
from blindplay.perception.reading import changes_of
from blindplay.perception.scroll import find_scroll, overlap


def diff(
    before: ArrayLike, after: ArrayLike, *, ignore: ArrayLike | None = None, symbols: str = LETTERS
) -> Diff:
    """What moved, turned, appeared, vanished or changed colour, and whether the view scrolled.

    Sizes are rows x cols and positions are top left cells. Cells under `ignore`, and cells that
    are unknown in either grid, are left out.
    """
    old, new = as_pair(before, after, ignore)
    rows, cols = np.divmod(np.flatnonzero(old != new), old.shape[1])
    if not len(rows):
        return Diff((), 0, None, None, symbols)
    box = Box(int(rows[0]), int(cols.min()), int(rows[-1]), int(cols.max()))
    if scrolled := find_scroll(old, new):
        old, new = in_new_view(old, new, scrolled)
    changes = changes_of(find_motions(Matching(BitBoard(old), BitBoard(new))))
    return Diff(tuple(changes), len(rows), box, scrolled, symbols)


def in_new_view(old: Grid, new: Grid, offset: Point) -> tuple[Grid, Grid]:
    """The pair with the scroll taken out, and without what it brought into view."""
    source, target = overlap(old.shape, offset)
    carried = np.full_like(old, UNKNOWN)
    carried[target] = old[source]
    # What is fixed on the screen (a panel, the player) would seem to move against the scroll.
    before, after = BitBoard(old), BitBoard(new)
    touched = union(list(before.pieces(before.differences(after))))
    fixed = ~before.mask(touched)
    fixed[target] |= fixed[source].copy()
    return as_pair(carried, new, fixed)
