"""Explaining the cells that changed between two boards as things that moved, came and went."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from blindplay.core.steps import Grid
from blindplay.perception.bitboard import BitBoard, Cells, Kind, Piece, shifted, union, without
from blindplay.perception.changes import Change, Verb
from blindplay.perception.grids import Point

MAX_PIECES = 200  # with more, the board was redrawn, and pairing its pieces would be guesswork
COMMON = 4  # this many copies of a piece make it scenery
MAX_SWAPS = 6  # more pieces than this that change colour in place are not taken to be moving


class Matching:
    """Accounts for the changed cells in passes, from the surest explanation to the barest."""

    def __init__(self, before: BitBoard, after: BitBoard) -> None:
        self.before, self.after = before, after
        self.changed = sum(without(p, after.planes.get(c, 0)) for c, p in before.planes.items())
        # The pieces that are not yet accounted for, on each board.
        self.old = list(islice(before.pieces(self.changed), MAX_PIECES + 1))
        self.new = list(islice(after.pieces(self.changed), MAX_PIECES + 1))
        self.left: Cells = 0  # where the things that moved were
        self.entered: Cells = 0  # and where they are

    def changes(self) -> list[Change]:
        if not self.changed:
            return []
        if max(len(self.old), len(self.new)) > MAX_PIECES:
            return [self._in_place("changed", self.changed)]
        moves = [*self._turns(), *self._moves(), *self._turns(), *self._rough_moves()]
        rest = sorted([*self._beneath(), *self._remainder()], key=lambda change: -change.size)
        return sorted(moves, key=lambda change: -change.size) + rest

    @property
    def _unexplained(self) -> Cells:
        return without(self.changed, self.left | self.entered)

    def _turns(self) -> Iterator[Change]:
        """Sprites, of any colours, that rotated or were mirrored."""
        targets = defaultdict(list)
        for target in self._sprites(self.after, self.new):
            targets[target.bit_count(), frozenset(self.after.colours(target))].append(target)
        for source in self._sprites(self.before, self.old) if targets else ():
            alike = targets[source.bit_count(), frozenset(self.before.colours(source))]
            if len(alike) != 1 or self._is_copy(source, alike[0]):
                continue
            if turn := _turn(self.before.pattern(source), self.after.pattern(alike[0])):
                yield replace(self._carry(source, alike.pop()), kind=turn[0], degrees=turn[1])

    def _sprites(self, board: BitBoard, pieces: list[Piece]) -> Iterator[Cells]:
        """Touching pieces of which a good part changed, as one; the floor hardly does."""
        active = self._unexplained
        return board.clusters(
            union([p for p in pieces if (p.cells & active).bit_count() * 3 >= p.size])
        )

    def _is_copy(self, source: Cells, target: Cells) -> bool:
        bits = target.bit_length() - source.bit_length()
        return all(
            shifted(plane & source, bits) == self.after.planes.get(colour, 0) & target
            for colour, plane in self.before.planes.items()
            if plane & source
        )

    def _moves(self) -> Iterator[Change]:
        """Pieces found again elsewhere, each with whatever touches it and went the same way."""
        arrivals: dict[Kind, list[Piece]] = defaultdict(list)
        for piece in self.new:
            arrivals[piece.kind].append(piece)
        swapped = {p.cells for p in self.old} & {p.cells for p in self.new}
        taken: set[int] = set()  # shifts so far: things tend to move together
        leads = [piece for piece in self.old if piece.kind in arrivals]
        for piece in sorted(leads, key=lambda piece: (self._copies(piece), -piece.size)):
            common = self._copies(piece) >= COMMON
            ends = [end for end in arrivals[piece.kind] if not end.cells & self.entered]
            if common:  # a floor tile that was stepped on, or a light that was switched
                ends = [end for end in ends if not end.cells & self.left]
            if piece.cells in swapped and (common or len(swapped) > MAX_SWAPS):
                continue
            if piece.cells & self.left or not ends:
                continue
            end = min(ends, key=lambda e: (e.start - piece.start not in taken, self._gap(piece, e)))
            taken.add(bits := end.start - piece.start)
            source = self._companions(piece.cells, bits)
            yield self._carry(source, shifted(source, bits))

    def _copies(self, piece: Piece) -> int:
        """At most how many such pieces the board held."""
        return self.before.planes[piece.colour].bit_count() // piece.size

    def _gap(self, old: Piece, new: Piece) -> int:
        (row, col), (new_row, new_col) = self.before.point(old.start), self.after.point(new.start)
        return abs(new_row - row) + abs(new_col - col)

    def _companions(self, cells: Cells, bits: int) -> Cells:
        arrived = {(piece.kind, piece.start - bits) for piece in self.new}
        along = union([piece for piece in self.old if (piece.kind, piece.start) in arrived])
        if along == cells and len(self.old) <= 2:
            return cells
        # Parts that land on their like, as a row of dots does, seem not to have moved at all.
        inside = without(self.before.rectangle(self.before.box(cells)), union(self.old) | self.left)
        for colour, plane in self.before.planes.items() if inside else ():
            along |= inside & plane & shifted(self.after.planes.get(colour, 0), -bits)
        return next(part for part in self.before.clusters(along) if part & cells)

    def _rough_moves(self) -> Iterator[Change]:
        """A colour that moved as a whole, but for a few cells that something hides."""
        for colour in {piece.colour for piece in self.old} if self._unexplained else ():
            active = self._unexplained
            source = union([p for p in self.old if p.colour == colour and p.cells & active])
            target = union([p for p in self.new if p.colour == colour and p.cells & active])
            size = source.bit_count()
            if size < 8 or abs(size - target.bit_count()) * 4 > size:
                continue
            differing = (source ^ target).bit_count()
            if differing * 4 < size:
                continue
            was, now = self.before.box(source), self.after.box(target)
            offsets = [
                (rows, cols)
                for rows in (now.top - was.top, now.bottom - was.bottom)
                for cols in (now.left - was.left, now.right - was.right)
            ]
            misses, offset = min((self._misses(source, target, each), each) for each in offsets)
            if misses * 4 <= min(size, differing) and offset == offsets[0]:
                yield replace(self._carry(source, target), exact=misses == 0)

    def _misses(self, source: Cells, target: Cells, offset: Point) -> int:
        return (shifted(source, offset[0] * self.before.stride + offset[1]) ^ target).bit_count()

    def _carry(self, source: Cells, target: Cells) -> Change:
        """Settle that `source` became `target`."""
        self.left |= source
        self.entered |= target
        self.old = [piece for piece in self.old if not piece.cells & source]
        self.new = [piece for piece in self.new if not piece.cells & target]
        colours = self.before.colours(source)
        box, to = self.before.box(source), self.after.box(target)
        return Change("moved", box, source.bit_count(), colours, colours, to)

    def _beneath(self) -> Iterator[Change]:
        """Whole pieces that a move hid or laid bare, but for floor that is alike at both ends."""
        hidden = [p for p in self.old if not without(p.cells, self.entered & self.changed)]
        bared = [p for p in self.new if not without(p.cells, self.left & self.changed)]
        floor = Counter(p.kind for p in hidden) & Counter(p.kind for p in bared)
        sides: list[tuple[Verb, list[Piece]]] = [("covered", hidden), ("uncovered", bared)]
        for verb, pieces in sides:
            cells = union([piece for piece in pieces if piece.kind not in floor])
            yield from (self._in_place(verb, part) for part in self.before.clusters(cells))

    def _remainder(self) -> Iterator[Change]:
        """What is left, patch by patch. It is a thing only where whole pieces came or went."""
        gone = [piece for piece in self.old if not without(piece.cells, self.changed)]
        come = [piece for piece in self.new if not without(piece.cells, self.changed)]
        repainted = sum({piece.cells for piece in gone} & {piece.cells for piece in come})
        wholes: list[tuple[Verb, Cells]] = [("vanished", union(gone)), ("appeared", union(come))]
        for patch in self.before.clusters(self._unexplained):
            verbs = [verb for verb, cells in wholes if not without(patch, cells)]
            if not without(patch, repainted):
                yield self._in_place("recoloured", patch)
            else:
                yield self._in_place(verbs[0] if len(verbs) == 1 else "changed", patch)

    def _in_place(self, verb: Verb, cells: Cells) -> Change:
        old, new = self.before.colours(cells), self.after.colours(cells)
        return Change(verb, self.before.box(cells), cells.bit_count(), old, new)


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
