"""Turn and recolour each figure to match the one above it. Later: mirroring, and gears."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import NamedTuple

from blindplay.core.actions import ARROWS
from blindplay.games.practice.layouts import filled
from blindplay.games.practice.rules import Cell, Family, Ground, Pieces, Puzzle, Stage

ACTIONS = (*ARROWS, "space")
PITCH = 4  # cells from one 3x3 figure to the next
TARGET_ROW, FIGURE_ROW, CURSOR_ROW = 1, 5, 8

# No turn or mirror image of these is the same as another, so equal states are equal pictures.
SHAPES = (
    ((0, 1), (0, 2), (1, 0), (1, 1), (2, 1)),
    ((0, 0), (1, 0), (1, 1), (1, 2), (2, 0), (2, 1)),
    ((0, 0), (0, 1), (0, 2), (1, 0), (2, 0), (2, 1)),
    ((0, 0), (1, 0), (1, 1), (1, 2), (2, 2), (2, 1)),
)


class Pose(NamedTuple):
    turns: int
    colour: int
    mirrored: bool


class State(NamedTuple):
    cursor: int
    poses: tuple[Pose, ...]


@dataclass
class Match(Puzzle[State]):
    ground: Ground
    start: State
    shapes: Sequence[Sequence[Cell]]
    targets: tuple[Pose, ...]
    colours: int
    mirror: bool  # whether space mirrors the first figure
    geared: bool  # whether turning the first figure turns the second as well

    def moves(self, state: State) -> Sequence[str]:
        return ACTIONS

    def play(self, state: State, move: str) -> list[State]:
        cursor, poses = state.cursor, list(state.poses)
        turns, colour, mirrored = poses[cursor]
        if move in ("left", "right"):
            cursor = min(max(cursor + ARROWS[move][1], 0), len(poses) - 1)
        elif move == "down":
            poses[cursor] = Pose(turns, (colour + 1) % self.colours, mirrored)
        elif move == "up":
            for index in (0, 1) if self.geared and cursor == 0 else (cursor,):
                turns, colour, mirrored = poses[index]
                poses[index] = Pose((turns + 1) % 4, colour, mirrored)
        elif self.mirror and cursor == 0:
            poses[cursor] = Pose(-turns % 4, colour, not mirrored)
        return [State(cursor, tuple(poses))]

    def won(self, state: State) -> bool:
        return state.poses == self.targets

    def pieces(self, state: State) -> Pieces:
        for top, poses in ((TARGET_ROW, self.targets), (FIGURE_ROW, state.poses)):
            for index, (shape, pose) in enumerate(zip(self.shapes, poses, strict=True)):
                for row, col in _posed(shape, pose):
                    yield (top + row, PITCH * index + 1 + col), f"paint{pose.colour}"
        yield (CURSOR_ROW, PITCH * state.cursor + 2), "cursor"


def _posed(shape: Sequence[Cell], pose: Pose) -> list[Cell]:
    cells = [(row, 2 - col if pose.mirrored else col) for row, col in shape]
    for _ in range(pose.turns):
        cells = [(col, 2 - row) for row, col in cells]
    return cells


def lay_out(
    rng: Random, figures: int, colours: int, mirror: bool = False, geared: bool = False
) -> Match:
    def poses(mirror: bool) -> tuple[Pose, ...]:
        return tuple(
            Pose(rng.randrange(4), rng.randrange(colours), mirror and index == 0)
            for index in range(figures)
        )

    width = PITCH * figures + 1
    ground = filled(CURSOR_ROW + 1, width, "floor") | filled(FIGURE_ROW - 1, width, "wall")
    if mirror:
        ground[FIGURE_ROW - 1, 2] = "mirror"
    if geared:
        ground[FIGURE_ROW + 1, PITCH] = "gear"
    start = State(rng.randrange(figures), poses(mirror))
    return Match(ground, start, rng.sample(SHAPES, figures), poses(False), colours, mirror, geared)


MATCH = Family(
    name="match",
    title="Match a pattern by turning and recolouring",
    actions=ACTIONS,
    sprites={"floor": {}, "wall": {"solid": "wall"}, "cursor": {"diamond": "cursor"}}
    | {f"paint{colour}": {"solid": f"paint{colour}"} for colour in range(3)}
    | {"mirror": {"across": "mirror"}, "gear": {"cross": "gear", "dot": "ink"}},
    stages=(
        Stage(partial(lay_out, figures=2, colours=2), range(6, 8)),
        Stage(partial(lay_out, figures=2, colours=3), range(8, 12)),
        Stage(partial(lay_out, figures=2, colours=3, mirror=True), range(8, 13)),
        Stage(partial(lay_out, figures=3, colours=2, geared=True), range(9, 15)),
        Stage(partial(lay_out, figures=3, colours=2, mirror=True, geared=True), range(10, 17)),
    ),
    mini_stages=(
        Stage(partial(lay_out, figures=1, colours=2), range(1, 3)),
        Stage(partial(lay_out, figures=1, colours=3), range(2, 6)),
    ),
    tiles=range(3, 6),
)
