"""The boards of one level, and the moves that lead from one to another."""

import math
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from blindplay.agents.explorer.moves import Move, Repertoire, Tally
from blindplay.agents.explorer.pieces import Kind, Piece, by_kind, find_pieces
from blindplay.core.actions import RESET
from blindplay.core.steps import Grid, Observation
from blindplay.perception.timer import TimerBar

RESTART = Move(RESET, prior=0.0)
RESTART_COST = 4  # actions: more than the one it takes, as it throws progress away


@dataclass(slots=True, eq=False)
class Board:
    """A state of the game, as far as it shows, with the timer bar left out."""

    grid: Grid
    pieces: frozenset[Piece]
    kinds: dict[Kind, list[Piece]]
    news: frozenset[Piece]  # the pieces that the level did not start with
    clickable: bool
    untried: list[Move]
    exits: dict[Move, "Board"] = field(default_factory=dict)  # an untried inverse's is a guess
    terrain: dict[Move, Tally | None] = field(default_factory=dict)
    misses: float = 0.0  # how often a walk to it went astray

    def assume(self, expected: Iterable[Piece]) -> None:
        """Keep track of pieces that are partly covered, or that merge with their own colour."""
        for piece in expected:
            if piece.kind not in self.kinds and piece.kind.colour in piece.colours_under(self.grid):
                self.kinds[piece.kind] = [piece]


@dataclass(slots=True)
class Route:
    """A shortest way to a board, held backwards."""

    board: Board
    length: int = 0
    move: Move = RESTART
    earlier: "Route | None" = None

    def legs(self) -> deque[tuple[Move, Board]]:
        legs: deque[tuple[Move, Board]] = deque()
        route = self
        while route.earlier:
            legs.appendleft((route.move, route.board))
            route = route.earlier
        return legs


class Graph:
    def __init__(self, start: Observation, timer: TimerBar, repertoire: Repertoire) -> None:
        self.mask = timer.mask
        self._timer = timer
        self._repertoire = repertoire
        self._boards: dict[tuple[bytes, tuple[str, ...]], Board] = {}
        self._first_pieces = frozenset(find_pieces(start.grid, self.mask))
        self._sightings: Counter[Piece] = Counter()
        self.start = self.board(start)

    def __len__(self) -> int:
        return len(self._boards)

    def board(self, obs: Observation) -> Board:
        names = tuple(name for name in obs.actions if name not in ("reset", "undo"))
        key = self._timer.state_key(obs.grid), names
        if key not in self._boards:
            board = self._boards[key] = self._new_board(obs.grid, names)
            self._sightings.update(board.news)
        return self._boards[key]

    def _new_board(self, grid: Grid, names: tuple[str, ...]) -> Board:
        cells = find_pieces(grid, self.mask)
        pieces, kinds = frozenset(cells), by_kind(cells)
        moves = [self._repertoire.key(name) for name in names if name != "click"]
        if clickable := "click" in names:
            keys = len(moves)
            moves += [
                self._repertoire.click_on(piece, cell, grid, len(kinds[piece.kind]), keys)
                for piece, cell in cells.items()
            ]
        news = pieces - self._first_pieces
        return Board(grid, pieces, kinds, news, clickable, moves)

    def link(self, board: Board, move: Move, result: Board | None) -> None:
        """Record where a move led. With no result, it is deadly and is never planned again."""
        if move in board.untried:
            board.untried.remove(move)
        board.exits.pop(move, None)
        if result and result is not board:
            board.exits[move] = result
            if move.inverse and move.inverse in result.untried:
                result.exits[move.inverse] = board

    def terrain(self, board: Board, move: Move) -> Tally | None:
        if move.avatar and move not in board.terrain:
            board.terrain[move] = self._repertoire.terrain(move, board.grid, board.kinds)
        return board.terrain.get(move)

    def rarity(self, pieces: Iterable[Piece], unseen: int = 0) -> float:
        """A sum over pieces, each worth more the fewer boards have shown it there."""
        seen, first = self._sightings, self._first_pieces
        return sum([1 / (seen[piece] + unseen) for piece in pieces if piece not in first])

    def routes(self, here: Board, can_reset: bool, actions_left: int | None) -> Iterator[Route]:
        """Shortest routes, nearest first. Only a reset buys more time than the bar allows."""
        origin = Route(here)
        queue = deque([(origin, math.inf if actions_left is None else actions_left)])
        reached = {here}
        while queue:
            route, time = queue.popleft()
            yield route
            for move, board in route.board.exits.items():
                if board not in reached and time > 1:
                    reached.add(board)
                    queue.append((Route(board, route.length + 1, move, route), time - 1))
            if route is origin and can_reset and self.start not in reached:
                reached.add(self.start)
                queue.append((Route(self.start, RESTART_COST, RESTART, origin), math.inf))
