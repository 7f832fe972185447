"""Finding the sprites that rotated or were mirrored."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from blindplay.core.steps import Grid
from blindplay.perception.bitboard import BitBoard, Cells, Piece, shifted, union, without
from blindplay.perception.changes import Verb
from blindplay.perception.matching import Matching, Motion


def find_turns(found: Matching, in_place: bool = False) -> None:
    """Sprites, of any colours, that rotated or were mirrored."""
    targets = defaultdict(list)
    for target in _sprites(found, found.after, found.new):
        targets[target.bit_count(), frozenset(found.after.colours(target))].append(target)
    for source in _sprites(found, found.before, found.old) if targets else ():
        alike = targets[source.bit_count(), frozenset(found.before.colours(source))]
        if len(alike) != 1 or source.bit_count() < 3 or _is_copy(found, source, alike[0]):
            continue
        switched = not without(source, sum(found.swapped))
        near = found.before.around(found.before.frame(source))
        if (in_place or switched) and not near & alike[0]:
            continue
        turn = _turn(found.before.pattern(source), found.after.pattern(alike[0]))
        if turn and not _passed_over(found, source, alike[0]):
            was, now = found.before.box(source), found.after.box(alike[0])
            offset = (now.top - was.top, now.left - was.left)
            # A sprite that faces where it goes has moved, first of all.
            went = any(offset) and was.moved(offset) == now and turn[1] and not in_place
            motion = Motion(source, alike.pop(), verb=turn[0], degrees=turn[1])
            found.settle(motion._replace(offset=offset, verb="moved") if went else motion)


def _passed_over(found: Matching, source: Cells, target: Cells) -> bool:
    """Whether it only seems turned, as its bulk slid or something else passed over it."""
    return found.hidden_and_bared(source, target) or any(
        _slid(found, source, target, colour)
        for colour in found.before.colours(source)
        if 3 * (found.before.planes[colour] & source).bit_count() >= source.bit_count()
    )


def _slid(found: Matching, source: Cells, target: Cells, colour: int) -> bool:
    was, now = found.before.planes[colour] & source, found.after.planes[colour] & target
    bits = now.bit_length() - was.bit_length()
    if not bits or shifted(was, bits) != now or was == source:
        return False
    if shifted(found.before.frame(source), bits) == found.after.frame(target):
        return True
    box = found.before.box(was)
    if box.height == box.width > 2 and not was & now:  # from one tile on to its like
        return True
    hidden, bared = without(source, was), without(target, now)
    return hidden & now == hidden and bared & was == bared and source != target


def _sprites(found: Matching, board: BitBoard, pieces: list[Piece]) -> Iterator[Cells]:
    return board.clusters(union([p for p in found.things(pieces) if not found.lasts(p)]))


def _is_copy(found: Matching, source: Cells, target: Cells) -> bool:
    bits = target.bit_length() - source.bit_length()
    return all(
        shifted(part, bits) == found.after.planes[colour] & target
        for colour, plane in found.before.planes.items()
        if (part := plane & source)
    )


def _turn(old: Grid, new: Grid) -> tuple[Verb, int] | None:
    """How one pattern becomes another, if turning or mirroring does it."""
    views: list[tuple[Verb, int, Grid]] = [
        ("rotated", 90, old[::-1].T),
        ("rotated", 270, old.T[::-1]),
        ("rotated", 180, old[::-1, ::-1]),
        ("mirrored", 0, old[::-1]),
        ("mirrored", 0, old[:, ::-1]),
    ]
    return next(((verb, angle) for verb, angle, view in views if np.array_equal(view, new)), None)
