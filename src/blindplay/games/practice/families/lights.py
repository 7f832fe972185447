"""Click lamps until all are lit. Later: lamps wired to others, and lamps that take no click."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from random import Random

from blindplay.games.practice.layouts import filled
from blindplay.games.practice.rules import Cell, Family, Ground, Pieces, Puzzle, Stage

type Dark = frozenset[Cell]

# Whether a lamp, named after its mark, switches the one so many rows and columns away.
WIRING = {
    "plain": lambda rows, cols: rows + cols == 0,
    "plus": lambda rows, cols: rows + cols <= 1,
    "across": lambda rows, cols: rows == 0,
    "upright": lambda rows, cols: cols == 0,
}


@dataclass
class Lights(Puzzle[Dark]):
    ground: Ground
    start: Dark
    marks: dict[Cell, str]
    switches: dict[Cell, frozenset[Cell]]

    def moves(self, state: Dark) -> Sequence[Cell]:
        return tuple(self.switches)

    def play(self, state: Dark, move: Cell) -> list[Dark]:
        return [state ^ self.switches[move]]

    def won(self, state: Dark) -> bool:
        return not state

    def pieces(self, state: Dark) -> Pieces:
        for cell, mark in self.marks.items():
            yield cell, "dark" if cell in state else "lit"
            yield cell, mark


def lay_out(rng: Random, rows: int, cols: int, marks: Sequence[str], clicks: int) -> Lights:
    """`marks` is dealt out to the lamps, round after round."""
    ground = filled(rows, cols, "floor")
    lamps = rng.sample(list(ground), len(ground))
    marked = {cell: marks[index % len(marks)] for index, cell in enumerate(lamps)}
    switches = {
        (row, col): frozenset(
            (r, c) for r, c in ground if WIRING[marked[row, col]](abs(r - row), abs(c - col))
        )
        for row, col in ground
        if marked[row, col] in WIRING
    }
    dark: Dark = frozenset()
    for cell in rng.sample(list(switches), clicks):
        dark ^= switches[cell]
    return Lights(ground, dark, marked, switches)


def _stage(rows: int, cols: int, marks: str, clicks: int) -> Stage:
    lamps = partial(lay_out, rows=rows, cols=cols, marks=marks.split(), clicks=clicks)
    return Stage(lamps, range(clicks, clicks + 1))


LIGHTS = Family(
    name="lights",
    title="A click puzzle of wired lamps",
    actions=("click",),
    sprites={
        "floor": {},
        "lit": {"inset": "lamp"},
        "dark": {"inset": "wall"},
        "plain": {},
        "plus": {"plus": "wire"},
        "across": {"across": "wire"},
        "upright": {"upright": "wire"},
        "sealed": {"ring": "seal"},
    },
    stages=(
        _stage(2, 2, "plain", 3),
        _stage(2, 3, "plus plain", 4),
        _stage(3, 3, "plus", 4),
        _stage(3, 4, "across upright plus", 5),
        _stage(4, 4, "plus across sealed upright", 6),
    ),
    mini_stages=(_stage(2, 2, "plain", 1), _stage(2, 3, "plain", 2), _stage(3, 3, "plain", 3)),
    tiles=range(8, 13),
)
