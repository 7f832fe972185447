"""Finding the things that moved between two boards."""

from collections import Counter, defaultdict

from blindplay.perception.bitboard import Cells, Kind, Piece, shifted, union, without
from blindplay.perception.grids import heading
from blindplay.perception.matching import COMMON, SPECK, Matching, Motion
from blindplay.perception.rough_moves import (
    find_carried,
    find_pushed,
    find_rough_moves,
    find_wide_moves,
)
from blindplay.perception.sprites import Known, glimpse, journeys, pair, swerve
from blindplay.perception.turns import find_turns

TWIN = 0.75  # the share of a thing's cells that its twin has too
GRAIN = 16  # more lone cells of a colour than this are a texture


def find_motions(found: Matching, known: Known | None = None) -> Matching:
    """Fill `found.motions` in passes, from the surest to the barest.

    The sprites that are `known` to move are sought first.
    """
    if found.redrawn:
        return found
    _find_known(found, known or {})
    exact = (find_turns, find_wide_moves, _find_moves, find_turns)
    for find in (*exact, find_carried, find_rough_moves, find_pushed):
        if found.unexplained:
            find(found)
    return found


def without_doubtful(found: Matching) -> Matching:
    """The matching of a click, less the moves that may as well be something else.

    No arrow says which way things went, and a click may act at any distance.
    """
    kept = [motion for motion in found.motions if not _is_doubtful(found, motion)]
    if len(kept) == len(found.motions):
        return found
    sure = Matching(found.before, found.after, found.arrow)
    for motion in kept:
        sure.settle(motion)
    return sure


def _is_doubtful(found: Matching, motion: Motion) -> bool:
    if not motion.offset:
        return False
    before, after = found.before, found.after
    colour = before.colours(motion.source)[0]
    own = before.planes[colour] & motion.source
    # One of its like came or went as well, so which of them moved is a guess.
    for board, pieces in (before, found.old), (after, found.new):
        for piece in pieces:
            rest = piece.cells & found.unexplained & board.planes.get(colour, 0)
            if rest == piece.cells and 1 / 2 < piece.size / own.bit_count() < 2:
                return True
    # It changed places with its twin in another colour: a highlight passed between them.
    there = before.carried(own, motion.offset)
    twin = after.colours(own)[0]
    size, under = own.bit_count(), before.planes.get(twin, 0)
    if twin == colour or (under & there).bit_count() < TWIN * size:
        return False
    return (before.sides(there) & without(under, there)).bit_count() < (1 - TWIN) * size


def _find_known(found: Matching, known: Known) -> None:
    # A lone sprite goes first, as its move says how to read a row of like ones that it pushed.
    for sprite in sorted(known, key=lambda s: (s.copies(found.before) > 1, -s.size)):
        if not found.unexplained:
            return
        taken = [motion.offset for motion in found.motions if motion.offset]
        moves = journeys(sprite, found.before, found.after, found.changed, taken)
        for start, end in moves:
            offset = found.before.offset(start, end)
            _offer(
                found,
                Motion(sprite.cells << start, sprite.cells << end, offset, known=sprite.size > 2),
            )
        if moves:
            continue
        if turned := swerve(sprite, known[sprite], found.before, found.after):
            source, target, offset, degrees = turned
            _offer(found, Motion(source, target, offset, degrees=degrees, known=True))
        elif rough := glimpse(sprite, known[sprite], found.before, found.after):
            _offer(found, Motion(*rough, exact=False, known=True))


def _offer(found: Matching, motion: Motion) -> None:
    size = motion.source.bit_count()
    own = [p for p in found.old if p.cells & motion.source and p.size * 2 > size]
    if motion.source & found.left or motion.target & found.entered or any(map(found.is_lamp, own)):
        return
    # Where it touched its own colour, the rest of that piece is something else.
    old, new = found.things(found.old), found.things(found.new)
    found.settle(motion)
    for board, pieces, before, cells in [
        (found.before, found.old, old, motion.source),
        (found.after, found.new, new, motion.target),
    ]:
        rest = without(union([piece for piece in before if piece.cells & cells]), cells)
        pieces += board.pieces(rest & found.changed, within=rest)


def _find_moves(found: Matching) -> None:
    """Pieces found again elsewhere, each with whatever touches it and went the same way."""
    arrivals: dict[Kind, list[Piece]] = defaultdict(list)
    for piece in found.things(found.new):
        arrivals[piece.kind].append(piece)
    balance = Counter(piece.kind for piece in found.old)
    balance.subtract(piece.kind for piece in found.new)
    unbalanced = {colour for (colour, _), surplus in balance.items() if surplus}
    leads = [piece for piece in found.old if piece.kind in arrivals]
    # The rarest go first: what they pass over then no longer looks like a move of its own.
    # Of like pieces, one that left a gap has moved, rather than one that changed colour.
    leads.sort(key=lambda piece: piece.cells in found.swapped)
    leads.sort(key=lambda piece: (found.before.count(piece.colour) // piece.size, -piece.size))
    leads.sort(key=lambda piece: _is_unlikely(found, piece, arrivals[piece.kind]))
    for piece in leads:
        ends = [end for end in arrivals[piece.kind] if not end.cells & found.entered]
        if piece.cells & found.left or not ends:
            continue
        taken = {motion.offset for motion in found.motions}  # things tend to move together
        offsets = {found.before.offset(piece.start, end.start): end for end in ends}
        offset = min(offsets, key=lambda o: (o not in taken, abs(o[0]) + abs(o[1])))
        if len(ends) > 1 and offset not in taken:
            alike = [p.start for p in found.old if p.kind == piece.kind]
            if pairs := dict(pair(found.before, alike, [end.start for end in ends], ())):
                offset = found.before.offset(piece.start, pairs[piece.start])
        if offset not in taken and _is_guess(found, piece, len(ends), piece.colour in unbalanced):
            continue
        if not _is_scenery(found, piece, offsets[offset]):
            bits = offsets[offset].start - piece.start
            source = _with_companions(found, piece.cells, bits)
            found.settle(Motion(source, shifted(source, bits), offset))


def _is_unlikely(found: Matching, piece: Piece, ends: list[Piece]) -> tuple[bool, bool]:
    """Two things that seem to change places may be one that went from an outline to its like.

    The one that went is the one that follows the arrow, or else the one that is not hollow.
    """
    board = found.before
    followed = any(heading(board.offset(piece.start, end.start)) == found.arrow for end in ends)
    box = board.box(piece.cells)
    middle = board.grid[(box.top + box.bottom) // 2, (box.left + box.right) // 2]
    return not followed, bool(middle == max(board.planes, key=board.count))


def _is_guess(found: Matching, piece: Piece, ends: int, unbalanced: bool) -> bool:
    """Whether its like could be a chance one: it is a speck, or part of something redrawn."""
    if piece.size == 1 and found.before.count(piece.colour) > GRAIN and ends > 1:
        return True
    if piece.size <= SPECK and unbalanced:
        return found.before.count(piece.colour) >= COMMON * piece.size
    if piece.size <= SPECK and ends == 1:
        return False
    near, arrived = found.before.around(piece.cells), {p.kind for p in found.new}
    for motion in found.motions:  # a tip of something that went another way
        if near & motion.source and motion.source.bit_count() > 6 * piece.size:
            return True
    return any(
        body.cells & near and body.size > 4 * piece.size and not found.lasts(body)
        for body in found.things(found.old)
        if body.kind not in arrived
    )


def _is_scenery(found: Matching, piece: Piece, end: Piece) -> bool:
    """Whether it is one of many lamps or floor tiles, and so only seems to move."""
    if piece.cells in found.swapped:
        return found.is_lamp(piece)
    if found.hidden_and_bared(piece.cells, end.cells):
        return True
    plenty = found.before.count(piece.colour)
    over, under = found.after.colours(piece.cells)[0], found.before.colours(end.cells)[0]
    hidden = piece.cells & found.entered or found.after.count(over) < plenty
    bared = end.cells & found.left or found.before.count(under) < plenty
    return bool(hidden and bared) and found.before.copies(piece) >= COMMON


def _with_companions(found: Matching, cells: Cells, bits: int) -> Cells:
    """The cells, with the pieces joined to them that were shifted as far."""
    old, new = found.things(found.old), found.things(found.new)
    arrived = {(piece.kind, piece.start - bits) for piece in new}
    along = union([piece for piece in old if (piece.kind, piece.start) in arrived])
    cells = found.before.cluster(cells, along)
    # A part that lands on its like, as in a row of dots, has changed on one board alone.
    marks = [p.cells for p in old if not p.cells & cells and found.after.holds(p, bits)]
    marks += [shifted(p.cells, -bits) for p in new if found.before.holds(p, -bits)]
    marks = [mark for mark in marks if not mark & (cells | found.left)]
    frame = found.before.rectangle(found.before.box(cells)) if marks else 0
    return cells | sum({mark for mark in marks if mark & frame == mark})
