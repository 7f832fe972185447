"""Guesses at what wins a level, all of one form: bring something that moves to something else."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from blindplay.agents.explorer.graph import Board
from blindplay.agents.explorer.pieces import SCENERY, Kind, Shift

SAME_COLOUR = 4.0  # how much likelier each trait makes a goal
SAME_SIZE = 4.0
SNUG_FRAME = 2.0
MOVING_TARGET = 0.1
WON_BEFORE = 8.0
FAILED = 0.4
STRONG = 2.0  # a weaker goal waits for a spell of roaming
MAX_PAIRS = 40  # of movers and targets
PATIENCE = 6  # tries without coming closer
ROAMING = 20  # tries
ARRIVED = 0.5  # cells


class Goal(NamedTuple):
    mover: Kind
    target: Kind

    def distance(self, board: Board, shifts: Mapping[Kind, Shift] | None = None) -> float | None:
        """The mean, over targets, of the way to the nearest mover. None if either is hidden."""
        movers, targets = board.kinds.get(self.mover), board.kinds.get(self.target)
        if not movers or not targets or (movers is targets and len(movers) < 2):
            return None
        rows = cols = 0.0
        if shifts:
            ours, theirs = shifts.get(self.mover, (0, 0)), shifts.get(self.target, (0, 0))
            rows, cols = ours[0] - theirs[0], ours[1] - theirs[1]
        return sum(
            min(
                math.hypot(mover.row + rows - target.row, mover.col + cols - target.col)
                for mover in movers
                if mover is not target
            )
            for target in targets
        ) / len(targets)


class Goals:
    """Pursues the likeliest goal while it comes closer. Between goals, `current` is None."""

    def __init__(self) -> None:
        self._won: dict[tuple[int, int], float] = {}  # by colours, as sizes change between levels
        self.begin_level()

    def begin_level(self) -> None:
        self.current: Goal | None = None
        self.closest = 0.0
        self._movers: dict[Kind, None] = {}  # a set that keeps its order
        self._failures: Counter[Goal | None] = Counter()
        self._patience = 0

    def saw_move(self, kinds: Iterable[Kind]) -> None:
        known = len(self._movers)
        self._movers |= dict.fromkeys(kinds)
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
            self._failures[self.current] += 1
        odds = {
            goal: self._odds(goal, board) * FAILED ** self._failures[goal]
            for goal in self._candidates(board)
        }
        for goal in sorted(odds, key=odds.__getitem__, reverse=True):
            if self.current and odds[goal] < STRONG:
                break
            if (distance := goal.distance(board) or 0) >= ARRIVED:
                self._pursue(goal, distance)
                return True
        self.current, self._patience = None, ROAMING
        return True

    def learn_from_win(self, start: Board, ends: Iterable[Board]) -> None:
        """Remember which things had come together when the level was won."""
        for end in ends:
            for goal in self._candidates(start):
                first, last = goal.distance(start), goal.distance(end)
                if first and last is not None and last < 0.6 * first:
                    colours = goal.mover.colour, goal.target.colour
                    self._won[colours] = max(self._won.get(colours, 0), 1 - last / first)

    def _pursue(self, goal: Goal, distance: float) -> None:
        self.current, self.closest = goal, distance
        self._patience = PATIENCE * (1 + self._failures[goal])

    def _candidates(self, board: Board) -> list[Goal]:
        return [
            Goal(mover, target)
            for mover in self._movers
            if mover in board.kinds
            for target, targets in board.kinds.items()
            if target.size < SCENERY
            and len(targets) * len(board.kinds[mover]) <= MAX_PAIRS
            and (mover != target or len(targets) == 2)
        ]

    def _odds(self, goal: Goal, board: Board) -> float:
        """Like belongs with like, and what is rare matters."""
        movers, targets = board.kinds[goal.mover], board.kinds[goal.target]
        odds = 1 + WON_BEFORE * self._won.get((goal.mover.colour, goal.target.colour), 0)
        if goal.mover.colour == goal.target.colour:
            odds *= SAME_COLOUR
        if goal.mover != goal.target:
            if goal.target in self._movers:
                odds *= MOVING_TARGET
            if goal.mover.size == goal.target.size > 2 and len(targets) < 4:
                odds *= SAME_SIZE
            if (targets[0].height - movers[0].height, targets[0].width - movers[0].width) == (2, 2):
                odds *= SNUG_FRAME
        namesakes = sum(kind.colour == goal.target.colour for kind in board.kinds)
        return odds / math.sqrt(namesakes * len(movers))
