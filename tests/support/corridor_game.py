"""A tiny game in the toolkit's format, with the habits that trip a harness up.

Three levels, each won by two moves right. Up is fatal, left does nothing, a click paints its
cell, space reloads the level from inside, and undo raises half way. Down is not listed. It
draws into one array for ever, and prints.
"""

import numpy as np
from arcengine import ARCBaseGame, Camera, Level

PLAYER, PAINT = 9, 8


class Canvas(Camera):
    def __init__(self, game):
        super().__init__()
        self.game = game
        self.screens = [np.zeros((64, 64), np.int8), np.zeros((64, 64), np.int8)]

    def render(self, sprites):
        self.screens.reverse()
        screen = self.screens[0]
        screen[:] = self.game.level_index + 1
        screen[30:34, 20 + 4 * self.game.place : 24 + 4 * self.game.place] = PLAYER
        for row, col in self.game.painted:
            screen[row, col] = PAINT
        return screen


class Corridor(ARCBaseGame):
    def __init__(self):
        levels = [Level() for _ in range(3)]
        super().__init__("corridor", levels, Canvas(self), available_actions=[1, 3, 4, 5, 6, 7])
        print("a game that prints")

    def on_set_level(self, level):
        self.place, self.painted = 0, []

    def step(self):
        match self.action.id.value:
            case 1:
                self.lose()
            case 4:
                self.place += 1
                if self.place == 2:
                    self.next_level()
            case 5:
                self.level_reset()
            case 6:
                self.painted.append((self.action.data["y"], self.action.data["x"]))
            case 7:
                self.place = -1
                raise ZeroDivisionError("a bug in the game")
        self.complete_action()
