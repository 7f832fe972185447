"""Slide until something stops you, to the exit. Later: sand, gems that open it, and holes."""

from dataclasses import dataclass
from functools import partial
from random import Random
from typing import NamedTuple

from blindplay.core.actions import ARROWS
from blindplay.games.practice.layouts import BASIC_SPRITES, EXIT, GEM, HAZARD, beside, room, scatter
from blindplay.games.practice.rules import Cell, Family, Ground, Pieces, Puzzle, Stage

BLOCKS = ("wall", "rock")


class State(NamedTuple):
    player: Cell
    gems: frozenset[Cell]  # still to collect


@dataclass
class Ice(Puzzle[State]):
    ground: Ground
    start: State
    exit: Cell

    def play(self, state: State, move: str) -> list[State]:
        slide = []
        while self.ground[cell := beside(state.player, move)] not in BLOCKS:
            slide.append(state := State(cell, state.gems - {cell}))
            if self.ground[cell] in ("sand", "hole") or self.won(state):
                break
        return slide or [state]

    def won(self, state: State) -> bool:
        return state.player == self.exit and not state.gems

    def lost(self, state: State) -> bool:
        return self.ground[state.player] == "hole"

    def pieces(self, state: State) -> Pieces:
        yield self.exit, "shut" if state.gems else "exit"
        yield from ((gem, "gem") for gem in state.gems)
        yield state.player, "player"


def lay_out(
    rng: Random, size: int, rocks: int, sand: int = 0, gems: int = 0, holes: int = 0
) -> Ice:
    ground = room(size, size)
    scatter(rng, ground, "rock", rocks)
    scatter(rng, ground, "sand", sand)
    scatter(rng, ground, "hole", holes)
    player, way_out, *loose = scatter(rng, ground, "floor", 2 + gems)
    return Ice(ground, State(player, frozenset(loose)), way_out)


ICE = Family(
    name="ice",
    title="Sliding on ice",
    actions=tuple(ARROWS),
    sprites=BASIC_SPRITES
    | {"exit": EXIT, "shut": {"corners": "exit"}, "gem": GEM, "hole": HAZARD}
    | {"rock": {"disc": "wall", "specks": "ink"}, "sand": {"checks": "sand"}},
    stages=(
        Stage(partial(lay_out, size=7, rocks=8), range(6, 8)),
        Stage(partial(lay_out, size=8, rocks=9, sand=3), range(7, 12)),
        Stage(partial(lay_out, size=8, rocks=9, sand=2, gems=1), range(9, 15)),
        Stage(partial(lay_out, size=9, rocks=11, sand=3, gems=2), range(12, 21)),
        Stage(partial(lay_out, size=10, rocks=13, sand=4, gems=2, holes=3), range(15, 27)),
    ),
    mini_stages=(
        Stage(partial(lay_out, size=4, rocks=1), range(1, 3)),
        Stage(partial(lay_out, size=4, rocks=2), range(2, 5)),
    ),
)
