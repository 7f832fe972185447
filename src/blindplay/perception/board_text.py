"""Boards in words, each leaving out what the reader has from earlier ones. No cell is lost."""

import copy
from collections import defaultdict
from itertools import groupby

import numpy as np

from blindplay.core.steps import Grid, Mask
from blindplay.perception.grids import Point
from blindplay.perception.layout import Layout, overlapping
from blindplay.perception.legend import HIDDEN, UNNAMED, Key, Legend
from blindplay.perception.patterns import extent, length, places
from blindplay.perception.sketch import large_areas, sketch
from blindplay.perception.tiles import Tiles, definitions, heading, numbered, read

_WORTH_LOOKING_BACK = 0.7  # differences are harder to read, so they must be this much shorter
_FOR_A_NEW_BOARD = 0.5  # and more so between levels, where they cut things into fragments
_FEW_TILES = 0.1  # of a new level's map: if no more differ from the last, only they are given
_FEW_WORDS = 0.3  # and only if that takes this share of the words
_NARROW = 2  # columns; a strip this narrow is printed a column to a line
_SCATTERED = 4  # changed tiles in a row from which the row is printed whole
_SHAPES = (
    "Shapes, row by row (*n: n such rows; . shows what is under). "
    "Letters before `at` are that copy's colours, in the order that they come:"
)


class BoardText:
    """What one reader has been told: the legend, the shapes, the map and the last board."""

    def __init__(self, legend: Legend) -> None:
        self._legend = legend
        self._tiles: dict[Key, str] = {}
        self._shapes: dict[Key, str] = {}
        self._world: dict[Point, str] = {}
        self._layout: Layout | None = None
        self._last: Grid | None = None

    def copy(self) -> "BoardText":
        twin = copy.copy(self)
        twin._tiles, twin._world = dict(self._tiles), dict(self._world)
        return twin

    def board(
        self, grid: Grid, layout: Layout | None, whole_legend: bool = False, *, anew: bool = True
    ) -> str:
        """A new board: its map, if it has one, and the things around that."""
        # A reader does not look back further than the last map.
        recent = set(self._world.values())
        self._tiles = {kind: mark for kind, mark in self._tiles.items() if mark in recent}
        if layout is None:
            self._layout, self._world = None, {}
            return "\n".join(
                self._rest(grid, None, _FOR_A_NEW_BOARD if anew else _WORTH_LOOKING_BACK)
            )
        found = read(grid, layout, self._legend)
        lines = found.lines()
        if layout == self._layout and len(self._stale(found)) <= _FEW_TILES * found.grid.size:
            changed = ["The map is as last printed.", *self._changed(found)]
            lines = changed if _length(changed) < _FEW_WORDS * _length(lines) else lines
        self._world = {}
        return self._finish(grid, found, lines, _FOR_A_NEW_BOARD, whole_legend)

    def update(self, grid: Grid, layout: Layout, ignore: Mask) -> str:
        """The same map after a scroll or a change of scene: the tiles that are new or changed.

        Outside the map, the cells in `ignore` are left as they were last printed.
        """
        if self._last is None or self._layout is None:
            return self.board(grid, layout)
        grid = np.where(ignore & layout.outside(grid.shape), self._last, grid)
        found = read(grid, layout, self._legend)
        last, span = self._layout, layout.span
        ends = [("row", span[::2], last.span[::2]), ("col", span[1::2], last.span[1::2])]
        moved = ", ".join(extent(name, *now) for name, now, then in ends if now != then)
        lines = [f"In view: {moved}." if moved else "Tiles that changed:", *self._changed(found)]
        if (layout.window, layout.whole, layout.panels) != (last.window, last.whole, last.panels):
            lines.insert(0, f"{heading(layout)}.")
        return self._finish(
            grid, found, min(lines, found.lines(), key=_length), _WORTH_LOOKING_BACK
        )

    def _finish(
        self, grid: Grid, found: Tiles, lines: list[str], share: float, whole_legend: bool = False
    ) -> str:
        kinds = dict(found.legend)
        if whole_legend:
            named = self._legend.kinds.items()
            kinds |= {mark: kind for kind, (_, mark) in named if kind[0] == found.pitch}
            kinds.pop(UNNAMED, None)
        first = not self._tiles
        if legend := definitions(kinds.items(), self._tiles, found.symbols):
            lines += ["Mixed tiles, row by row (*n: n such rows):"] * first + legend
        self._layout = found.layout
        self._world |= _by_place(found)
        return "\n".join(lines + self._rest(grid, found, share))

    def _stale(self, found: Tiles) -> dict[Point, str]:
        return {at: mark for at, mark in _by_place(found).items() if self._world.get(at) != mark}

    def _changed(self, found: Tiles) -> list[str]:
        """New columns, then whole rows, then single tiles."""
        span, stale, lines = found.layout.span, self._stale(found), []
        rows, cols = range(span.top, span.bottom + 1), range(span.left, span.right + 1)
        unseen = [col for col in cols if all((row, col) not in self._world for row in rows)]
        unseen = [col for col in unseen if any((row, col) in stale for row in rows)]
        if 0 < len(unseen) < len(cols) and unseen[-1] - unseen[0] < len(unseen):
            strip = [line[unseen[0] - span.left :][: len(unseen)] for line in found.rows]
            if len(unseen) <= _NARROW:
                columns = zip(unseen, zip(*strip, strict=True), strict=True)
                lines += [f"col {col}, downwards: {''.join(marks)}" for col, marks in columns]
            else:
                lines += [f"{extent('col', unseen[0], unseen[-1])}:", *numbered(strip, span.top)]
            stale = {at: mark for at, mark in stale.items() if at[1] not in unseen}
        counts = np.bincount([row - span.top for row, _ in stale], minlength=span.height)
        whole = counts >= min(span.width, _SCATTERED + span.width // 16)
        if lines and whole.any():
            lines.append(f"{extent('col', span.left, span.right)}:")
        for printed, run in groupby(range(span.height), whole.__getitem__):
            if printed:
                indices = list(run)
                lines += numbered([found.rows[at] for at in indices], span.top + indices[0])
        singles = defaultdict(list)
        for (row, col), mark in stale.items():
            if not whole[row - span.top]:
                singles[mark].append((row, col))
        if singles:
            lines.append("Now " + "; ".join(f"{m} at {places(at)}" for m, at in singles.items()))
        return lines

    def _rest(self, grid: Grid, found: Tiles | None, share: float) -> list[str]:
        """The cells that no symbol stands for: as differences, if under `share` of the words."""
        last, self._last = self._last, grid
        wanted, lead = np.ones(grid.shape, bool), "Board"
        if found:
            layout, unnamed = found.layout, found.find(UNNAMED)
            wanted, lead = layout.outside(grid.shape), "Around it"
            lead += f" and at each {UNNAMED}" * bool(unnamed)
            for tile in unnamed:
                wanted[overlapping(layout.tiling.box(*tile), layout.window).slices] = True
        if not wanted.any():
            return []
        if last is not None and (last == grid)[wanted].all() and UNNAMED not in lead:
            return [] if found else ["The board is as last printed."]
        areas, symbols = large_areas(grid), self._legend.symbols
        shapes = dict(self._shapes)
        words = sketch(grid, areas, wanted).text(shapes, symbols)
        if last is not None:
            fewer = dict(self._shapes)
            changes = sketch(grid, areas, wanted, over=last).text(fewer, symbols)
            if length(changes) < share * length(words):
                shapes, words = fewer, f"as last printed, then {changes}".replace(" \n", "\n")
        if last is None:
            lead += ", in cells, each over the last"
        if shapes and not self._shapes:
            first, _, others = words.partition("\n")
            words = f"{first}\n{_SHAPES}\n{others}"
        self._shapes = shapes
        return [f"{lead}: {words}"]


def _length(lines: list[str]) -> int:
    return length("\n".join(lines))


def _by_place(found: Tiles) -> dict[Point, str]:
    top, left = found.corner
    return {
        (row, col): mark
        for row, line in enumerate(found.rows, top)
        for col, mark in enumerate(line, left)
        if mark != HIDDEN
    }
