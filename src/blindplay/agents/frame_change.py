"""Brute force that learns which actions change the frame, after the preview's winning idea.

That agent trained a convolutional network online. This one keeps counts, which need no GPU.
It looks at whole frames on purpose: a timer bar makes every action seem to work.
"""

import numpy as np
from numpy.typing import NDArray

from blindplay.agents.random import legal_moves
from blindplay.core.actions import BOARD_SIZE, NAMES, click
from blindplay.core.palette import PALETTE
from blindplay.core.steps import Grid
from blindplay.env.env import Env

PATCH = 4  # clicks are counted by colour and by square patch of this side
_ROWS, _COLS = np.indices((BOARD_SIZE, BOARD_SIZE)) // PATCH
PATCHES = _ROWS * (BOARD_SIZE // PATCH) + _COLS


class ChangeRates:
    """How often each of some numbered things changed the frame."""

    def __init__(self, size: int) -> None:
        self.changed = np.zeros(size)
        self.tried = np.zeros(size)

    def add(self, index: int, changed: bool) -> None:
        self.changed[index] += changed
        self.tried[index] += 1

    def chances(self) -> NDArray[np.float64]:
        """One imagined success makes the untried look best, and keeps every chance above zero."""
        return (self.changed + 1) / (self.tried + 1)


class FrameChangeAgent:
    """Samples actions and click places by their chance of changing the frame."""

    def play(self, env: Env) -> None:
        rng = np.random.default_rng(abs(env.seed))
        self._forget()
        while True:
            names = legal_moves(env)
            grid = env.obs.grid
            weights = self._names.chances()[[NAMES.index(name) for name in names]]
            name = names[_sample(weights, rng)]
            action = name
            if name == "click":
                action = click(*divmod(_sample(self._click_chances(grid), rng), BOARD_SIZE))
            step = env.act(action)
            changed = not np.array_equal(step.before, step.after)
            self._names.add(NAMES.index(name), changed)
            if place := step.action.position:
                self._colours.add(grid[place], changed)
                self._patches.add(PATCHES[place], changed)
            if step.outcome == "level":
                self._forget()

    def _forget(self) -> None:
        self._names = ChangeRates(len(NAMES))
        self._colours = ChangeRates(len(PALETTE))
        self._patches = ChangeRates(PATCHES.max() + 1)

    def _click_chances(self, grid: Grid) -> NDArray[np.float64]:
        return (self._colours.chances().take(grid) * self._patches.chances().take(PATCHES)).ravel()


def _sample(weights: NDArray[np.float64], rng: np.random.Generator) -> int:
    return int(rng.choice(len(weights), p=weights / weights.sum()))
