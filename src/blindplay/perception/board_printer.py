"""When a player is shown the board, and how much of it."""

from blindplay.core.steps import Grid, Mask, Step
from blindplay.perception.atlas import Atlas
from blindplay.perception.board_text import BoardText
from blindplay.perception.grids import Box
from blindplay.perception.layout import CELLS, Layout
from blindplay.perception.tiling import Tiling

_SCENE_CHARACTERS = 700
_UPDATE_CHARACTERS = 400
_NO_CELLS = Box(0, 0, -1, -1)


class BoardPrinter:
    def __init__(self, symbols: str) -> None:
        self.atlas = Atlas(symbols)
        self._text = BoardText(self.atlas.legend)
        self._printed: tuple[int, int, Layout | None] = (0, 0, None)
        self._level = 0  # of the last board printed

    @property
    def tiling(self) -> Tiling | None:
        """The map's tiles as they lie now, or None where places are given in cells."""
        layout = self.atlas.layout
        return layout.tiling if layout and layout.tiling != CELLS else None

    @property
    def window(self) -> Box | None:
        """The cells where places are given in tiles: none, if movers would need both units."""
        if self.atlas.moves_between_tiles:
            return _NO_CELLS
        return self.atlas.layout.window if self.tiling and self.atlas.layout else None

    def observe(self, step: Step, ignore: Mask) -> None:
        self.atlas.observe(step, ignore)

    def opening(self, level: int, grid: Grid) -> str:
        """The whole board and legend, for a reader who has seen neither, or has lost them."""
        self.atlas.enter(level, grid)
        self._text = BoardText(self.atlas.legend)
        self._note()
        return self._text.board(grid, self.atlas.layout, whole_legend=True)

    def news(self, grid: Grid, ignore: Mask, crowded: bool = False) -> str:
        """A new level's board, or what a scroll or a new scene brought. Mostly, nothing.

        After a call too `crowded` with changes to tell, what differs from the last printed board.
        """
        atlas, (maps, scenes, layout), level = self.atlas, self._printed, self._level
        self._note()
        if atlas.maps != maps:
            lead = "The board again, on the grid that things move on:\n" * (atlas.level == level)
            return lead + self._text.board(grid, atlas.layout)
        if atlas.layout and atlas.layout != layout:
            return self._text.update(grid, atlas.layout, ignore)
        if atlas.scenes == scenes and not crowded:
            return ""
        # A new room is worth printing. A flash of noise is not, and `text()` has it.
        trial = self._text.copy()
        words = (
            trial.update(grid, layout, ignore) if layout else trial.board(grid, None, anew=False)
        )
        if len(words) > (_UPDATE_CHARACTERS if atlas.scenes == scenes else _SCENE_CHARACTERS):
            return ""
        self._text = trial
        return words

    def _note(self) -> None:
        self._printed = self.atlas.maps, self.atlas.scenes, self.atlas.layout
        self._level = self.atlas.level
