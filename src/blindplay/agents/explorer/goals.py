"""Guesses at what wins a level, all of one form: bring something that moves to something else."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from blindplay.agents.explorer.graph import Board
from blindplay.agents.explorer.moves import Change
from blindplay.agents.explorer.pieces import SCENERY, Kind, Piece, by_kind
from blindplay.core.actions import BOARD_SIZE

# How much likelier each trait makes a goal.
SAME_COLOUR = 4.0
SAME_SIZE = 2.0
SAME_ODD_SHAPE = 6.0
SNUG_FRAME = 2.0  # the target is one cell larger all round
WON_BEFORE = 8.0
ONE_OF_SEVERAL = 0.3
LATECOMER = 0.3  # often just what shows of something half covered
ON_RIM = 0.2  # where games put scores, lives and legends
FAILED = 0.5
LIKE_FAILED = 0.7  # for each failure of a goal with the same colours

STRONG = 1.0  # odds; a weaker goal waits for a spell of roaming
PATIENCE = 6  # tries without coming closer
ROAMING = 20  # tries
LONGER_ROAMING = 5  # each time
ARRIVED = 0.5  # cells
RIM = 6  # cells
COMPACT = 9  # cells; pieces this close together may outline a single target
FEW = 4  # places with targets of a kind, which are also visited one by one
MAX_PAIRS = 40  # of movers and targets


class Goal(NamedTuple):
    mover: Kind
    targets: tuple[Piece, ...]  # of one kind; with none, the movers are to meet
    bystanders: tuple[Piece, ...] = ()  # of the mover's kind, but never seen to move

    def distance(self, board: Board, change: Change = ((), ())) -> float | None:
        """The mean, over targets, of the way to the nearest mover. None if no mover shows."""
        movers = self.movers(board, change)
        if not self.targets:
            return movers[0].distance(movers[1]) if len(movers) == 2 else None
        if not movers:
            return None
        # A target that has given way to the mover's colour is reached.
        left = [
            target
            for target in self.targets
            if target in board.pieces
            or board.grid[int(target.row), int(target.col)] != self.mover.colour
        ]
        return sum([min(map(target.distance, movers)) for target in left]) / len(self.targets)

    @property
    def colours(self) -> tuple[int, int]:
        """What goals share across boards and levels, where sizes and places differ."""
        return self.mover.colour, (self.targets[0].kind if self.targets else self.mover).colour

    def movers(self, board: Board, change: Change = ((), ())) -> list[Piece]:
        gone, come = change
        staying = [piece for piece in board.kinds.get(self.mover, ()) if piece not in gone]
        arriving = [piece for piece in come if piece.kind == self.mover]
        return [piece for piece in staying if piece not in self.bystanders] + arriving


class Goals:
    """Pursues the likeliest goal while it comes closer. Between goals, `current` is None."""

    def __init__(self) -> None:
        self._won: dict[tuple[int, int], float] = {}  # by colours
        self.begin_level()

    def begin_level(self) -> None:
        self.current: Goal | None = None
        self.closest = 0.0
        self._movers: dict[Kind, None] = {}  # a set that keeps its order
        self._loose: set[Piece] = set()  # seen to move
        # By goal, by its colours, and under None the spells of roaming.
        self._failures: Counter[Goal | tuple[int, int] | None] = Counter()
        self._patience = 0

    def saw_move(self, pieces: list[Piece]) -> None:
        known = len(self._movers)
        self._movers |= dict.fromkeys(piece.kind for piece in pieces)
        self._loose.update(pieces)
        if self.current and not self._loose.isdisjoint(self.current.targets):
            self._patience = 0
        if len(self._movers) > known and self.current is None and not self._failures[None]:
            self._patience = 0

    def update(self, board: Board) -> bool:
        """Count one try from this board. True if the goal has been chosen anew."""
        self._patience -= 1
        if self.current and (distance := self.current.distance(board)) is not None:
            if distance < self.closest:
                self._pursue(self.current, distance)
            if distance < ARRIVED:
                self._patience = min(self._patience, 2)
        if self._patience > 0:
            return False
        if self._movers:
            self._failures.update((self.current, self.current.colours) if self.current else [None])
        failures = self._failures
        odds = {
            goal: prior * FAILED ** failures[goal] * LIKE_FAILED ** failures[goal.colours]
            for goal, prior in self._candidates(board)
        }
        for goal in sorted(odds, key=odds.__getitem__, reverse=True):
            if self.current and odds[goal] < STRONG:
                break
            if (distance := goal.distance(board) or 0) >= ARRIVED:
                self._pursue(goal, distance)
                return True
        self.current, self._patience = None, ROAMING + LONGER_ROAMING * self._failures[None]
        return True

    def learn_from_win(self, start: Board, ends: Iterable[Board]) -> None:
        """Remember which things had come together when the level was won."""
        for end in ends:
            for goal, _ in self._candidates(start):
                first, last = goal.distance(start), goal.distance(end)
                if first and last is not None and last < 0.6 * first:
                    self._won[goal.colours] = max(self._won.get(goal.colours, 0), 1 - last / first)

    def _pursue(self, goal: Goal, distance: float) -> None:
        self.current, self.closest = goal, distance
        self._patience = PATIENCE * (1 + self._failures[goal])

    def _candidates(self, board: Board) -> Iterator[tuple[Goal, float]]:
        """Each goal with its odds: like belongs with like, and what is rare matters."""
        namesakes = Counter(kind.colour for kind in board.kinds)
        fixed = by_kind(
            piece
            for kind, pieces in board.kinds.items()
            if kind.size < SCENERY and len(pieces) <= MAX_PAIRS
            for piece in pieces
            if piece not in self._loose and max(piece.height, piece.width) < BOARD_SIZE / 2
        )
        places = {kind: _clusters(pieces) for kind, pieces in fixed.items()}
        for kind in self._movers:
            movers = [piece for piece in board.kinds.get(kind, ()) if piece in self._loose]
            still = tuple(fixed.get(kind, ()))
            if len(movers) == 2 and not still:
                yield Goal(kind, ()), self._odds(*movers) / len(movers)
            for other, targets in fixed.items():
                if not 0 < len(movers) * len(targets) <= MAX_PAIRS:
                    continue
                odds = self._odds(movers[0], targets[0])
                odds /= math.sqrt(namesakes[other.colour] * len(board.kinds[kind]))
                if board.news.issuperset(targets):
                    odds *= LATECOMER
                yield (
                    Goal(kind, tuple(targets), still),
                    odds / math.ceil(len(places[other]) / len(movers)),
                )
                if len(movers) < len(places[other]) <= FEW:
                    for place in sorted(places[other], key=lambda p: movers[0].distance(p[0])):
                        yield Goal(kind, tuple(place), still), odds * ONE_OF_SEVERAL

    def _odds(self, mover: Piece, target: Piece) -> float:
        odds = 1 + WON_BEFORE * self._won.get((mover.kind.colour, target.kind.colour), 0)
        if mover.kind.colour == target.kind.colour:
            odds *= SAME_COLOUR
        if mover.kind.size == target.kind.size > 2 and mover.kind != target.kind:
            odds *= SAME_SIZE if mover.kind.size == mover.height * mover.width else SAME_ODD_SHAPE
        if (target.height - mover.height, target.width - mover.width) == (2, 2):
            odds *= SNUG_FRAME
        if not all(RIM <= place <= BOARD_SIZE - 1 - RIM for place in (target.row, target.col)):
            odds *= ON_RIM
        return odds


def _clusters(pieces: list[Piece]) -> list[list[Piece]]:
    clusters: list[list[Piece]] = []
    for piece in pieces:
        if near := [cluster for cluster in clusters if piece.distance(cluster[0]) <= COMPACT]:
            near[0].append(piece)
        else:
            clusters.append([piece])
    return clusters
