"""`set_view`: the player's own way of writing the board down, which reports then use."""

import contextlib
import io
from collections.abc import Callable
from typing import Any

import numpy as np

from blindplay.core.steps import Grid
from blindplay.sandbox.guest.protocol import MAX_VIEW_CHARACTERS
from blindplay.sandbox.guest.proxy import GameProxy


class OwnView:
    def __init__(self, game: GameProxy) -> None:
        self._game = game
        self.function: Callable[[Grid], object] | None = None
        self._first = 0  # the present call's first step

    def set_view(self, function: Callable[[Grid], object] | None) -> None:
        """Have reports show `function(grid)`, a text or a state, in place of the changes.

        They still tell any change that makes no difference to it. set_view(None) undoes this.
        """
        if function is not None and not callable(function):
            raise TypeError("set_view takes a function of the grid, or None")
        if function is not None:
            self._text(function, self._game.obs.grid)  # so that a mistake shows at once
        self.function = function

    def begin_call(self) -> None:
        self._first = len(self._game.steps)

    def report(self) -> None:
        """Send the harness the view after this call's steps, and what it missed."""
        game, function, first = self._game, self.function, self._first
        if function is None or first >= len(game.steps) or game.obs.state == "won":
            return
        from blindplay.perception.blind_spots import blind_spots

        try:
            text = self._text(function, game.obs.grid)
        except Exception as error:
            game.ask("view", text=f"{type(error).__name__}: {error}"[:300], failed=True)
            return

        def tried(grid: Grid) -> object:
            try:
                return self._text(function, grid)
            except Exception:
                return object()  # equal to nothing: a view that fails has noticed something

        before = game.steps[first].before
        for step in game.steps[first:]:  # only the last life is told
            if step.next_level is not None or step.action == "reset":
                before = step.after if step.next_level is None else step.next_level
        missed = blind_spots(tried, before, game.obs.grid, game.timer_mask)
        game.ask("view", text=_cut(text), missed=[list(box) for box in missed])

    def _text(self, function: Callable[[Grid], object], grid: Grid) -> str:
        """What the function returns, or else what it prints."""
        printed = io.StringIO()
        with (
            contextlib.redirect_stdout(printed),
            np.printoptions(threshold=MAX_VIEW_CHARACTERS, legacy="1.25"),  # 3, not np.int64(3)
            self._game.looking_only(),
        ):
            value = function(grid.copy())
            return (printed.getvalue() if value is None else _written(value)).strip("\n") or "None"


def _cut(text: str) -> str:
    return (
        text if len(text) <= MAX_VIEW_CHARACTERS else f"{text[: MAX_VIEW_CHARACTERS - 9]}... (cut)"
    )


def _written(value: Any) -> str:
    if isinstance(value, list | tuple) and value and all(isinstance(row, str) for row in value):
        return "\n".join(value)
    return str(value)
