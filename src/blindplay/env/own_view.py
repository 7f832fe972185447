"""What a report says in place of the changes, for a player who has set a view of its own."""

from collections.abc import Sequence
from dataclasses import dataclass

from blindplay.perception.grids import Box, some, span

NAMED_PLACES = 3


@dataclass(frozen=True)
class Viewed:
    """The result of the player's function on the board after a call."""

    text: str
    missed: Sequence[Box] = ()  # changes that made no difference to it
    failed: bool = False  # then `text` is the error

    def lines(self, changes: Sequence[str]) -> list[str]:
        """The view, and the usual `changes` too wherever it cannot stand for them."""
        if self.failed:
            return [*changes, f"Your view failed: {self.text}"]
        view = f"Your view:{'\n' if '\n' in self.text else ' '}{self.text}"
        if not self.missed:
            # What had no effect, and what is new, are no part of a picture of the board.
            return [view, *(line for line in changes if line.startswith(("No", "Only", "New")))]
        where = some([span(box) for box in self.missed], NAMED_PLACES, "; ")
        return [view, f"It missed a change of the cells in {where}. All changes:", *changes]
