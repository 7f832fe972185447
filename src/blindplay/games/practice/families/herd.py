"""Click a piece, then move it to the pad of its colour. Later: gates, and pieces on rails."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import NamedTuple

from blindplay.core.actions import ARROWS
from blindplay.games.practice.layouts import BASIC_SPRITES, beside, cells_of, room, scatter
from blindplay.games.practice.rules import Cell, Family, Ground, Move, Pieces, Puzzle, Stage

# The arrows that a piece obeys, by the mark that it wears.
OBEYS = {"free": tuple(ARROWS), "across": ("left", "right"), "upright": ("up", "down")}


class State(NamedTuple):
    cells: tuple[Cell, ...]
    selected: int | None = None


@dataclass
class Herd(Puzzle[State]):
    ground: Ground
    start: State
    pads: tuple[Cell, ...]
    marks: Sequence[str]

    def moves(self, state: State) -> Sequence[Move]:
        arrows = () if state.selected is None else OBEYS[self.marks[state.selected]]
        return (*arrows, *state.cells)

    def play(self, state: State, move: Move) -> list[State]:
        cells, piece = state
        if not isinstance(move, str):
            return [State(cells, cells.index(move))]
        assert piece is not None
        cell = beside(cells[piece], move)
        if cell in cells or cell not in self._open_to[piece]:
            return [state]
        return [State((*cells[:piece], cell, *cells[piece + 1 :]), piece)]

    def won(self, state: State) -> bool:
        return state.cells == self.pads

    def pieces(self, state: State) -> Pieces:
        for piece, cell in enumerate(state.cells):
            yield cell, f"piece{piece}"
            yield cell, self.marks[piece]
            if piece == state.selected:
                yield cell, "selected"

    @cached_property
    def _open_to(self) -> list[set[Cell]]:
        return [
            {
                cell
                for cell, name in self.ground.items()
                if name in ("floor", f"gate{piece}") or cell in self.pads
            }
            for piece in range(len(self.pads))
        ]


def lay_out(
    rng: Random, rows: int, cols: int, marks: Sequence[str], walls: int = 0, gates: int = 0
) -> Herd:
    ground = room(rows, cols)
    pads: list[Cell] = []
    cells: list[Cell] = []
    for piece, mark in enumerate(marks):
        (pad,) = scatter(rng, ground, f"pad{piece}")
        starts = [
            (row, col)
            for row, col in cells_of(ground, "floor")
            if {"free": True, "across": row == pad[0], "upright": col == pad[1]}[mark]
        ]
        pads.append(pad)
        cells.append(rng.choice(starts))
        ground[cells[-1]] = "taken"  # for now, so that nothing is scattered under a piece
    scatter(rng, ground, "wall", walls)
    for gate in range(gates):
        scatter(rng, ground, f"gate{gate % 2}")
    ground.update(dict.fromkeys(cells, "floor"))
    return Herd(ground, State(tuple(cells)), tuple(pads), marks)


def _stage(marks: str, lengths: range, **layout: int) -> Stage:
    return Stage(lambda rng: lay_out(rng, marks=marks.split(), **layout), lengths)


HERD = Family(
    name="herd",
    title="Select a piece, then move it",
    actions=(*ARROWS, "click"),
    sprites={name: BASIC_SPRITES[name] for name in ("floor", "wall")}
    | {f"piece{n}": {"disc": f"piece{n}"} for n in range(3)}
    | {f"pad{n}": {"dot": "pad", "ring": f"piece{n}"} for n in range(3)}
    | {f"gate{n}": {"checks": f"piece{n}"} for n in range(2)}
    | {"free": {}, "across": {"across": "floor"}, "upright": {"upright": "floor"}}
    | {"selected": {"corners": "selected"}},
    stages=(
        _stage("free", range(5, 8), rows=4, cols=5),
        _stage("free free", range(9, 15), rows=4, cols=6, walls=4),
        _stage("free free", range(12, 23), rows=5, cols=6, walls=4, gates=6),
        _stage("across upright free", range(11, 25), rows=4, cols=6, walls=4),
        _stage("across upright free", range(13, 33), rows=5, cols=6, walls=5, gates=4),
    ),
    mini_stages=(
        _stage("free", range(2, 4), rows=2, cols=3),
        _stage("free", range(3, 6), rows=3, cols=3, walls=1),
    ),
    tiles=range(5, 9),
)
