"""Sprites at any tile size, painted from a few shapes."""

import functools
from collections.abc import Mapping

import numpy as np

from blindplay.core.steps import Grid, Mask
from blindplay.games.practice.rules import Sprite

CLEAR = -1


def paint(sprite: Sprite, tile: int, colours: Mapping[str, int]) -> Grid:
    """A sprite's pixels. A tile of one pixel shows the sprite's first colour."""
    pixels = np.full((tile, tile), CLEAR, dtype=np.int8)
    for shape, role in sprite.items():
        if tile == 1:
            return np.full_like(pixels, colours[role])
        pixels[_shapes(tile)[shape]] = colours[role]
    return pixels


@functools.cache
def _shapes(tile: int) -> dict[str, Mask]:
    row, col = np.indices((tile, tile))
    last = tile - 1
    # Distances from the centre in half pixels, so that even and odd tiles are both symmetric.
    down, across = abs(2 * row - last), abs(2 * col - last)
    far, near = np.maximum(down, across), np.minimum(down, across)
    core, arm = max(1, tile // 4), max(3, tile // 2)
    return {
        "solid": far <= last,
        "inset": far < last,
        "ring": far == last,
        "disc": near < last,
        "corners": (far == last) & (near >= last - 2 * (tile // 6)),
        "dot": far <= core,
        "diamond": down + across <= tile,
        "cross": down == across,
        "plus": (near <= 1) & (far <= arm),
        "across": (down <= 1) & (across <= arm),
        "upright": (across <= 1) & (down <= arm),
        "checks": (row + col) % 2 == 0,
        "specks": (row % 2 == 1) & ((col + row) % 4 == 2),
        "teeth": (row >= last - 1) | ((row > 0) & (col % 2 == 1)),
        "brick": (row < last) & (col < last),
        "key": (row == tile // 2) | ((col < 2) & (abs(row - tile // 2) <= 1)),
    }
