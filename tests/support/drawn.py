"""Steps made from boards that a test draws itself."""

import numpy as np

from blindplay.core.actions import Action
from blindplay.core.steps import Response, advance, first_observation, own_frames
from blindplay.perception.timer import TimerBar

FLOOR = 5


def board(*patches):
    """A board from (index, colour) pairs, such as `(np.s_[63, :10], 3)`."""
    grid = np.full((64, 64), FLOOR, np.int8)
    for index, colour in patches:
        grid[index] = colour
    return grid


class DrawnGame:
    def __init__(self, start, available=("up", "down", "left", "right")):
        self.available = available
        self.obs = first_observation(Response(own_frames([start]), "playing", 0, 9, available))
        self.timer = TimerBar()

    def play(self, action, grid, outcome=None):
        """The judged step of an action that leads to `grid`."""
        state = {"death": "dead", "win": "won"}.get(outcome, "playing")
        completed = self.obs.levels_completed + (outcome in ("level", "win"))
        response = Response(own_frames([grid]), state, completed, 9, self.available)
        step, self.obs = advance(self.obs, Action(action), response)
        return step.with_effect(self.timer.observe(step))
