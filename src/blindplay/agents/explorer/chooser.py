"""Which untried move to make next, and on which board. Every cost is in actions."""

import math
from collections.abc import Iterable
from itertools import islice
from random import Random
from statistics import fmean

from blindplay.agents.explorer.goals import Goal, Goals
from blindplay.agents.explorer.graph import Board, Graph, Route, signature
from blindplay.agents.explorer.moves import Move, Repertoire
from blindplay.agents.explorer.pieces import Piece
from blindplay.core.actions import click

DOUBT = 4.0  # for each factor of e by which a move is less likely to do anything
RARITY = 3.0  # for each factor of e by which its result is more common, while roaming
RARITY_IN_PURSUIT = 0.6
KNOWN_RESULT = 12.0
PULL = 0.7  # for each cell between mover and target
OPTIMISM = 4  # cells that a move never yet made might gain
LONG_STRIDE = 8  # cells; no move is trusted to gain more
MISS = 3.0  # for each walk to the board that went astray
JITTER = 0.3  # breaks ties by the seed, so that no direction is favoured
LURE_CHANCE = 0.3
LURE_STEP = 6  # cells

# Thinking is bounded: so many boards are in view, and so many boards and moves are weighed.
HORIZON = 60
BOARDS_WEIGHED = 6
BOARDS_WEIGHED_AT_START = 60
MOVES_WEIGHED = 10


class Chooser:
    def __init__(self, graph: Graph, repertoire: Repertoire, goals: Goals, rng: Random) -> None:
        self._graph = graph
        self._repertoire = repertoire
        self._goals = goals
        self._rng = rng
        self._costs: dict[Board, float] = {}  # as last weighed; they mostly rise with time
        self._lured: set[tuple[Board, Goal]] = set()

    def choose(self, here: Board, can_reset: bool, left: int | None) -> tuple[Route, Move] | None:
        """The cheapest untried move with the way to it, or None if there is none in reach."""
        if self._goals.update(here):
            self._costs.clear()
        self._costs.pop(here, None)
        frontier = (r for r in self._graph.routes(here, can_reset, left) if r.board.untried)
        routes = list(islice(frontier, HORIZON if can_reset else None))
        routes.sort(key=lambda route: route.length + self._costs.get(route.board, -1e6))
        least, choice = math.inf, None
        for route in routes[: BOARDS_WEIGHED if can_reset else BOARDS_WEIGHED_AT_START]:
            if route.length + self._costs.get(route.board, -math.inf) >= least:
                break
            self._costs[route.board], move = self._best_move(route.board)
            if (cost := route.length + self._costs[route.board]) < least:
                least, choice = cost, (route, move)
        return choice

    def _best_move(self, board: Board) -> tuple[float, Move]:
        goal = self._goals.current
        distance = goal.distance(board) if goal else None
        base = MISS * board.misses
        if goal and distance is None:
            base += PULL * (self._goals.closest + OPTIMISM)
        elif goal and board.clickable and (board, goal) not in self._lured:
            self._lured.add((board, goal))
            board.untried += self._lures(board, goal)
        rarity = self._graph.rarity(board.news)
        jitter = self._rng.random
        doubts = [
            (
                JITTER * jitter() - DOUBT * math.log(chance := self._chance(board, move)),
                chance,
                move,
            )
            for move in board.untried
        ]
        doubts.sort(key=lambda doubt: doubt[0])
        least, best, weighed = math.inf, doubts[0][2], 0
        for cost, chance, move in doubts:
            if weighed == MOVES_WEIGHED or cost - KNOWN_RESULT > least - PULL * (distance or 0):
                break
            cost += self._staleness(board, move, chance, rarity)
            if goal and distance is not None:
                cost += PULL * (distance - _progress(goal, distance, board, move, chance))
            if cost < least:
                least, best = cost, move
            weighed += move not in board.exits
        return base + least, best

    def _chance(self, board: Board, move: Move) -> float:
        chance = move.chance()
        if move.avatar and (terrain := self.terrain(board, move)):
            chance = (terrain.gain + chance / 2) / (terrain.tries + 1 / 2)
        return min(chance, 1.0)

    def terrain(self, board, move):
        if board.terrain.get(move) is None:
            board.terrain[move] = self._repertoire.terrain(move, board.grid, board.kinds)
        return board.terrain[move]

    def _staleness(self, board: Board, move: Move, chance: float, rarity: float) -> float:
        """The cost of a result that is predicted to be familiar."""
        known = move in board.exits
        if not known and (move.effects or move.shifts):
            gone, come = _predict(board, move)
            change = signature(come) - signature(gone)
            if change and (result := self._graph.by_signature.get(board.signature + change)):
                known = True
                if chance > 0.5:
                    board.exits[move] = result
            rarity += self._graph.rarity(come, unseen=1) - self._graph.rarity(gone)
        weight = RARITY_IN_PURSUIT if self._goals.current else RARITY
        return KNOWN_RESULT * known - weight * math.log(min(max(rarity, 0), 1.5) + 0.02)

    def _lures(self, board: Board, goal: Goal) -> list[Move]:
        """Clicks on the target and on the way to it, for games in which things follow clicks."""
        mover, targets = board.kinds[goal.mover][0], board.kinds[goal.target]
        rows = fmean(target.row for target in targets) - mover.row
        cols = fmean(target.col for target in targets) - mover.col
        way = math.hypot(rows, cols)
        lures = []
        for name, share in {"on target": 1.0, "on the way": LURE_STEP / max(way, 1)}.items():
            if share <= 1:
                action = click(round(mover.row + rows * share), round(mover.col + cols * share))
                lure = Move(action, LURE_CHANCE, (self._repertoire.tallies[name],))
                lure.shifts[goal.mover] = rows * share, cols * share
                lures.append(lure)
        return lures


def _predict(board: Board, move: Move) -> tuple[Iterable[Piece], Iterable[Piece]]:
    """The pieces that a move should take away and bring: as it did before, or else by shifting."""
    for gone, come in move.effects.items():
        if gone <= board.pieces:
            return gone, come
    lone = [board.kinds[kind][0] for kind in move.shifts if len(board.kinds.get(kind, ())) == 1]
    return lone, [piece.moved(move.shifts[piece.kind]) for piece in lone]


def _progress(goal: Goal, distance: float, board: Board, move: Move, chance: float) -> float:
    """The cells by which a move should bring the goal closer."""
    if goal.mover in move.shifts or goal.target in move.shifts:
        gain = distance - (goal.distance(board, move.shifts) or 0)
        return min(gain, LONG_STRIDE) * min(2 * chance, 1)
    return 0 if move.own.tries else OPTIMISM * chance
