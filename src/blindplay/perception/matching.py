"""Explaining the cells that changed between two boards as things that moved, came and went."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from blindplay.core.steps import Grid
from blindplay.perception.bitboard import BitBoard, Cells, Kind, Piece, shifted, union, without
from blindplay.perception.changes import Change, Verb
from blindplay.perception.grids import TERRAIN_CELLS, UNKNOWN, Point

MAX_PIECES = 200  # with more, the board was redrawn, and pairing its pieces would be guesswork
COMMON = 4  # this many copies of a piece may be scenery
MAX_SWAPS = 6  # more pieces than this that change colour in place are not taken to be moving
SPECK = 4  # cells in a piece so small that its like turns up by chance
SPELLED = 49  # cells in the largest changed pattern that is given in full


class Motion(NamedTuple):
    source: Cells
    target: Cells
    offset: Point | None = None  # None for a turn
    exact: bool = True
    verb: Verb = "moved"
    degrees: int = 0


class Matching:
    """Accounts for the changed cells in passes, from the surest explanation to the barest."""

    def __init__(self, before: BitBoard, after: BitBoard) -> None:
        self.before, self.after = before, after
        self.changed = before.differences(after)
        # The pieces that are not yet accounted for, on each board.
        self.old = list(islice(before.pieces(self.changed), MAX_PIECES + 1))
        self.new = list(islice(after.pieces(self.changed), MAX_PIECES + 1))
        # Pieces that have the same cells on both boards, and so only another colour.
        self.swapped = {p.cells for p in self.old} & {p.cells for p in self.new}
        # The colours of floors and walls. Their small pieces are pockets and holes, not things.
        arrived = {piece.kind for piece in self.new}
        self.terrain = {
            piece.colour
            for piece in self.old
            if piece.size >= TERRAIN_CELLS and piece.kind not in arrived and self._lasts(piece)
        }
        self.motions: list[Motion] = []
        self.left: Cells = 0  # where the things that moved were
        self.entered: Cells = 0  # and where they are

    def changes(self) -> list[Change]:
        """The things that moved, then the rest; each largest first."""
        if max(len(self.old), len(self.new)) > MAX_PIECES:
            return [self._in_place("changed", self.changed)]
        for find in (self._find_turns, self._find_moves, self._find_turns, self._find_rough_moves):
            if self._unexplained:
                find()
        changes = [*map(self._described, self.motions), *self._beneath(), *self._remainder()]
        return sorted(changes, key=lambda change: (change.to is None, -change.size))

    @property
    def _unexplained(self) -> Cells:
        return without(self.changed, self.left | self.entered)

    def _lasts(self, piece: Piece) -> bool:
        """Whether most of a piece stayed as it was, as a floor does."""
        return (piece.cells & self.changed).bit_count() * 3 <= piece.size

    def _things(self, pieces: list[Piece]) -> list[Piece]:
        return [piece for piece in pieces if piece.colour not in self.terrain]

    def _find_turns(self) -> None:
        """Sprites, of any colours, that rotated or were mirrored."""
        targets = defaultdict(list)
        for target in self._sprites(self.after, self.new):
            targets[target.bit_count(), frozenset(self.after.colours(target))].append(target)
        for source in self._sprites(self.before, self.old) if targets else ():
            alike = targets[source.bit_count(), frozenset(self.before.colours(source))]
            if len(alike) != 1 or source.bit_count() < 3 or self._is_copy(source, alike[0]):
                continue
            if turn := _turn(self.before.pattern(source), self.after.pattern(alike[0])):
                self._settle(Motion(source, alike.pop(), verb=turn[0], degrees=turn[1]))

    def _sprites(self, board: BitBoard, pieces: list[Piece]) -> Iterator[Cells]:
        return board.clusters(union([p for p in self._things(pieces) if not self._lasts(p)]))

    def _is_copy(self, source: Cells, target: Cells) -> bool:
        bits = target.bit_length() - source.bit_length()
        return all(
            shifted(part, bits) == self.after.planes[colour] & target
            for colour, plane in self.before.planes.items()
            if (part := plane & source)
        )

    def _find_moves(self) -> None:
        """Pieces found again elsewhere, each with whatever touches it and went the same way."""
        arrivals: dict[Kind, list[Piece]] = defaultdict(list)
        for piece in self._things(self.new):
            arrivals[piece.kind].append(piece)
        balance = Counter(piece.kind for piece in self.old)
        balance.subtract(piece.kind for piece in self.new)
        unbalanced = {colour for (colour, _), surplus in balance.items() if surplus}
        leads = [piece for piece in self.old if piece.kind in arrivals]
        # The rarest go first: what they pass over then no longer looks like a move of its own.
        # Of like pieces, one that left a gap has moved, rather than one that changed colour.
        leads.sort(key=lambda piece: piece.cells in self.swapped)
        leads.sort(key=lambda piece: (self.before.count(piece.colour) // piece.size, -piece.size))
        for piece in leads:
            ends = [end for end in arrivals[piece.kind] if not end.cells & self.entered]
            if piece.cells & self.left or not ends:
                continue
            taken = {motion.offset for motion in self.motions}  # things tend to move together
            offsets = {self.before.offset(piece.start, end.start): end for end in ends}
            offset = min(offsets, key=lambda o: (o not in taken, abs(o[0]) + abs(o[1])))
            if offset not in taken and self._is_guess(piece, len(ends), piece.colour in unbalanced):
                continue
            if not self._is_scenery(piece, offsets[offset]):
                bits = offsets[offset].start - piece.start
                source = self._with_companions(piece.cells, bits)
                self._settle(Motion(source, shifted(source, bits), offset))

    def _is_guess(self, piece: Piece, ends: int, unbalanced: bool) -> bool:
        """Whether its like could be a chance one: it is a speck, or part of something redrawn."""
        if piece.size <= SPECK and unbalanced:
            return self.before.count(piece.colour) >= COMMON * piece.size
        if ends == 1:
            return False
        near, arrived = self.before.around(piece.cells), {p.kind for p in self.new}
        return any(
            body.cells & near and body.size > 4 * piece.size and not self._lasts(body)
            for body in self._things(self.old)
            if body.kind not in arrived
        )

    def _is_scenery(self, piece: Piece, end: Piece) -> bool:
        """Whether it is one of many lamps or floor tiles, and so only seems to move."""
        if piece.cells in self.swapped:
            return len(self.swapped) > MAX_SWAPS or self.before.copies(piece) >= COMMON
        plenty = self.before.count(piece.colour)
        over, under = self.after.colours(piece.cells)[0], self.before.colours(end.cells)[0]
        hidden = piece.cells & self.entered or self.after.count(over) < plenty
        bared = end.cells & self.left or self.before.count(under) < plenty
        return bool(hidden and bared) and self.before.copies(piece) >= COMMON

    def _with_companions(self, cells: Cells, bits: int) -> Cells:
        """The cells, with the pieces joined to them that were shifted as far."""
        old, new = self._things(self.old), self._things(self.new)
        arrived = {(piece.kind, piece.start - bits) for piece in new}
        along = union([piece for piece in old if (piece.kind, piece.start) in arrived])
        cells = self.before.cluster(cells, along)
        # A part that lands on its like, as in a row of dots, has changed on one board alone.
        marks = [p.cells for p in old if not p.cells & cells and self.after.holds(p, bits)]
        marks += [shifted(p.cells, -bits) for p in new if self.before.holds(p, -bits)]
        marks = [mark for mark in marks if not mark & (cells | self.left)]
        frame = self.before.rectangle(self.before.box(cells)) if marks else 0
        return cells | sum({mark for mark in marks if mark & frame == mark})

    def _find_rough_moves(self) -> None:
        """A colour that moved as a whole, though it joined its like or a few cells are hidden."""
        active = self._unexplained
        old, new = (
            [p for p in self._things(pieces) if p.cells & active and p.cells not in self.swapped]
            for pieces in (self.old, self.new)
        )
        for colour in sorted({p.colour for p in old} & {p.colour for p in new}):
            source = union([piece for piece in old if piece.colour == colour])
            target = union([piece for piece in new if piece.colour == colour])
            if motion := self._best_fit(source, target):
                self._settle(motion)

    def _best_fit(self, source: Cells, target: Cells) -> Motion | None:
        lost, gained = source & self.changed, target & self.changed
        enough = max(2 * SPECK, min(source.bit_count(), target.bit_count()) * 3 / 4)
        if min(source.bit_count(), target.bit_count()) < enough:
            return None
        was, now = self.before.box(source), self.after.box(target)
        fits = []
        for rows in {0, now.top - was.top, now.bottom - was.bottom}:
            for cols in {0, now.left - was.left, now.right - was.right}:
                bits = rows * self.before.stride + cols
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
        return Motion(start | lost, end | gained, offset, exact=not count)

    def _settle(self, motion: Motion) -> None:
        source, target = motion.source, motion.target
        self.left |= source
        self.entered |= target
        self.old = [piece for piece in self.old if not piece.cells & source]
        self.new = [piece for piece in self.new if not piece.cells & target]
        near = self.before.around(source)
        for part in [m for m in self.motions if m.offset and m.offset == motion.offset]:
            if part.source & near:
                self.motions.remove(part)
                source, target = source | part.source, target | part.target
                motion = Motion(source, target, motion.offset, motion.exact and part.exact)
        self.motions.append(motion)

    def _described(self, motion: Motion) -> Change:
        box, to = self.before.box(motion.source), self.after.box(motion.target)
        offset = motion.offset or (to.top - box.top, to.left - box.left)
        size, colours = motion.source.bit_count(), self.before.colours(motion.source)
        return Change(
            motion.verb, box, size, colours, colours, to, offset, motion.degrees, motion.exact
        )

    def _whole(self, pieces: list[Piece], within: Cells) -> list[Piece]:
        """The things that lie within a set, and of which no cell is as it was."""
        within &= self.changed
        return [piece for piece in self._things(pieces) if piece.cells & within == piece.cells]

    def _beneath(self) -> Iterator[Change]:
        """Whole pieces that a move hid or laid bare, but for floor tiles."""
        hidden, bared = self._whole(self.old, self.entered), self._whole(self.new, self.left)
        floor = {piece.kind for piece in hidden} & {piece.kind for piece in bared}
        covered = union([piece for piece in hidden if piece.kind not in floor])
        bared = [p for p in bared if p.kind not in floor and self.after.copies(p) < 2 * COMMON]
        yield from (self._in_place("covered", part) for part in self.before.clusters(covered))
        yield from (self._in_place("uncovered", part) for part in self.after.clusters(union(bared)))

    def _remainder(self) -> Iterator[Change]:
        """What is left, patch by patch. It is a thing only where whole pieces came or went."""
        if not (unexplained := self._unexplained):
            return
        gone, come = (union(self._whole(side, self.changed)) for side in (self.old, self.new))
        old_ground, new_ground = (
            union([p for p in side if p.colour in self.terrain or self._lasts(p)])
            for side in (self.old, self.new)
        )
        readings: list[tuple[Verb, Cells]] = [
            ("vanished", gone & new_ground),
            ("appeared", come & old_ground),
            ("recoloured", sum(self.swapped)),
        ]
        rest = 0
        for patch in self.before.clusters(unexplained):
            if verbs := [verb for verb, cells in readings if patch & cells == patch]:
                yield self._in_place(verbs[0], patch)
            else:
                rest |= patch
        # A redrawn sprite keeps some cells by chance: patches a cell apart are told as one.
        for area in self.before.clusters(rest | rest << 1 | rest << self.before.stride):
            if area & rest:
                yield self._in_place("changed", area & rest)

    def _in_place(self, verb: Verb, cells: Cells) -> Change:
        old, new = self.before.colours(cells), self.after.colours(cells)
        box, size = self.before.box(cells), cells.bit_count()
        if verb not in ("changed", "recoloured") or set(old) != set(new):
            return Change(verb, box, size, old, new)
        # The same colours in other places: only the cells themselves can say what it became.
        now = self.after.grid[box.slices]
        readable = now.size <= SPELLED and UNKNOWN not in now
        spelled = tuple(map(tuple, now.tolist())) if readable else ()
        return Change("changed", box, size, old, new, now=spelled)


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
