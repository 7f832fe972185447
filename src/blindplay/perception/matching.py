"""The cells that changed between two boards, and which of them a motion has explained."""

from itertools import islice
from typing import NamedTuple

from blindplay.perception.bitboard import BitBoard, Cells, Piece, without
from blindplay.perception.changes import Verb
from blindplay.perception.grids import TERRAIN_CELLS, Point

MAX_PIECES = 200  # with more, the board was redrawn, and pairing its pieces would be guesswork
COMMON = 4  # this many copies of a piece may be scenery
MAX_SWAPS = 6  # more pieces than this that change colour in place are not taken to be moving
SPECK = 4  # cells in a piece so small that its like turns up by chance
MARKER_SPAN = 12  # cells across


class Motion(NamedTuple):
    source: Cells
    target: Cells
    offset: Point | None = None  # None for a turn
    exact: bool = True
    verb: Verb = "moved"
    degrees: int = 0
    known: bool = False  # as a sprite that has moved before


class Matching:
    """What the passes of `find_motions` share."""

    def __init__(self, before: BitBoard, after: BitBoard, arrow: Point | None = None) -> None:
        self.arrow = arrow  # where the action points: (0, 0) if nowhere, None if it is not known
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
            if piece.size >= TERRAIN_CELLS and piece.kind not in arrived and self.lasts(piece)
        }
        self.motions: list[Motion] = []
        self.left: Cells = 0  # where the things that moved were
        self.entered: Cells = 0  # and where they are

    @property
    def redrawn(self) -> bool:
        return max(len(self.old), len(self.new)) > MAX_PIECES

    @property
    def unexplained(self) -> Cells:
        return without(self.changed, self.left | self.entered)

    def lasts(self, piece: Piece) -> bool:
        """Whether most of a piece stayed as it was, as a floor does."""
        return (piece.cells & self.changed).bit_count() * 3 <= piece.size

    def things(self, pieces: list[Piece]) -> list[Piece]:
        return [piece for piece in pieces if piece.colour not in self.terrain]

    def is_lamp(self, piece: Piece) -> bool:
        """Whether it only switched colour where it stands, though its like came on elsewhere."""
        if piece.cells not in self.swapped:
            return False
        if self.arrow != (0, 0):  # a click switches things more often than it moves them
            return len(self.swapped) > MAX_SWAPS or self.before.copies(piece) >= COMMON
        return len(self.swapped) > 1

    def hidden_and_bared(self, source: Cells, target: Cells) -> bool:
        """Whether movers covered the one and came off the other, and went another way."""
        bits = target.bit_length() - source.bit_length()
        others = [m for m in self.motions if m.offset and self.before.bits(m.offset) != bits]
        return any(source & self.after.frame(m.target) for m in others) and any(
            target & self.before.frame(m.source) for m in others
        )

    def settle(self, motion: Motion) -> None:
        source, target = motion.source, motion.target
        self.left |= source
        self.entered |= target
        self.old = [piece for piece in self.old if not piece.cells & source]
        self.new = [piece for piece in self.new if not piece.cells & target]
        for part in [m for m in self.motions if m.offset and m.offset == motion.offset]:
            if self._are_one(motion, part):
                self.motions.remove(part)
                source, target = source | part.source, target | part.target
                exact, known = motion.exact and part.exact, motion.known or part.known
                motion = Motion(source, target, motion.offset, exact, known=known)
        self.motions.append(motion)

    def _are_one(self, motion: Motion, other: Motion) -> bool:
        """Whether two parts that went the same way are of one thing."""
        board, first, second = self.before, motion.source, other.source
        if board.frame(first) & board.frame(second):
            return True
        if motion.known or other.known:  # what goes beside a known sprite is another thing
            return False
        if first.bit_count() < SPECK and board.colours(first) == board.colours(second):
            span = board.box(first | second)  # the corners of a marker, or a dotted outline
            return max(span.height, span.width) <= MARKER_SPAN
        return bool(board.around(first) & second)
