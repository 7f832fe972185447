"""Which untried move to make next, and on which board. Every cost is in actions."""

import math
from itertools import islice
from random import Random
from statistics import fmean

from blindplay.agents.explorer.goals import Goal, Goals
from blindplay.agents.explorer.graph import Board, Graph, Route
from blindplay.agents.explorer.moves import Change, Move, Repertoire
from blindplay.core.actions import click

DOUBT = 5.5  # for each factor of e by which a move is less likely to do anything
WEAR = 0.8  # for each factor of e by which its like has been tried more
STALENESS = 3.0  # for each factor of e by which its result is more common, while roaming
STALENESS_IN_PURSUIT = 1.0
KNOWN_RESULT = 9.0
PULL = 0.5  # for each cell between mover and target
MISS = 3.0  # for each walk to the board that went astray
JITTER = 0.3  # breaks ties by the seed, so that no direction is favoured

OPTIMISM = 4  # cells that a move never yet made might gain
LONG_STRIDE = 8  # cells; no move is trusted to gain more
LURE_CHANCE = 0.3
LURE_STEP = 6  # cells

# Thinking is bounded: so many boards are in view, and so many boards and moves are weighed.
HORIZON = 50
BOARDS_WEIGHED = 4
BOARDS_WEIGHED_AT_START = 40
MOVES_WEIGHED = 8


class Chooser:
    def __init__(self, graph: Graph, repertoire: Repertoire, goals: Goals, rng: Random) -> None:
        self._graph = graph
        self._repertoire = repertoire
        self._goals = goals
        self._rng = rng
        self._costs: dict[Board, float] = {}  # as last weighed; they mostly rise with time
        self._last_cost = -math.inf
        self._lured: set[tuple[Board, Goal]] = set()

    def choose(self, here: Board, can_reset: bool, left: int | None) -> tuple[Route, Move] | None:
        """The cheapest untried move with the way to it, or None if there is none in reach."""
        if self._goals.update(here):
            self._costs.clear()
            self._last_cost = -math.inf
        least, choice = math.inf, None
        if here.untried:
            least, move = self._weigh(here)
            choice = Route(here), move
        if least > self._last_cost + 1:  # else no other board can have overtaken this one
            for route in self._rivals(here, can_reset, left):
                if route.length + self._costs.get(route.board, -math.inf) >= least:
                    break
                cost, move = self._weigh(route.board)
                if route.length + cost < least:
                    least, choice = route.length + cost, (route, move)
            self._last_cost = least
        return choice

    def _rivals(self, here: Board, can_reset: bool, left: int | None) -> list[Route]:
        """Other boards worth weighing, the unweighed first. From the start, all are in view."""
        routes = self._graph.routes(here, can_reset, left)
        frontier = (route for route in routes if route.length and route.board.untried)
        rivals = sorted(
            islice(frontier, HORIZON if can_reset else None),
            key=lambda route: route.length + self._costs.get(route.board, -math.inf),
        )
        return rivals[: BOARDS_WEIGHED if can_reset else BOARDS_WEIGHED_AT_START]

    def _weigh(self, board: Board) -> tuple[float, Move]:
        """A board's cheapest untried move, with its cost."""
        goal = self._goals.current
        distance = goal.distance(board) if goal else None
        base = MISS * board.misses
        if goal:
            base += PULL * (self._goals.closest + OPTIMISM if distance is None else distance)
            if distance and board.clickable and (board, goal) not in self._lured:
                self._lured.add((board, goal))
                board.untried += self._lures(board, goal)
        rarity = self._graph.rarity(board.news)
        costs = {}
        for move, chance in self._shortlist(board):
            change = move.predict(board.pieces, board.kinds)
            cost = self._staleness(board, move, change, rarity)
            cost += WEAR * math.log1p(move.wear) - DOUBT * math.log(chance)
            if goal and distance is not None:
                cost -= PULL * _progress(goal, distance, board, move, change, chance)
            costs[move] = base + cost + JITTER * self._rng.random()
        best = min(costs, key=costs.__getitem__)
        self._costs[board] = costs[best]
        return costs[best], best

    def _shortlist(self, board: Board) -> list[tuple[Move, float]]:
        """The likeliest moves, with their chances. Those with a guessed result come last."""
        moves = board.untried
        if len(moves) > MOVES_WEIGHED:
            guessed, power = board.exits, WEAR / DOUBT
            moves.sort(
                key=lambda move: (move in guessed) - move.chance() / (1 + move.wear) ** power
            )
        return [(move, self._chance(board, move)) for move in moves[:MOVES_WEIGHED]]

    def _chance(self, board: Board, move: Move) -> float:
        chance = move.chance()
        if terrain := self._graph.terrain(board, move):
            chance = (terrain.gain + chance / 2) / (terrain.tries + 1 / 2)
        return min(chance, 1.0)

    def _staleness(self, board: Board, move: Move, change: Change, rarity: float) -> float:
        """The cost of a result that should be familiar."""
        known = move in board.exits
        gone, come = change
        if come and not known:
            rarity += self._graph.rarity(come, unseen=1)
            rarity -= self._graph.rarity(board.news.intersection(gone))
        weight = STALENESS_IN_PURSUIT if self._goals.current else STALENESS
        return KNOWN_RESULT * known - weight * math.log(min(max(rarity, 0), 1.5) + 0.02)

    def _lures(self, board: Board, goal: Goal) -> list[Move]:
        """Clicks on the target and on the way to it, for games in which things follow clicks."""
        mover, *others = goal.movers(board)
        rows = fmean(target.row for target in goal.targets or others) - mover.row
        cols = fmean(target.col for target in goal.targets or others) - mover.col
        shares = {"on target": 1.0, "on the way": LURE_STEP / max(math.hypot(rows, cols), 1)}
        lures = []
        for name, share in shares.items():
            if share <= 1:
                end = mover.moved((rows * share, cols * share))
                action = click(round(end.row), round(end.col))
                lure = Move(action, LURE_CHANCE, (self._repertoire.tallies[name],))
                lure.effects[frozenset([mover])] = frozenset([end])
                lures.append(lure)
        return lures


def _progress(
    goal: Goal, distance: float, board: Board, move: Move, change: Change, chance: float
) -> float:
    """The cells by which a move should bring the goal closer."""
    if not any(change):
        return 0 if move.own.tries else OPTIMISM * chance
    after = goal.distance(board, change)
    return 0 if after is None else min(distance - after, LONG_STRIDE) * min(2 * chance, 1)
