"""`tiles` and `click_tile`: the map that reports print, for the player's code."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from blindplay.core.actions import Action
from blindplay.sandbox.guest.proxy import GameProxy

if TYPE_CHECKING:
    from blindplay.perception.layout import Layout
    from blindplay.perception.legend import Legend
    from blindplay.perception.tiles import Tiles


class Maps:
    def __init__(self, game: GameProxy) -> None:
        self._game = game
        # Symbols for kinds that reports have not named, and each level's own choice of lattice.
        self.choices: tuple[Legend | None, dict[int, Any]] = None, {}

    def tiles(self, grid: Any = None, pitch: Any = None, offset: Any = None) -> "Tiles":
        """The printed map as it is now: t[row, col], .rows, .find(symbol), .click(row, col).

        Also .to_cell(tile), .to_tile(cell), .cells[row, col] and .grid (the kinds as numbers).
        After a scroll, .rows[0][0] is tile .corner; tiles(world_map()) has all that was seen.
        `pitch` and `offset` cut the whole board in other tiles, for the rest of the level.
        """
        from blindplay.perception.grids import as_grid
        from blindplay.perception.legend import Legend
        from blindplay.perception.tiles import tiles
        from blindplay.perception.world_map import WorldMap

        game = self._game
        printed, named = game.ask("map")
        legend, chosen = self.choices
        legend = legend or Legend.private(game.symbols)
        legend.kinds |= named
        self.choices = legend, chosen
        board, level = as_grid(game.obs.grid if grid is None else grid), game.obs.level
        of_this_level = board.shape == game.obs.grid.shape and not self._is_earlier(board)
        if pitch is None and offset is None and of_this_level:
            pitch, offset = chosen.get(level, (None, None))
        if printed and _agrees(printed, pitch, offset):
            if isinstance(grid, WorldMap):
                return _read(board, grid.layout(printed), legend)
            if of_this_level:
                chosen.pop(level, None)
                return replace(_read(board, printed, legend), note=self._note(board, printed))
        if pitch is None and offset is None and of_this_level:
            pitch, offset = self._guess(board)
        found = tiles(board, pitch=pitch, offset=offset, legend=legend, ignore=game.timer_mask)
        if board is game.obs.grid and found.pitch != (1, 1):  # (1, 1) is no guess at all
            chosen[level] = found.pitch, found.offset
        return found

    def click_tile(self, row: Any, col: int | None = None) -> Action:
        """The action that clicks the middle of a tile of the map: act(click_tile(2, 3))."""
        return self.tiles().click(row, col)

    def _guess(self, board: Any) -> Any:
        from blindplay.perception.lattice import guess_lattice

        steps = [step for step in self._game.steps if step.level == self._game.obs.level]
        return guess_lattice(board, self._game.timer_mask, steps=steps)

    def _is_earlier(self, board: Any) -> bool:
        """Whether it is a board of a level that has been won, which had a map of its own."""
        obs = self._game.obs
        earlier = (step for step in self._game.steps if step.level < obs.level)
        return board is not obs.grid and any(board is s.before or board is s.after for s in earlier)

    def _note(self, board: Any, layout: "Layout") -> str:
        from blindplay.perception.grids import span
        from blindplay.perception.sketch import bounds

        game = self._game
        first = next((step.before for step in game.steps if step.level == game.obs.level), board)
        box = bounds((board != first) & layout.outside(board.shape) & ~game.timer_mask)
        return f"Outside the map, cells have changed in {span(box)}." if box else ""


def _agrees(layout: "Layout", pitch: Any, offset: Any) -> bool:
    """Whether a call asks for nothing else than this map."""
    tiling = layout.tiling
    return (pitch is None or _equal(pitch, tiling.pitch)) and (
        offset is None or _equal(offset, tiling.origin)
    )


def _equal(given: Any, pair: tuple[int, int]) -> bool:
    return (tuple(given) if isinstance(given, tuple | list) else (given, given)) == pair


def _read(board: Any, layout: "Layout", legend: "Legend") -> "Tiles":
    from blindplay.perception.tiles import read

    legend.learn(layout.kinds(board, legend))
    return read(board, layout, legend)
