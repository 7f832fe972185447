"""Tiny games drawn as text, each for one habit of an agent that has no model."""

import numpy as np

from blindplay.core.actions import ARROWS
from blindplay.core.steps import Response, own_frames
from tests.support.players import play_out
from tests.support.sessions import open_env

TILE, MARGIN = 4, 8
COLOURS = {".": 5, "#": 3, "@": 9, "G": 14, "X": 8, "a": 11, "b": 12, "c": 15}
LIFE = 64  # actions, where there is a timer bar


class Toy:
    """Arrows move "@", which "#" stops and "X" kills. Reaching or clicking "G" wins a level.

    A click on "a" switches a lamp. Other letters do nothing.
    """

    baselines = None

    def __init__(self, *levels, available=tuple(ARROWS), bar=False, arrows=ARROWS):
        self.levels = [np.array([list(row) for row in level.split()]) for level in levels]
        self.available, self.bar, self.arrows = available, bar, arrows
        self.level = 0
        self.restart()
        self.opening = self.respond()

    def restart(self):
        self.tiles = self.levels[self.level].copy()
        self.place = next(map(tuple, np.argwhere(self.tiles == "@")), None)
        self.tiles[self.tiles == "@"] = "."
        self.age, self.lamp = 0, False

    def send(self, action):
        if action == "reset":
            self.restart()
            return self.respond()
        self.age += 1
        touched = self.touch(action)
        self.lamp ^= touched == "a" and action.name == "click"
        if touched == "G":
            self.level += 1
            if self.level == len(self.levels):
                return self.respond("won")
            self.restart()
        return self.respond("dead" if touched == "X" or self.bar * self.age == LIFE else "playing")

    def touch(self, action):
        if action.position:
            return self.tile(*((part - MARGIN) // TILE for part in action.position))
        place = tuple(np.add(self.place or (0, 0), self.arrows.get(action, (0, 0))))
        if self.place and self.tile(*place) != "#":
            self.place = place
        return self.tile(*place)

    def tile(self, row, col):
        rows, cols = self.tiles.shape
        return self.tiles[row, col] if 0 <= row < rows and 0 <= col < cols else "#"

    def draw(self):
        grid = np.full((64, 64), COLOURS["#"])
        for place, tile in np.ndenumerate(self.tiles):
            top, left = (MARGIN + TILE * part for part in place)
            grid[top : top + TILE, left : left + TILE] = COLOURS[
                "@" if place == self.place else tile
            ]
        grid[2:5, 30:33] = self.lamp
        if self.bar:
            grid[63] = np.where(np.arange(64) < LIFE - self.age, 6, 4)
        return grid

    def respond(self, state="playing"):
        frames = own_frames([self.draw()])
        return Response(frames, state, self.level, len(self.levels), self.available)


def played(agent, folder, game, seed=0, max_actions=300):
    """The session after an agent has played a toy, or a practice game given by name."""
    source = {"game": game} if isinstance(game, str) else {"engine": game}
    env = open_env(folder, seed=seed, max_actions=max_actions, **source)
    play_out(agent, env)
    return env.session


def actions(session, level=None):
    return [step.action for step in session.history if level in (None, step.level)]
