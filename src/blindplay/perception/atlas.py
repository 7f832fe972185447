"""A game's map and legend as play goes on. They depend on the steps alone, so a replay has them."""

from collections import Counter
from dataclasses import replace

import numpy as np

from blindplay.core.actions import ARROWS
from blindplay.core.steps import Grid, Mask, Step
from blindplay.perception.grids import Point
from blindplay.perception.lattice import stride
from blindplay.perception.layout import Layout, enclosing, overlapping
from blindplay.perception.legend import Legend, key
from blindplay.perception.map_candidates import within_bars
from blindplay.perception.map_finder import find_layout
from blindplay.perception.scroll import overlap
from blindplay.perception.shifts import shift_of
from blindplay.perception.sketch import bounds
from blindplay.perception.world_map import panels

# Things that move off the grid make new kinds of tile without end, and would use up the symbols.
_KINDS_A_LEVEL = 8  # that ordinary steps may name
_KINDS_IN_NEW_VIEWS = 48  # a level, that scrolls and changes of scene may name
_MOVES_READ = 12  # a level, for the stride
_SCROLLS_READ = 3  # a level, for panels
_NEW_SCENE = 0.3  # of the board: a step that changes this much shows something else


class Atlas:
    def __init__(self, symbols: str) -> None:
        self.legend = Legend(symbols)
        self.layout: Layout | None = None
        self.level = 0
        self.maps = 0  # how many times the layout has been chosen
        self.scenes = 0  # how many steps have shown something else without scrolling
        self._stride: int | None = None
        self._scrolls = False  # the game has been seen to

    @property
    def moves_between_tiles(self) -> bool:
        """Whether, on a fixed view, this level's arrows were seen to move things off the grid."""
        if not self.layout or self._scrolls or max(self._strides.values(), default=0) < 2:
            return False
        return bool((self._stride or 0) % self.layout.tiling.pitch[0])

    def enter(self, level: int, grid: Grid) -> None:
        """Begin a level, unless it is the present one."""
        if level != self.level:
            self.level, self._camera = level, (0, 0)
            self._strides: Counter[int] = Counter()
            self._moves_left, self._looks_left = _MOVES_READ, _SCROLLS_READ
            self._spare, self._spare_in_views = _KINDS_A_LEVEL, _KINDS_IN_NEW_VIEWS
            self._adopt(grid, find_layout(grid, self.legend, self._stride, needed=self._scrolls))

    def observe(self, step: Step, ignore: Mask) -> None:
        self.enter(step.level, step.before)
        if step.next_level is not None:
            self.enter(step.level + 1, step.next_level)
        elif step.action == "reset":
            self._pan((-self._camera[0], -self._camera[1]))
        elif step.effect == "board" and not step.outcome:  # an ending is often a flash or a fade
            changed = (step.before != step.after) > ignore
            if shift := shift_of(step, ignore):
                self._scroll(step, shift, changed, ignore)
            elif changed.mean() > _NEW_SCENE:
                self.scenes += 1
                self._learn_view(step.after)
            else:
                self._follow_moves(step, ignore)
                self._learn_changes(step.after, changed)

    def _adopt(self, grid: Grid, layout: Layout | None) -> None:
        self.layout = layout
        self.maps += 1
        if layout:
            self.legend.learn(layout.kinds(grid, self.legend))

    def _pan(self, shift: Point) -> None:
        self._camera = (self._camera[0] + shift[0], self._camera[1] + shift[1])
        self.layout = self.layout and self.layout.scrolled(shift)

    def _scroll(self, step: Step, shift: Point, changed: Mask, ignore: Mask) -> None:
        self._scrolls = True
        self._pan(shift)
        if self.layout is None:
            self._adopt(step.after, find_layout(step.after, self.legend, self._stride, needed=True))
            return
        # Only a scroll shows how large the view is: the map may have been cropped to less.
        source, target = overlap(changed.shape, shift)
        carried = np.zeros_like(changed)
        carried[target] = changed[target] & (step.after[target] == step.before[source])
        if moving := bounds(carried):
            tiling, window = self.layout.tiling, self.layout.window
            if tiling.in_tiles(shift) and enclosing(window, moving) != window:
                moving = Layout(tiling, moving).whole
            moving = overlapping(moving, within_bars(step.after))
            if min(moving.height, moving.width) > 0:
                self.layout = replace(self.layout, window=enclosing(window, moving))
        self.layout = self._without_panels(self.layout, step, shift, ignore)
        self._learn_view(step.after)

    def _without_panels(self, layout: Layout, step: Step, shift: Point, ignore: Mask) -> Layout:
        """Or each scroll would make new kinds of tile of a panel and what passes under it."""
        if any((step.before != step.after)[box.slices].mean() > 0.5 for box in layout.panels):
            layout = replace(layout, panels=())  # it was land that looked the same after a scroll
        if layout.panels or not self._looks_left:
            return layout
        self._looks_left -= 1
        found = panels(step.before, step.after, shift, ignore)
        inside = (overlapping(box, layout.window) for box in found)
        return replace(
            layout, panels=tuple(box for box in inside if min(box.height, box.width) > 0)
        )

    def _follow_moves(self, step: Step, ignore: Mask) -> None:
        """Learn the stride, and draw the map anew if things turn out not to move on its tiles."""
        if not self._moves_left or step.action not in ARROWS:
            return
        self._moves_left -= 1
        self._strides.update(size for size, _ in stride(step, ~ignore).most_common(1))
        size, votes = max(self._strides.items(), key=lambda vote: vote[1], default=(0, 0))
        if votes < 2:
            return
        self._stride, self._moves_left = size, 0
        if size > 1 and (not self.layout or size % self.layout.tiling.pitch[0]):
            better = find_layout(step.after, self.legend, size)
            if better and better.tiling.pitch[0] == size:
                self._adopt(step.after, better)

    def _learn_view(self, grid: Grid) -> None:
        if self.layout:
            kinds = self.layout.kinds(grid, self.legend)
            self._spare_in_views -= self.legend.learn(kinds, self._spare_in_views)

    def _learn_changes(self, grid: Grid, changed: Mask) -> None:
        """Name what play brings about, such as a box on its target, as `tiles()` will show it."""
        if not (self.layout and self._spare) or self.layout.tiling.pitch == (1, 1):
            return
        tiling, window = self.layout.tiling, self.layout.window
        tiles = (np.argwhere(changed) - tiling.origin) // tiling.pitch
        boxes = [tiling.box(*tile) for tile in dict.fromkeys(map(tuple, tiles.tolist()))]
        kinds = [key(grid[box.slices]) for box in boxes if enclosing(window, box) == window]
        self._spare -= self.legend.learn(kinds, self._spare)
