"""Learning a game's timer bar from the steps seen so far."""

import numpy as np

from blindplay.core.steps import Effect, Grid, Mask, Step


class TimerBar:
    def __init__(self) -> None:
        self.mask: Mask = np.zeros((64, 64), bool)  # a new array whenever the estimate changes

    def observe(self, step: Step) -> Effect:
        """Learn from the next step of the game, and judge it."""
        return step.effect

    def actions_left(self, grid: Grid) -> int | None:
        """How many more actions the bar allows, when that can be estimated."""
        return None

    def state_key(self, grid: Grid) -> bytes:
        """A board's identity, with the bar left out."""
        return np.where(self.mask, np.int8(0), grid).tobytes()
