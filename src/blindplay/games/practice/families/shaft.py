"""Fall down a scrolling shaft to the exit. Later: spikes, crates to dig through, and gems."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import NamedTuple

from blindplay.games.practice.layouts import BASIC_SPRITES, EXIT, GEM, beside, room
from blindplay.games.practice.rules import Cell, Family, Ground, Pieces, Puzzle, Stage

ACTIONS = ("left", "right", "space")


class State(NamedTuple):
    player: Cell
    crates: frozenset[Cell]
    gems: frozenset[Cell]  # still to collect


@dataclass
class Shaft(Puzzle[State]):
    ground: Ground
    start: State
    exit: Cell

    def moves(self, state: State) -> Sequence[str]:
        return ACTIONS

    def play(self, state: State, move: str) -> list[State]:
        if move == "space":
            state = state._replace(crates=state.crates - {beside(state.player, "down")})
        else:
            state = self._moved(state, move) or state
        fall = [state]
        while not self.lost(fall[-1]) and (lower := self._moved(fall[-1], "down")):
            fall.append(lower)
        return fall

    def won(self, state: State) -> bool:
        return state.player == self.exit and not state.gems

    def lost(self, state: State) -> bool:
        return self.ground[state.player] == "spikes"

    def hopeless(self, state: State) -> bool:
        return self.lost(state) or any(row < state.player[0] for row, _ in state.gems)

    def pieces(self, state: State) -> Pieces:
        yield self.exit, "shut" if state.gems else "exit"
        yield from ((crate, "crate") for crate in state.crates)
        yield from ((gem, "gem") for gem in state.gems)
        yield state.player, "player"

    def focus(self, state: State) -> int:
        return state.player[0] + 2  # there is no way back up, so show more of what is below

    def _moved(self, state: State, arrow: str) -> State | None:
        cell = beside(state.player, arrow)
        if self.ground[cell] == "wall" or cell in state.crates:
            return None
        return State(cell, state.crates, state.gems - {cell})


def lay_out(
    rng: Random, ledges: int, width: int = 7, spikes: int = 0, crates: int = 0, gems: int = 0
) -> Shaft:
    """The player starts on the top ledge. A ledge with spikes under one gap has a second gap."""
    ground = room(3 * ledges + 1, width)
    columns = range(1, width + 1)
    rows = range(2, 3 * ledges + 2, 3)
    spiked = rng.sample(rows, spikes)
    gaps = []
    for row in rows:
        ground.update({(row, col): "wall" for col in columns})
        safe, deadly = rng.sample(columns, 2)
        gaps.append((row, safe))
        ground[row, safe] = "floor"
        if row in spiked:
            ground[row, deadly], ground[row + 2, deadly] = "floor", "spikes"
    standing = [
        cell
        for cell, name in ground.items()
        if name == "floor" and ground[beside(cell, "down")] == "wall"
    ]
    player = rng.choice([cell for cell in standing if cell[0] < rows[0]])
    way_out = rng.choice([cell for cell in standing if cell[0] > rows[-1]])
    loose = rng.sample([cell for cell in standing if cell not in (player, way_out)], gems)
    return Shaft(
        ground, State(player, frozenset(rng.sample(gaps, crates)), frozenset(loose)), way_out
    )


SHAFT = Family(
    name="shaft",
    title="Gravity in a scrolling shaft",
    actions=ACTIONS,
    sprites=BASIC_SPRITES
    | {"wall": {"solid": "wall", "specks": "ink"}, "exit": EXIT, "shut": {"corners": "exit"}}
    | {"spikes": {"teeth": "hazard"}, "crate": {"solid": "crate", "cross": "ink"}, "gem": GEM},
    stages=(
        Stage(partial(lay_out, ledges=2), range(8, 13)),
        Stage(partial(lay_out, ledges=5), range(12, 21)),
        Stage(partial(lay_out, ledges=6, spikes=3), range(14, 27)),
        Stage(partial(lay_out, ledges=7, width=9, spikes=3, crates=3), range(20, 37)),
        Stage(partial(lay_out, ledges=8, width=9, spikes=3, crates=3, gems=2), range(26, 47)),
    ),
    mini_stages=(
        Stage(partial(lay_out, ledges=1, width=3), range(2, 3)),
        Stage(partial(lay_out, ledges=1, width=4), range(3, 6)),
    ),
)
