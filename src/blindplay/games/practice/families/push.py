"""Push each box onto a target. Later: boxes of two colours, and grates that stop only boxes."""

from dataclasses import dataclass
from functools import cached_property, partial
from random import Random
from typing import NamedTuple

from blindplay.core.actions import ARROWS
from blindplay.games.practice.layouts import BASIC_SPRITES, beside, cells_of, room, scatter
from blindplay.games.practice.rules import Cell, Family, Ground, Pieces, Puzzle, Stage

STOPS_A_BOX = ("wall", "grate")


class State(NamedTuple):
    player: Cell
    boxes: tuple[Cell, ...]


@dataclass
class Push(Puzzle[State]):
    ground: Ground
    start: State
    colours: tuple[int, ...]  # of each box

    def play(self, state: State, move: str) -> list[State]:
        cell, boxes = beside(state.player, move), state.boxes
        if self.ground[cell] == "wall":
            return [state]
        if cell in boxes:
            beyond = beside(cell, move)
            if beyond in boxes or self.ground[beyond] in STOPS_A_BOX:
                return [state]
            boxes = tuple(beyond if box == cell else box for box in boxes)
        return [State(cell, boxes)]

    def won(self, state: State) -> bool:
        pairs = zip(state.boxes, self.colours, strict=True)
        return all(self.ground[box] == f"target{colour}" for box, colour in pairs)

    def hopeless(self, state: State) -> bool:
        return not self._live_cells.issuperset(state.boxes)

    def pieces(self, state: State) -> Pieces:
        for box, colour in zip(state.boxes, self.colours, strict=True):
            yield box, f"home{colour}" if self.ground[box] == f"target{colour}" else f"box{colour}"
        yield state.player, "player"

    @cached_property
    def _live_cells(self) -> set[Cell]:
        """The cells from which a lone box can reach a target."""
        live = [cell for cell, name in self.ground.items() if name.startswith("target")]
        for cell in live:
            for arrow in ARROWS:
                box = beside(cell, arrow)
                if box in live or self.ground[box] in STOPS_A_BOX:
                    continue
                if self.ground[beside(box, arrow)] != "wall":
                    live.append(box)
        return set(live)


def lay_out(
    rng: Random, rows: int, cols: int, colours: tuple[int, ...], walls: int = 0, grates: int = 0
) -> Push:
    ground = room(rows, cols)
    scatter(rng, ground, "wall", walls)
    scatter(rng, ground, "grate", grates)
    for colour in colours:
        scatter(rng, ground, f"target{colour}")
    player, *boxes = rng.sample(cells_of(ground, "floor"), 1 + len(colours))
    return Push(ground, State(player, tuple(boxes)), colours)


PUSH = Family(
    name="push",
    title="A block pusher",
    actions=tuple(ARROWS),
    sprites=BASIC_SPRITES
    | {f"box{n}": {"solid": f"box{n}", "dot": "wall"} for n in range(2)}
    | {f"target{n}": {"dot": "target", "corners": f"box{n}"} for n in range(2)}
    | {f"home{n}": {"inset": "home", "ring": f"box{n}"} for n in range(2)}
    | {"grate": {"checks": "wall"}},
    stages=(
        Stage(partial(lay_out, rows=4, cols=5, colours=(0,), walls=1), range(6, 9)),
        Stage(partial(lay_out, rows=5, cols=6, colours=(0,), walls=5), range(10, 19)),
        Stage(partial(lay_out, rows=5, cols=5, colours=(0, 0), walls=3), range(11, 23)),
        Stage(partial(lay_out, rows=5, cols=5, colours=(0, 1), walls=3), range(13, 27)),
        Stage(partial(lay_out, rows=5, cols=6, colours=(0, 1), walls=3, grates=4), range(15, 35)),
    ),
    mini_stages=(
        Stage(partial(lay_out, rows=3, cols=3, colours=(0,)), range(1, 3)),
        Stage(partial(lay_out, rows=3, cols=4, colours=(0,)), range(2, 6)),
    ),
)
