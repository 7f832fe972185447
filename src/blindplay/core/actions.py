"""Actions, as players spell them."""

import operator
import re
from typing import Self, SupportsIndex

from blindplay.core.errors import Refused

BOARD_SIZE = 64

# A name's index is the toolkit's id for it.
NAMES = ("reset", "up", "down", "left", "right", "space", "click", "undo")
ARROWS = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}

_CLICK = re.compile(r"click\(\s*(-?\d{1,9})\s*,\s*(-?\d{1,9})\s*\)")


class Action(str):
    """An action such as `"up"` or `"click(3, 4)"`.

    It is a string, so that `step.action == "up"` holds and plans print and store as they read.
    """

    __slots__ = ("col", "name", "row")

    name: str
    row: int | None
    col: int | None

    def __new__(cls, text: str) -> Self:
        if isinstance(text, cls):
            return text
        name = text.strip().lower() if isinstance(text, str) else ""
        row = col = None
        if match := _CLICK.fullmatch(name):
            name, row, col = "click", int(match[1]), int(match[2])
        elif name == "click":
            raise Refused("a click needs a position: click(row, col)")
        elif name not in NAMES:
            simple = ", ".join(repr(name) for name in NAMES if name != "click")
            raise Refused(f"{text!r:.60} is not an action; use {simple} or click(row, col)")
        action = super().__new__(cls, name if row is None else f"click({row}, {col})")
        action.name, action.row, action.col = name, row, col
        return action

    def __reduce__(self) -> tuple[type[Self], tuple[str]]:
        return type(self), (str(self),)

    def __repr__(self) -> str:
        return str(self) if self.name == "click" else super().__repr__()

    @property
    def position(self) -> tuple[int, int] | None:
        """The clicked (row, col), or None for any other action."""
        return None if self.row is None or self.col is None else (self.row, self.col)


def click(row: SupportsIndex, col: SupportsIndex) -> Action:
    """The action that clicks a cell. It is played by `act(click(row, col))`."""
    try:
        return Action(f"click({operator.index(row)}, {operator.index(col)})")
    except TypeError:
        raise Refused(f"click(row, col) takes whole numbers, not {row!r}, {col!r}") from None


RESET = Action("reset")
