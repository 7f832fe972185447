"""Walk to the exit. Later: keys that open doors of their colour, traps, and portals."""

from dataclasses import dataclass
from functools import partial
from random import Random
from typing import NamedTuple

from blindplay.core.actions import ARROWS
from blindplay.games.practice.layouts import (
    BASIC_SPRITES,
    EXIT,
    HAZARD,
    beside,
    cells_of,
    filled,
    room,
    scatter,
)
from blindplay.games.practice.rules import Cell, Family, Ground, Pieces, Puzzle, Stage


class State(NamedTuple):
    player: Cell
    held: frozenset[int] = frozenset()


@dataclass
class Maze(Puzzle[State]):
    ground: Ground
    start: State
    keys: dict[Cell, int]
    doors: dict[Cell, int]
    portals: dict[Cell, Cell]

    def play(self, state: State, move: str) -> list[State]:
        cell = beside(state.player, move)
        locked = cell in self.doors and self.doors[cell] not in state.held
        if locked or self.ground[cell] == "wall":
            return [state]
        held = state.held | {self.keys[cell]} if cell in self.keys else state.held
        if cell in self.portals:
            return [State(cell, held), State(self.portals[cell], held)]
        return [State(cell, held)]

    def won(self, state: State) -> bool:
        return self.ground[state.player] == "exit"

    def lost(self, state: State) -> bool:
        return self.ground[state.player] == "trap"

    def pieces(self, state: State) -> Pieces:
        shelf = max(self.ground)[0]
        for cell, key in self.keys.items():
            yield (shelf, 1 + key) if key in state.held else cell, f"key{key}"
        for cell, key in self.doors.items():
            yield cell, f"open{key}" if key in state.held else f"door{key}"
        yield state.player, "player"


def lay_out(rng: Random, rooms: int, keys: int = 0, traps: int = 0, portals: bool = False) -> Maze:
    size = 2 * rooms + 1
    ground = filled(size, size, "wall")
    start = (rng.randrange(1, size, 2), rng.randrange(1, size, 2))
    routes = _carve(rng, ground, [start])
    route = max(routes, key=len)
    ground[route[-1]] = "exit"
    # The maze has no loops, so whatever blocks this route has to be dealt with.
    *doors, cut = rng.sample(route[3:-1:2], keys + 1)
    if portals:
        ground[cut] = "wall"
    spare = [each[-1] for each in routes if each[-1] not in route]
    spots = rng.sample(spare, min(len(spare), keys + 2 * portals))
    if len(spots) < keys + 2 * portals:
        return lay_out(rng, rooms, keys, traps, portals)
    pair = spots[keys:]
    ground.update(dict.fromkeys(pair, "portal"))
    inner = [(r, c) for r, c in cells_of(ground, "wall") if min(r, c) > 0 and max(r, c) < size - 1]
    ground.update(dict.fromkeys(rng.sample(inner, traps), "trap"))
    if keys:
        ground.update({(size, col): "panel" for col in range(size)})
    return Maze(
        ground,
        State(start),
        keys={cell: key for key, cell in enumerate(spots[:keys])},
        doors={cell: key for key, cell in enumerate(doors)},
        portals=dict(zip(pair, reversed(pair), strict=True)),
    )


def _carve(rng: Random, ground: Ground, route: list[Cell]) -> list[list[Cell]]:
    """Dig passages depth first from the end of a route. Returns the route to every room."""
    ground[route[-1]] = "floor"
    routes = [route]
    for arrow in rng.sample(list(ARROWS), len(ARROWS)):
        passage = beside(route[-1], arrow)
        if ground.get(beyond := beside(passage, arrow)) == "wall":
            ground[passage] = "floor"
            routes += _carve(rng, ground, [*route, passage, beyond])
    return routes


def lay_out_mini(rng: Random, walls: int = 0) -> Maze:
    ground = room(3, 3)
    scatter(rng, ground, "exit")
    scatter(rng, ground, "wall", walls)
    return Maze(ground, State(scatter(rng, ground, "floor")[0]), {}, {}, {})


MAZE = Family(
    name="maze",
    title="A maze with keys",
    actions=tuple(ARROWS),
    sprites=BASIC_SPRITES
    | {"exit": EXIT, "trap": HAZARD, "portal": {"disc": "portal", "inset": "floor"}}
    | {f"key{key}": {"key": f"lock{key}"} for key in range(2)}
    | {f"door{key}": {"solid": f"lock{key}", "dot": "wall"} for key in range(2)}
    | {f"open{key}": {"corners": f"lock{key}"} for key in range(2)},
    stages=(
        Stage(partial(lay_out, rooms=3), range(8, 13)),
        Stage(partial(lay_out, rooms=3, keys=1), range(12, 25)),
        Stage(partial(lay_out, rooms=4, keys=2), range(20, 41)),
        Stage(partial(lay_out, rooms=5, keys=1, traps=4), range(24, 45)),
        Stage(partial(lay_out, rooms=5, keys=2, traps=3, portals=True), range(24, 51)),
    ),
    mini_stages=(
        Stage(lay_out_mini, range(1, 3)),
        Stage(lay_out_mini, range(2, 4)),
        Stage(partial(lay_out_mini, walls=2), range(3, 6)),
    ),
)
