"""Finding a sprite that is known to move on two boards, and pairing its copies between them."""

from collections.abc import Collection, Iterator
from itertools import permutations
from typing import NamedTuple, Self

import numpy as np

from blindplay.core.actions import ARROWS
from blindplay.core.steps import Grid
from blindplay.perception.bitboard import BitBoard, Cells, first_bit, shifted, without
from blindplay.perception.grids import UNKNOWN, Point

MAX_PLACES = 32  # a pattern that fits in more places is lost in an area of its own colour
MAX_PAIRED = 5  # copies that go different ways
MIN_GLIMPSE = 8  # cells
# The short, straight moves that are tried for a thing that cannot be matched exactly.
STRIDES = [(rows * n, cols * n) for n in range(1, 9) for rows, cols in ARROWS.values()]

type Known = dict["Sprite", int]  # each with the bit at which it was last seen to arrive


class Sprite(NamedTuple):
    """A pattern of any colours, shifted so that its first cell is bit 0."""

    cells: Cells
    parts: tuple[tuple[int, Cells], ...]  # by colour

    @classmethod
    def of(cls, board: BitBoard, cells: Cells) -> Self:
        start = first_bit(cells)
        parts = ((c, (plane & cells) >> start) for c, plane in board.planes.items())
        return cls(cells >> start, tuple(part for part in parts if part[1]))

    @classmethod
    def drawn(cls, pattern: Grid, stride: int) -> Self:
        """A pattern, as it would lie on boards whose rows are `stride` bits apart."""
        grid = np.full((len(pattern), stride - 1), UNKNOWN, np.int8)
        grid[:, : pattern.shape[1]] = pattern
        board = BitBoard(grid)
        return cls.of(board, sum(board.planes.values()))

    @property
    def size(self) -> int:
        return self.cells.bit_count()

    def places(self, board: BitBoard) -> Cells:
        """The first cell of each place where the board shows the whole pattern."""
        if self not in board.sought:
            board.sought[self] = self._search(board)
        return board.sought[self]

    def copies(self, board: BitBoard) -> int:
        return self.places(board).bit_count()

    def shown(self, board: BitBoard, start: int) -> Cells:
        """Those of its cells that the board shows, with the pattern laid at `start`."""
        return sum(shifted(part, start) & board.planes.get(c, 0) for c, part in self.parts)

    def _search(self, board: BitBoard) -> Cells:
        found = -1
        for colour, part in self.parts:
            plane = board.planes.get(colour, 0)
            while part and found:
                # A run along a row is tested by doubling, not cell by cell.
                start = first_bit(part)
                length = first_bit((part >> start) + 1)
                part ^= ((1 << length) - 1) << start
                run, tested = plane >> start, 1
                while tested < length:
                    more = min(tested, length - tested)
                    run &= run >> more
                    tested += more
                found &= run
        return found

    def holds(self, other: Self) -> bool:
        """Whether the other pattern is a part of this one."""
        if other.size >= self.size:
            return False
        mine = dict(self.parts)
        return any(
            all(cells << bit & mine.get(c, 0) == cells << bit for c, cells in other.parts)
            for bit in each_bit(self.cells)
        )

    def stands_alone(self, board: BitBoard, start: int) -> bool:
        """Whether its main colour ends where the pattern does."""
        colour, part = max(self.parts, key=lambda each: each[1].bit_count())
        return board.sides(part << start) & board.planes[colour] == part << start


def journeys(
    sprite: Sprite, before: BitBoard, after: BitBoard, changed: Cells, taken: Collection[Point]
) -> list[tuple[int, int]]:
    """The first cell of each copy that moved, before and after. `taken` is how others moved."""
    was = sprite.places(before)
    if not was or was.bit_count() > MAX_PLACES:
        return []
    now = sprite.places(after)
    if now == was or now.bit_count() > MAX_PLACES:
        return []
    starts = _distinct(sprite, without(was, now), changed)
    ends = _distinct(sprite, without(now, was), changed)
    moves = []
    for start, end in pair(before, starts, ends, taken):
        # A plain block fits anywhere in an area of its colour.
        plain = len(sprite.parts) == 1
        if not plain or sprite.stands_alone(before, start) or sprite.stands_alone(after, end):
            moves += _shunted(before, start, end, was & now, taken)
    return moves


def swerve(
    sprite: Sprite, start: int, before: BitBoard, after: BitBoard
) -> tuple[Cells, Cells, Point, int] | None:
    """A move from `start` by a square sprite that turns to face where it goes.

    Gives its cells before and after, the offset, and the degrees clockwise.
    """
    if start < 0 or not without(sprite.places(before), sprite.places(after)) >> start & 1:
        return None
    source = sprite.cells << start
    was, pattern = before.box(source), before.pattern(source)
    for turns in (1, 3, 2) if was.height == was.width else ():
        view = Sprite.drawn(np.rot90(pattern, -turns), before.stride)
        arrivals = without(view.places(after), view.places(before))
        if view != sprite and arrivals.bit_count() == 1:
            target = view.cells << first_bit(arrivals)
            now = after.box(target)
            rows, cols = now.top - was.top, now.left - was.left
            if bool(rows) != bool(cols):
                return source, target, (rows, cols), 90 * turns
    return None


def glimpse(
    sprite: Sprite, start: int, before: BitBoard, after: BitBoard
) -> tuple[Cells, Cells, Point] | None:
    """A short, straight move from `start` by a sprite that is partly hidden or off the board.

    Gives the cells that show before and after, and the offset.
    """
    enough = max(MIN_GLIMPSE, sprite.size * 2 / 3)
    source, stayed = sprite.shown(before, start), sprite.shown(after, start)
    if source.bit_count() < enough or not without(source, stayed):
        return None
    fits = []
    for offset in STRIDES:
        end = start + before.bits(offset)
        target = sprite.shown(after, end)
        if target.bit_count() >= max(enough, stayed.bit_count() + 1):
            fits.append((target.bit_count(), -sum(map(abs, offset)), end, target, offset))
    if not fits:
        return None
    *_, end, target, offset = max(fits)
    # It must have left where it was, and what was there ahead of it all along is only its like.
    behind = without(source, shifted(sprite.cells, end))
    if (behind & stayed).bit_count() * 5 > behind.bit_count():
        return None
    ahead = without(target, source)
    gained = without(ahead, sprite.shown(before, end))
    return (source, target, offset) if gained.bit_count() * 2 > ahead.bit_count() else None


def pair(
    board: BitBoard, starts: list[int], ends: list[int], taken: Collection[Point]
) -> list[tuple[int, int]]:
    """Which of some like things went where; nothing, if that would be a guess."""
    if len(starts) != len(ends) or not starts:
        return []
    starts, ends = sorted(starts), sorted(ends)
    if len({end - start for start, end in zip(starts, ends, strict=True)}) == 1:
        return list(zip(starts, ends, strict=True))
    if len(starts) > MAX_PAIRED:
        return []

    def cost(start: int, end: int) -> int:
        rows, cols = offset = board.offset(start, end)
        return 0 if offset in taken else rows * rows + cols * cols

    costs = {(start, end): cost(start, end) for start in starts for end in ends}
    pairings = (list(zip(starts, order, strict=True)) for order in permutations(ends))
    (least, best), (next_least, _), *_ = sorted(
        (sum(map(costs.__getitem__, p)), p) for p in pairings
    )
    return best if least < next_least else []


def _distinct(sprite: Sprite, places: Cells, changed: Cells) -> list[int]:
    """Of places that overlap, as where a sprite joins its own colour, the one that changed most."""
    ranked = sorted((-(sprite.cells << bit & changed).bit_count(), bit) for bit in each_bit(places))
    starts, used = [], 0
    for count, start in ranked:
        if count and not sprite.cells << start & used:
            starts.append(start)
            used |= sprite.cells << start
    return starts


def _shunted(
    board: BitBoard, start: int, end: int, stayed: Cells, taken: Collection[Point]
) -> list[tuple[int, int]]:
    """A row of like things that is pushed along looks as if its first had jumped the others."""
    for rows, cols in taken:
        step = rows * board.stride + cols
        stops = range(start, end, step or 1)
        if step and stops and stops[-1] + step == end and all(stayed >> s & 1 for s in stops[1:]):
            return [(stop, stop + step) for stop in stops]
    return [(start, end)]


def each_bit(cells: Cells) -> Iterator[int]:
    while cells:
        bit = first_bit(cells)
        cells ^= 1 << bit
        yield bit
