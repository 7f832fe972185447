"""A game recoloured and reflected: as hard as before for a player, but new to a memory."""

import random
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from blindplay.core.actions import ARROWS, BOARD_SIZE, NAMES, Action, click
from blindplay.core.palette import PALETTE
from blindplay.core.steps import Grid, Response, own_frames
from blindplay.games.engine import Engine

# (transpose, flip rows, flip columns): the two mirrors and the two diagonals. Each undoes itself.
REFLECTIONS = ((False, True, False), (False, False, True), (True, False, False), (True, True, True))

_ARROW_NAMES = {offset: name for name, offset in ARROWS.items()}


@dataclass(frozen=True)
class Disguise:
    colours: tuple[int, ...]  # what each of the game's colours is shown as
    transpose: bool
    flip_rows: bool
    flip_cols: bool

    @classmethod
    def from_seed(cls, seed: int) -> Self:
        """A disguise that changes every colour. Consecutive seeds take each reflection in turn."""
        rng = random.Random(f"disguise {seed}")
        colours = list(range(len(PALETTE)))
        while any(shown == colour for colour, shown in enumerate(colours)):
            # Of the generator's methods, only random() is the same in every version of Python.
            colours.sort(key=lambda _: rng.random())
        return cls(tuple(colours), *REFLECTIONS[seed % len(REFLECTIONS)])

    def frames(self, frames: Grid) -> Grid:
        """The game's (n, 64, 64) frames as the player sees them."""
        if self.transpose:
            frames = frames.swapaxes(1, 2)
        frames = frames[:, :: -1 if self.flip_rows else 1, :: -1 if self.flip_cols else 1]
        return own_frames(np.array(self.colours, np.int8).take(frames))

    def action(self, action: str) -> Action:
        """The player's action for one of the game's, and so also the game's for the player's."""
        action = Action(action)
        if action.position:
            return click(*self._reflect(*action.position, span=BOARD_SIZE - 1))
        return Action(self._name(action.name))

    def response(self, response: Response) -> Response:
        available = sorted(map(self._name, response.available), key=NAMES.index)
        return replace(response, frames=self.frames(response.frames), available=tuple(available))

    def _name(self, name: str) -> str:
        return _ARROW_NAMES[self._reflect(*ARROWS[name], span=0)] if name in ARROWS else name

    def _reflect(self, row: int, col: int, span: int) -> tuple[int, int]:
        if self.transpose:
            row, col = col, row
        return span - row if self.flip_rows else row, span - col if self.flip_cols else col


class DisguisedEngine:
    def __init__(self, engine: Engine, disguise: Disguise) -> None:
        self._engine = engine
        self._disguise = disguise
        self.opening = disguise.response(engine.opening)
        self.baselines = engine.baselines

    def send(self, action: Action) -> Response:
        return self._disguise.response(self._engine.send(self._disguise.action(action)))


def disguised(engine: Engine, seed: int) -> Engine:
    return DisguisedEngine(engine, Disguise.from_seed(seed))
