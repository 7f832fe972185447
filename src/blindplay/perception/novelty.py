"""Remembering what a player has been shown, to say what is new."""

import numpy as np

from blindplay.core.steps import Grid, Mask
from blindplay.perception.bitboard import BitBoard, Kind
from blindplay.perception.changes import Diff
from blindplay.perception.grids import UNKNOWN, place, some

ARRIVALS = ("appeared", "recoloured", "uncovered")


class Seen:
    """The colours and the kinds of piece (a colour and a shape) met so far."""

    def __init__(self, symbols: str) -> None:
        self._symbols = symbols
        self._colours: set[int] = set()
        self._kinds: set[Kind] = set()

    def learn_board(self, grid: Grid, ignore: Mask) -> str | None:
        """Take in a whole board, and say what on it is new."""
        board = _masked(grid, ignore)
        return self._learn(board, sum(board.planes.values()), limit=5)

    def learn_change(self, grid: Grid, ignore: Mask, found: Diff) -> str | None:
        """Take in what a diff brought to `grid`, and say what of it is new.

        Only things that arrived whole count. Whatever is passed over or cut by the edge of the
        view takes a new shape at every move.
        """
        arrivals = [change.box for change in found if change.kind in ARRIVALS]
        if not (found.scroll or arrivals) and all(self._colours.issuperset(c.new) for c in found):
            return None
        board = _masked(grid, ignore)
        if found.scroll:
            whole = board.box(sum(board.planes.values()))
            arrivals = [
                type(whole)(whole.top + 1, whole.left + 1, whole.bottom - 1, whole.right - 1)
            ]
        region = 0
        for box in arrivals:
            region |= board.rectangle(box)
        return self._learn(board, region, limit=3)

    def _learn(self, board: BitBoard, region: int, limit: int) -> str | None:
        colours = sorted(board.planes.keys() - self._colours)
        self._colours.update(colours)
        fresh = {
            piece.kind: piece
            for piece in reversed(list(board.pieces(region)))
            if piece.kind not in self._kinds and piece.cells & region == piece.cells
        }
        self._kinds.update(fresh)
        # Floors and walls have a new shape on every board, which is no news.
        things = [piece for piece in fresh.values() if piece.size * 16 < board.grid.size]
        things.sort(key=lambda piece: (piece.colour not in colours, -piece.size, piece.start))
        news = []
        if colours:
            letters = ", ".join(self._symbols[colour] for colour in colours)
            news.append(f"colour{'s' * (len(colours) > 1)} {letters}")
        if things:
            boxes = [(self._symbols[p.colour], board.box(p.cells)) for p in things]
            looks = [f"{box.height}x{box.width} {colour} at {place(box)}" for colour, box in boxes]
            news.append(some(looks, limit))
        return "; ".join(news) or None


def _masked(grid: Grid, ignore: Mask) -> BitBoard:
    return BitBoard(np.where(ignore, np.int8(UNKNOWN), grid))
