"""The actions worth trying, and what has been learned of each."""

import math
from collections import defaultdict
from collections.abc import Collection, Hashable
from dataclasses import dataclass, field
from random import Random

from blindplay.agents.explorer.pieces import Kind, Piece, Shift, find_shifts
from blindplay.core.actions import ARROWS, BOARD_SIZE, Action, click
from blindplay.core.steps import Grid

type Change = tuple[Collection[Piece], Collection[Piece]]  # what goes, and what comes

KEY_CHANCE = 0.9  # that a key does something, before any evidence
CLICK_CHANCE = 0.5  # the same for a click on a piece; less beside keys, and for an unlikely button
UNLIKELY = 0.15
LARGEST_BUTTON = 150  # cells
CROWD = 8  # more pieces of a kind than this are more likely a pattern than buttons
CARRIED_TRIES = 3  # how much the evidence of earlier levels weighs
KEPT_EFFECTS = 8
FLOCK = 4  # the most pieces of a kind that are followed one by one
SCENE_CHANGE = 60  # pieces; when more go at once, nothing is learned about movement


@dataclass(slots=True)
class Tally:
    """How much of what was tried paid off."""

    gain: float = 0.0
    tries: float = 0.0

    def add(self, gain: float) -> None:
        self.gain += gain
        self.tries += 1


@dataclass(slots=True, eq=False)
class Move:
    """A key, or a click on one piece."""

    action: Action
    prior: float
    shared: tuple[Tally, ...] = ()  # with moves like it, from the most general on
    own: Tally = field(default_factory=Tally)
    effects: dict[frozenset[Piece], frozenset[Piece]] = field(default_factory=dict)  # gone: come
    shifts: dict[Kind, dict[Piece, Shift]] = field(default_factory=dict)  # by where they ended
    avatar: Kind | None = None  # what an arrow steers
    stride: Shift = (0, 0)
    inverse: "Move | None" = None

    @property
    def wear(self) -> float:
        """How often it, or a click on the same kind of piece, has been tried."""
        return (self.shared[-1] if self.shared else self.own).tries

    def chance(self) -> float:
        """That it leads somewhere new. Each tally's estimate is the prior of the next."""
        chance = self.prior
        for tally in self.shared:
            chance = (tally.gain + chance) / (tally.tries + 1)
        return (self.own.gain + chance) / (self.own.tries + 1)

    def credit(self, gain: float) -> None:
        for tally in (*self.shared, self.own):
            tally.add(gain)

    def predict(self, pieces: frozenset[Piece], kinds: dict[Kind, list[Piece]]) -> Change:
        """What it should do to a board: the same as once before, or else shift the same things."""
        for gone, come in self.effects.items():
            if gone <= pieces:
                return gone, come
        moving = {
            last if last in pieces else min(kinds[kind], key=last.distance): shift
            for kind, shifts in self.shifts.items()
            if kind in kinds
            for last, shift in shifts.items()
        }
        return moving, [piece.moved(shift) for piece, shift in moving.items()]


class Repertoire:
    """One game's moves. What was learned about kinds of piece carries over between levels."""

    def __init__(self, rng: Random) -> None:
        self._rng = rng
        self.tallies: defaultdict[Hashable, Tally] = defaultdict(Tally)
        self.winning_colours: set[int] = set()
        self._keys: dict[str, Move] = {}
        self._clicks: dict[Piece, Move] = {}

    def begin_level(self) -> None:
        self._keys, self._clicks = {}, {}
        for tally in self.tallies.values():
            if tally.tries > CARRIED_TRIES:
                tally.gain, tally.tries = tally.gain * CARRIED_TRIES / tally.tries, CARRIED_TRIES
        for one, other in (("up", "down"), ("left", "right")):
            self.key(one).inverse, self.key(other).inverse = self.key(other), self.key(one)

    def key(self, name: str) -> Move:
        if name not in self._keys:
            self._keys[name] = Move(Action(name), KEY_CHANCE)
        return self._keys[name]

    def click_on(self, piece: Piece, cell: int, grid: Grid, alike: int, keys: int) -> Move:
        """The click on a piece that covers `cell`, among `alike` of its kind and some keys."""
        if move := self._clicks.get(piece):
            return move
        colour, size = piece.kind
        # Ties are broken by the seed, so that no corner of the board is favoured.
        prior = CLICK_CHANCE / (1 + (keys > 2)) * self._rng.uniform(0.95, 1)
        if not 2 < size <= LARGEST_BUTTON or min(piece.height, piece.width) == 1:
            prior *= UNLIKELY
        if alike > CROWD:
            prior /= alike**0.5
        if colour in self.winning_colours:
            prior *= 2
        row, col = divmod(cell, BOARD_SIZE)
        ground = int(grid[(row + 1) % BOARD_SIZE, col])
        if grid[int(piece.row), int(piece.col)] == colour:
            row, col = int(piece.row), int(piece.col)
        shared = self.tallies[colour, size > LARGEST_BUTTON], self.tallies[piece.kind, ground]
        move = self._clicks[piece] = Move(click(row, col), prior, shared)
        return move

    def learn(self, move: Move, gone: frozenset[Piece], come: frozenset[Piece]) -> list[Piece]:
        """Note what a move did, and return the pieces that it shifted, before and after."""
        move.effects = dict([(gone, come), *move.effects.items()][:KEPT_EFFECTS]) | {gone: come}
        shifts = find_shifts(gone, come) if len(gone) < SCENE_CHANGE else {}
        move.shifts |= {kind: moved for kind, moved in shifts.items() if len(moved) <= FLOCK}
        if shifts and move.action in ARROWS:
            self._learn_avatar(move, shifts)
        return sorted(piece for piece in gone | come if piece.kind in shifts)

    def _learn_avatar(self, move: Move, shifts: dict[Kind, dict[Piece, Shift]]) -> None:
        """What follows one arrow is expected to follow the others, by as many cells."""
        strides = {piece: shift for moved in shifts.values() for piece, shift in moved.items()}
        obedient = [p for p in strides if _direction(*strides[p]) == ARROWS[move.action]]
        avatar = max(obedient or strides, key=lambda p: (p.kind == move.avatar, p.kind.size))
        move.avatar, move.stride = avatar.kind, strides[avatar]
        length = math.hypot(*move.stride)
        for name, (down, right) in ARROWS.items():
            if obedient and (arrow := self.key(name)).avatar is None:
                arrow.avatar, arrow.stride = avatar.kind, (down * length, right * length)
                arrow.shifts.setdefault(avatar.kind, {avatar: arrow.stride})

    def terrain(self, move: Move, grid: Grid, kinds: dict[Kind, list[Piece]]) -> Tally | None:
        """How the avatar has fared, in any direction, on the colours that now lie in its way."""
        if move.avatar is None or move.avatar not in kinds:
            return None
        ways = frozenset(piece.colours_under(grid, move.stride) for piece in kinds[move.avatar][:2])
        return self.tallies[move.avatar, ways]


def _direction(rows: float, cols: float) -> tuple[int, int]:
    return (rows > 0) - (rows < 0), (cols > 0) - (cols < 0)
