"""Pieces of layout that several families share."""

from random import Random

from blindplay.core.actions import ARROWS
from blindplay.games.practice.rules import Cell, Ground, Sprite

BASIC_SPRITES: dict[str, Sprite] = {
    "floor": {},
    "wall": {"solid": "wall"},
    "panel": {"solid": "panel"},
    "player": {"disc": "player", "dot": "ink"},
}
EXIT: Sprite = {"ring": "exit", "dot": "exit"}
HAZARD: Sprite = {"cross": "hazard"}
GEM: Sprite = {"diamond": "gem"}


def beside(cell: Cell, arrow: str) -> Cell:
    down, right = ARROWS[arrow]
    return cell[0] + down, cell[1] + right


def filled(rows: int, cols: int, name: str) -> Ground:
    return {(row, col): name for row in range(rows) for col in range(cols)}


def room(rows: int, cols: int) -> Ground:
    """A floor of this size, with a wall around it."""
    ground = filled(rows + 2, cols + 2, "wall")
    return ground | {(row + 1, col + 1): "floor" for row, col in filled(rows, cols, "")}


def cells_of(ground: Ground, name: str) -> list[Cell]:
    return [cell for cell, found in ground.items() if found == name]


def scatter(rng: Random, ground: Ground, name: str, count: int = 1) -> list[Cell]:
    """Put a sprite on some bare floor cells, and return them."""
    cells = rng.sample(cells_of(ground, "floor"), count)
    ground.update(dict.fromkeys(cells, name))
    return cells
