"""Finding moves by things that do not look the same at both ends."""

from collections import Counter

from blindplay.perception.bitboard import Cells, joined, shifted, union, without
from blindplay.perception.matching import SPECK, Matching, Motion
from blindplay.perception.sprites import STRIDES

WIDE = 16  # cells across


def find_wide_moves(found: Matching) -> None:
    """A wide thing is cut into other parts by all that it crosses, so it is fitted by cells."""
    old, new = (Counter(p.kind for p in found.things(side)) for side in (found.old, found.new))
    for colour in sorted({c for c, _ in old - new} & {c for c, _ in new - old}):
        was, now = (
            union([p for p in side if p.colour == colour]) for side in (found.old, found.new)
        )
        lost, gained = was & found.changed, now & found.changed
        if (
            not lost
            or not gained
            or any(p.colour == colour and p.cells in found.swapped for p in found.old)
        ):
            continue
        box = found.before.box(was)
        if max(box.height, box.width) < WIDE:
            continue
        fits = []
        for offset in STRIDES:
            source = was & shifted(now, -found.before.bits(offset))
            target = found.before.carried(source, offset)
            misses = without(lost, source) | without(gained, target)
            misses |= without(source ^ target, found.changed)
            fits.append((misses.bit_count(), source, offset))
        count, source, offset = min(fits)
        if count * 4 > (lost | gained).bit_count():
            continue
        for area in found.before.clusters(found.before.around(source)):
            box = found.before.box(part := area & source)
            if max(box.height, box.width) >= WIDE:
                found.settle(Motion(part, found.before.carried(part, offset), offset, not count))


def find_rough_moves(found: Matching) -> None:
    """A colour that moved as a whole, though it joined its like or a few cells are hidden."""
    active = found.unexplained
    old, new = (
        [p for p in found.things(pieces) if p.cells & active and p.cells not in found.swapped]
        for pieces in (found.old, found.new)
    )
    for colour in sorted({p.colour for p in old} & {p.colour for p in new}):
        source = union([piece for piece in old if piece.colour == colour])
        target = union([piece for piece in new if piece.colour == colour])
        motion = _best_fit(found, source, target)
        if motion and not _is_passed_over(found, motion):
            found.settle(motion)


def _is_passed_over(found: Matching, motion: Motion) -> bool:
    """Whether all that it lost or gained lies where something else came or went."""
    others = [other for other in found.motions if other.offset != motion.offset]
    swept = joined(found.before.frame(m.source) | found.before.frame(m.target) for m in others)
    return not all(
        without(cells & found.changed, swept) for cells in (motion.source, motion.target)
    )


def _best_fit(found: Matching, source: Cells, target: Cells) -> Motion | None:
    lost, gained = source & found.changed, target & found.changed
    enough = max(2 * SPECK, min(source.bit_count(), target.bit_count()) * 3 / 4)
    if min(source.bit_count(), target.bit_count()) < enough:
        return None
    was, now = found.before.box(source), found.after.box(target)
    fits = []
    for rows in {0, now.top - was.top, now.bottom - was.bottom}:
        for cols in {0, now.left - was.left, now.right - was.right}:
            bits = rows * found.before.stride + cols
            start = source & shifted(target, -bits)
            end = shifted(start, bits)
            if start.bit_count() >= enough:
                # Where the move alone would change other cells than those that did change.
                misses = (without(start, end) ^ lost) | (without(end, start) ^ gained)
                fits.append((misses.bit_count(), (rows, cols), start, end))
    if not fits:
        return None
    count, offset, start, end = min(fits)
    if count * 2 >= min(lost.bit_count(), gained.bit_count()):
        return None
    if count and all(offset) and not found.before.around(start) & end:
        return None  # a rough likeness, far off and in no line with it, is chance
    return Motion(start | lost, end | gained, offset, exact=not count)


def find_carried(found: Matching) -> None:
    """Parts within a mover's box that went with it, though they joined their own colour."""
    for motion in [motion for motion in found.motions if motion.offset and motion.exact]:
        frame, bits = found.before.frame(motion.source), found.before.bits(motion.offset)
        for colour in sorted({p.colour for p in found.things(found.old + found.new)}):
            was = found.before.planes.get(colour, 0) & frame
            now = shifted(found.after.planes.get(colour, 0), -bits) & frame
            source = without(was & now, found.left)
            told = source | shifted(source, bits)
            if source.bit_count() * 3 >= frame.bit_count() and told & found.unexplained:
                found.settle(Motion(source, shifted(source, bits), motion.offset))


def find_pushed(found: Matching) -> None:
    """A thing that a mover of its size drove ahead, and that looks different where it lands."""
    old, new = (
        union([piece for piece in found.things(pieces) if not found.lasts(piece)])
        for pieces in (found.old, found.new)
    )
    for motion in [motion for motion in found.motions if motion.offset]:
        frame = found.after.frame(motion.target)
        ahead = found.after.carried(frame, motion.offset)
        source, target = without(frame & old, found.left), without(ahead & new, found.entered)
        if (
            frame.bit_count() > SPECK
            and 2 * min(source.bit_count(), (target & found.changed).bit_count())
            > frame.bit_count()
            and (found.before.frame(source), found.after.frame(target)) == (frame, ahead)
            and set(found.before.colours(source)) & set(found.after.colours(target))
        ):
            found.settle(Motion(source, target, motion.offset, exact=False, known=True))
