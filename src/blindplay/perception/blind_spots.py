"""Which changes a function of the board fails to show."""

from collections.abc import Callable

import numpy as np

from blindplay.core.steps import Grid, Mask
from blindplay.perception.grids import Box
from blindplay.perception.grouping import boxes_of
from blindplay.perception.sketch import bounds

MOST_TRIED = 12  # separate changes; of more, as after a scroll, only their sum is tried


def blind_spots(
    view: Callable[[Grid], object], before: Grid, after: Grid, ignore: Mask
) -> list[Box]:
    """Where cells changed and made no difference to `view`, whether done first or undone last.

    Both are tried since a view of a thing's place may rightly ignore a second copy of it.
    """
    from scipy import ndimage

    changed = (before != after) > ignore
    if not (everything := bounds(changed)):
        return []
    old, new = view(before), view(after)
    labels, count = ndimage.label(changed, np.ones((3, 3)))
    if count == 1 or count > MOST_TRIED:
        return [everything] if old == new else []
    missed = []
    for label, box in enumerate(boxes_of(labels), 1):
        part = labels == label
        if (
            view(np.where(part, before, after)) == new
            and view(np.where(part, after, before)) == old
        ):
            missed.append(box)
    return missed
