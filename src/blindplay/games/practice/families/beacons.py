"""Light every beacon before the energy runs out. Later: mud, and batteries that are used up.

The energy gauge is a decoy: it looks like progress and can be filled, which wins nothing.
"""

from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from blindplay.core.actions import ARROWS
from blindplay.games.practice.layouts import BASIC_SPRITES, beside, room, scatter
from blindplay.games.practice.rules import Cell, Family, Ground, Pieces, Puzzle, Stage

ENERGY = {"charger": 5, "mud": -3}  # what stepping on a cell gives; any other step costs 1


class State(NamedTuple):
    player: Cell
    energy: int
    dark: frozenset[Cell]  # the beacons still to light
    batteries: frozenset[Cell]


@dataclass
class Beacons(Puzzle[State]):
    ground: Ground
    start: State
    gauge: list[Cell]

    def play(self, state: State, move: str) -> list[State]:
        cell = beside(state.player, move)
        if self.ground[cell] == "wall":
            return [state]
        gain = ENERGY.get("charger" if cell in state.batteries else self.ground[cell], -1)
        energy = max(0, min(state.energy + gain, len(self.gauge)))
        return [State(cell, energy, state.dark - {cell}, state.batteries - {cell})]

    def won(self, state: State) -> bool:
        return not state.dark

    def lost(self, state: State) -> bool:
        return state.energy == 0

    def pieces(self, state: State) -> Pieces:
        for index, cell in enumerate(self.gauge):
            yield cell, "charge" if index < state.energy else "drained"
        yield from ((cell, "dark") for cell in state.dark)
        yield from ((cell, "battery") for cell in state.batteries)
        yield state.player, "player"


def lay_out(
    rng: Random,
    rows: int,
    cols: int,
    beacons: int,
    chargers: int = 0,
    batteries: int = 0,
    walls: int = 0,
    mud: int = 0,
) -> Beacons:
    ground = room(rows, cols)
    for name, count in {"wall": walls, "mud": mud, "charger": chargers}.items():
        scatter(rng, ground, name, count)
    dark = scatter(rng, ground, "beacon", beacons)
    player, *loose = scatter(rng, ground, "floor", 1 + batteries)
    gauge = [(rows + 2, col) for col in range(cols + 2)]
    ground.update(dict.fromkeys(gauge, "panel"))
    return Beacons(ground, State(player, len(gauge) - 2, frozenset(dark), frozenset(loose)), gauge)


def _stage(lengths: range, **layout: int) -> Stage:
    return Stage(lambda rng: lay_out(rng, **layout), lengths)


BEACONS = Family(
    name="beacons",
    title="Light the beacons; the energy gauge is a decoy",
    actions=tuple(ARROWS),
    sprites=BASIC_SPRITES
    | {"dark": {"solid": "unlit", "ring": "wall"}, "beacon": {"diamond": "beacon"}}
    | {"charger": {"solid": "energy", "upright": "ink"}, "battery": {"upright": "energy"}}
    | {"charge": {"brick": "energy"}, "drained": {"brick": "spent"}, "mud": {"checks": "mud"}},
    stages=(
        _stage(range(8, 11), rows=5, cols=7, beacons=1, chargers=3, walls=3),
        _stage(range(11, 19), rows=6, cols=7, beacons=2, chargers=3, walls=5),
        _stage(range(13, 23), rows=6, cols=8, beacons=2, chargers=3, walls=5, mud=7),
        _stage(range(14, 25), rows=6, cols=8, beacons=2, batteries=3, walls=6),
        _stage(range(18, 33), rows=7, cols=8, beacons=3, chargers=2, batteries=1, walls=8, mud=6),
    ),
    mini_stages=(
        _stage(range(1, 3), rows=3, cols=3, beacons=1, chargers=1),
        _stage(range(3, 6), rows=3, cols=4, beacons=1, chargers=1),
    ),
)
