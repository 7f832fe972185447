"""Small boards drawn in letters, and steps between them."""

import numpy as np

from blindplay.core.actions import Action
from blindplay.core.palette import LETTERS
from blindplay.core.steps import Step


def sprite(drawing):
    """Rows of letters, separated by spaces; a dot is a gap."""
    return np.array([[LETTERS.find(letter) for letter in row] for row in drawing.split()], np.int8)


def board(*things, floor="K"):
    """A 64x64 board with each (drawing or array, row, col) on it, in order."""
    grid = np.full((64, 64), LETTERS.index(floor), np.int8)
    for drawing, row, col in things:
        cells = sprite(drawing) if isinstance(drawing, str) else drawing
        window = grid[row : row + cells.shape[0], col : col + cells.shape[1]]
        np.copyto(window, cells, where=cells >= 0)
    return grid


def step_through(before, *frames, action="up", index=0, level=1, effect=None, **rest):
    effect = effect or ("none" if np.array_equal(before, frames[-1]) else "board")
    rest.setdefault("outcome", None)
    return Step(index, level, Action(action), before, frames[-1], np.stack(frames), effect, **rest)


def world(seed, size=160):
    """A larger map of 4x4 tiles, for a view to scroll over."""
    tiles = np.random.default_rng(seed).choice([5, 3, 14], (size // 4,) * 2, p=[0.6, 0.35, 0.05])
    return np.kron(tiles, np.ones((4, 4), int)).astype(np.int8)
