"""Remembering what a player has been shown, to say what is new."""

import numpy as np

from blindplay.core.steps import Grid, Mask
from blindplay.perception.bitboard import BitBoard, Cells, Kind, Piece
from blindplay.perception.changes import Diff
from blindplay.perception.grids import TERRAIN_CELLS, UNKNOWN, Box, place, some

ARRIVALS = ("appeared", "recoloured")
NAMED_THINGS = 3


class Seen:
    """The colours met so far, and the pieces: each a colour and a shape, however it is turned."""

    def __init__(self, symbols: str) -> None:
        self._symbols = symbols
        self._colours: set[int] = set()
        self._terrain: set[int] = set()
        self._kinds: set[Kind] = set()  # a quick first test, as they lay
        self._forms: set[tuple[tuple[int, ...], bytes]] = set()

    def learn_board(self, grid: Grid, ignore: Mask) -> str | None:
        """Take in a whole board, and say what on it is new."""
        board = _masked(grid, ignore)
        pieces = list(board.pieces(sum(board.planes.values())))
        # Floors and walls are cut into new shapes on every board, which is no news.
        self._terrain = {piece.colour for piece in pieces if piece.size >= TERRAIN_CELLS}
        return self._learn(board, pieces)

    def learn_change(self, grid: Grid, ignore: Mask, found: Diff) -> str | None:
        """Take in what a diff brought to `grid`, and say what of it is new.

        Only things that arrived whole count. Whatever is passed over, or cut by the edge of the
        view, takes a new shape at every move.
        """
        arrivals = [change.box for change in found if change.kind in ARRIVALS]
        if found.scroll:
            arrivals = [Box(1, 1, grid.shape[0] - 2, grid.shape[1] - 2)]
        if not arrivals and all(self._colours.issuperset(change.new) for change in found):
            return None
        board = _masked(grid, ignore)
        region: Cells = 0
        for box in arrivals:
            region |= board.rectangle(box)
        things = sum(plane for c, plane in board.planes.items() if c not in self._terrain)
        pieces = [p for p in board.pieces(region & things) if p.cells & region == p.cells]
        return self._learn(board, pieces)

    def _learn(self, board: BitBoard, pieces: list[Piece]) -> str | None:
        colours = sorted(board.planes.keys() - self._colours)
        self._colours.update(colours)
        things = [p for p in pieces if p.colour not in self._terrain and self._is_new(board, p)]
        # Frames and fences take a new shape on every board too: only a new colour makes them news.
        things = [p for p in things if p.colour in colours or not _sprawls(board.box(p.cells))]
        things.sort(key=lambda piece: (piece.colour not in colours, -piece.size, piece.start))
        news = []
        if colours:
            letters = ", ".join(self._symbols[colour] for colour in colours)
            news.append(f"colour{'s' * (len(colours) > 1)} {letters}")
        if things:
            boxes = [(self._symbols[p.colour], board.box(p.cells)) for p in things]
            looks = [f"{box.height}x{box.width} {colour} at {place(box)}" for colour, box in boxes]
            news.append(some(looks, NAMED_THINGS))
        return "; ".join(news) or None

    def _is_new(self, board: BitBoard, piece: Piece) -> bool:
        """Whether the piece was unknown until now."""
        if piece.kind in self._kinds:
            return False
        self._kinds.add(piece.kind)
        pattern = board.pattern(piece.cells)
        turns = (pattern, pattern[::-1].T, pattern[::-1, ::-1], pattern.T[::-1])
        form = min((turn.shape, turn.tobytes()) for turn in turns)
        known = form in self._forms
        self._forms.add(form)
        return not known


def _sprawls(box: Box) -> bool:
    return box.height * box.width >= TERRAIN_CELLS


def _masked(grid: Grid, ignore: Mask) -> BitBoard:
    return BitBoard(np.where(ignore, np.int8(UNKNOWN), grid))
