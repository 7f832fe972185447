"""Which part of a board is a map, and on which tiles."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from blindplay.core.steps import Grid, Mask
from blindplay.perception.grids import UNKNOWN, Box, Point
from blindplay.perception.legend import Key, Legend, pattern_of
from blindplay.perception.tiling import Tiling

CELLS = Tiling((1, 1), (0, 0))  # tiles that are the board's own cells


@dataclass(frozen=True)
class Layout:
    tiling: Tiling
    window: Box  # the board's cells that the map covers; its edges may cut through tiles
    panels: tuple[Box, ...] = ()  # fixed over the window, hiding what scrolls beneath

    @property
    def span(self) -> Box:
        """The tiles in the window, by their numbers."""
        to_tile = self.tiling.to_tile
        return Box(*to_tile(*self.window[:2]), *to_tile(*self.window[2:]))

    @property
    def whole(self) -> Box:
        """The window, widened to whole tiles."""
        span, box = self.span, self.tiling.box
        return Box(*box(*span[:2])[:2], *box(*span[2:])[2:])

    def scrolled(self, shift: Point) -> "Layout":
        return replace(self, tiling=self.tiling.scrolled(shift))

    def outside(self, shape: tuple[int, ...]) -> Mask:
        mask = np.ones(shape, bool)
        mask[self.window.slices] = False
        for panel in self.panels:
            mask[panel.slices] = True
        return mask

    def cells(self, board: Grid) -> Grid:
        """Each tile's cells, as (rows, cols, height, width), with -1 where they are hidden."""
        whole, window, span = self.whole, self.window, self.span
        if self.panels:
            board = np.where(self.outside(board.shape), np.int8(UNKNOWN), board)
        covered = np.full((whole.height, whole.width), UNKNOWN, np.int8)
        inside = covered[window.top - whole.top :, window.left - whole.left :]
        inside[: window.height, : window.width] = board[window.slices]
        height, width = self.tiling.pitch
        return covered.reshape(span.height, height, span.width, width).swapaxes(1, 2)

    def kinds(self, board: Grid, legend: Legend) -> list[Key]:
        """Each tile's kind, row by row. A cut tile is taken for the commonest kind that it fits."""
        pitch, cells = self.tiling.pitch, self.cells(board).tobytes()
        size = pitch[0] * pitch[1]
        kinds: list[Key] = [(pitch, cells[at : at + size]) for at in range(0, len(cells), size)]
        if self.whole == self.window and not self.panels:
            return kinds
        counts = Counter(kinds)
        cut = [kind for kind in counts if 0 < kind[1].count(UNKNOWN % 256) < size]
        known = [kind for kind, _ in counts.most_common()] + list(legend.kinds)
        known = [kind for kind in known if kind[0] == pitch and UNKNOWN % 256 not in kind[1]]
        known += [(pitch, bytes([colour]) * size) for colour in range(len(legend.symbols))]
        patterns = pattern_of(((len(known), size), b"".join(kind[1] for kind in known)))
        guesses = {}
        for kind in cut:
            part = pattern_of(kind).ravel()
            fits = ((patterns == part) | (part == UNKNOWN)).all(axis=1)
            guesses[kind] = known[int(fits.argmax())] if fits.any() else kind
        return [guesses.get(kind, kind) for kind in kinds]


def overlapping(first: Box, second: Box) -> Box:
    return Box(*map(max, first[:2], second[:2]), *map(min, first[2:], second[2:]))


def enclosing(first: Box, second: Box) -> Box:
    return Box(*map(min, first[:2], second[:2]), *map(max, first[2:], second[2:]))
