"""Reading a matching as changes: what moved, and then what came, went or was redrawn."""

from collections.abc import Iterator

from blindplay.perception.bitboard import Cells, Piece, union
from blindplay.perception.changes import Change, Verb
from blindplay.perception.grids import UNKNOWN
from blindplay.perception.matching import COMMON, Matching, Motion

SPELLED = 49  # cells in the largest changed pattern that is given in full


def changes_of(found: Matching) -> list[Change]:
    """The things that moved, then the rest; each largest first."""
    if found.redrawn:
        return [_in_place(found, "changed", found.changed)]
    moved = (_described(found, motion) for motion in found.motions)
    changes = [*moved, *beneath(found), *_remainder(found)]
    return sorted(changes, key=lambda change: (change.to is None, -change.size))


def beneath(found: Matching) -> Iterator[Change]:
    """Whole pieces that a move hid or laid bare, but for floor tiles."""
    hidden, bared = _whole(found, found.old, found.entered), _whole(found, found.new, found.left)
    floor = {piece.kind for piece in hidden} & {piece.kind for piece in bared}
    covered = union([piece for piece in hidden if piece.kind not in floor])
    bared = [p for p in bared if p.kind not in floor and found.after.copies(p) < 2 * COMMON]
    yield from (_in_place(found, "covered", part) for part in found.before.clusters(covered))
    yield from (_in_place(found, "uncovered", part) for part in found.after.clusters(union(bared)))


def _described(found: Matching, motion: Motion) -> Change:
    box, to = found.before.box(motion.source), found.after.box(motion.target)
    offset = motion.offset or (to.top - box.top, to.left - box.left)
    size, colours = motion.source.bit_count(), found.before.colours(motion.source)
    return Change(
        motion.verb, box, size, colours, colours, to, offset, motion.degrees, motion.exact
    )


def _whole(found: Matching, pieces: list[Piece], within: Cells) -> list[Piece]:
    """The things that lie within a set, and of which no cell is as it was."""
    within &= found.changed
    return [piece for piece in found.things(pieces) if piece.cells & within == piece.cells]


def _remainder(found: Matching) -> Iterator[Change]:
    """What is left, patch by patch. It is a thing only where whole pieces came or went."""
    if not (unexplained := found.unexplained):
        return
    sides = (found.old, found.new)
    gone, come = (union(_whole(found, side, found.changed)) for side in sides)
    old_ground, new_ground = (
        union([p for p in side if p.colour in found.terrain or found.lasts(p)]) for side in sides
    )
    readings: list[tuple[Verb, Cells]] = [
        ("vanished", gone & new_ground),
        ("appeared", come & old_ground),
        ("recoloured", sum(found.swapped)),
    ]
    rest = 0
    for patch in found.before.clusters(unexplained):
        if verbs := [verb for verb, cells in readings if patch & cells == patch]:
            yield _in_place(found, verbs[0], patch)
        else:
            rest |= patch
    # A redrawn sprite keeps some cells by chance: patches a cell apart are told as one.
    for area in found.before.clusters(rest | rest << 1 | rest << found.before.stride):
        if area & rest:
            yield _in_place(found, "changed", area & rest)


def _in_place(found: Matching, verb: Verb, cells: Cells) -> Change:
    old, new = found.before.colours(cells), found.after.colours(cells)
    box, size = found.before.box(cells), cells.bit_count()
    if verb not in ("changed", "recoloured") or set(old) != set(new):
        return Change(verb, box, size, old, new)
    # The same colours in other places: only the cells themselves can say what it became.
    now = found.after.grid[box.slices]
    readable = now.size <= SPELLED and UNKNOWN not in now
    spelled = tuple(map(tuple, now.tolist())) if readable else ()
    return Change("changed", box, size, old, new, now=spelled)
