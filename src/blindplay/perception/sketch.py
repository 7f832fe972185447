"""Cells as a list of things: a background, rectangles, and shapes, each drawn over the last."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blindplay.core.palette import LETTERS, PALETTE
from blindplay.core.steps import Grid, Mask
from blindplay.perception.grids import UNKNOWN, Box, Point
from blindplay.perception.legend import Key, key, pattern_of
from blindplay.perception.patterns import define, drawn, extent, labelled, length, places

_SPRITE_SIDE = 13  # anything up to this size is kept whole, as a shape
_RECTANGLE_TOKENS = 11
_SHAPE_TOKENS = 25  # a large shape is charged this much more: its reader has to count cells
_MOST_PARTS = 7  # rectangles, that one figure may be told as
_MOST_AREAS = 48


class Rectangle(NamedTuple):
    colour: int
    box: Box


class Area(NamedTuple):
    """Touching cells of one colour."""

    colour: int
    box: Box
    size: int


@dataclass(frozen=True)
class Sketch:
    background: int | None  # None: the things are drawn over an earlier board
    rectangles: list[Rectangle]
    shapes: dict[Key, list[Point]]
    size: tuple[int, ...]

    def text(self, names: dict[Key, str], symbols: str) -> str:
        """The sketch in words. New shapes are defined, and added to `names`."""
        parts = [] if self.background is None else [f"all {symbols[self.background]}"]
        for _, run in groupby(self.rectangles, lambda r: (r.colour, r.box.height, r.box.width)):
            parts += self._rectangles(list(run), symbols)
        lines = ["; ".join(parts)]
        for shape, points in self.shapes.items():
            if shape in names:
                lines.append(f"{names[shape]} at {places(points)}")
            else:
                words = define(shape, names, symbols)
                names[shape] = f"s{len(names) + 1}"
                lines.append(labelled(f"{names[shape]} at {places(points)}", words))
        return "\n".join(lines)

    def _rectangles(self, alike: list[Rectangle], symbols: str) -> list[str]:
        symbol, box = symbols[alike[0].colour], alike[0].box
        boxes = sorted(rectangle.box for rectangle in alike)
        if box.width == self.size[1]:
            return [f"{extent('row', each.top, each.bottom)} {symbol}" for each in boxes]
        if box.height == self.size[0]:
            return [f"{extent('col', each.left, each.right)} {symbol}" for each in boxes]
        return [f"{box.height}x{box.width} {symbol} at {places([each[:2] for each in boxes])}"]


def large_areas(board: Grid) -> list[Area]:
    """The one-colour areas that are too large for a sprite, widest first."""
    from scipy import ndimage

    areas = []
    for colour in np.flatnonzero(np.bincount(board.ravel()) > _SPRITE_SIDE).tolist():
        labels = ndimage.label(board == colour)[0]
        sizes, boxes = np.bincount(labels.ravel())[1:], boxes_of(labels)
        for index in np.flatnonzero(sizes > _SPRITE_SIDE).tolist():
            box = boxes[index]
            if max(box.height, box.width) > _SPRITE_SIDE:
                areas.append(Area(colour, box, int(sizes[index])))
    return sorted(areas, key=lambda area: -area.box.height * area.box.width)[:_MOST_AREAS]


def sketch(board: Grid, areas: list[Area], wanted: Mask, over: Grid | None = None) -> Sketch:
    """The `wanted` cells of a board, drawn from nothing or `over` an earlier board."""
    background = None
    if over is None:
        background = int(np.bincount(board[wanted], minlength=len(PALETTE)).argmax())
    canvas = np.full_like(board, background) if over is None else over.copy()
    rectangles = []
    for colour, box, size in [*_erasers(board, canvas, wanted), *areas]:
        if _simplifies(board[box.slices], canvas[box.slices], wanted[box.slices], colour, size):
            canvas[box.slices] = colour
            rectangles.append(Rectangle(colour, box))
    small, shapes = _things(board, (board != canvas) & wanted)
    return Sketch(background, rectangles + small, shapes, board.shape)


def boxes_of(labels: NDArray[np.int32]) -> list[Box]:
    """The box of each labelled region, in the order of their labels."""
    from scipy import ndimage

    found = filter(None, ndimage.find_objects(labels))
    return [Box(rows.start, cols.start, rows.stop - 1, cols.stop - 1) for rows, cols in found]


def bounds(cells: Mask) -> Box | None:
    rows, cols = (np.flatnonzero(cells.any(axis=axis)).tolist() for axis in (1, 0))
    return Box(rows[0], cols[0], rows[-1], cols[-1]) if rows else None


def corners(cells: Grid) -> Mask:
    """Where outlines bend, for each 2x2 of cells: what it takes to describe them."""
    across, down = cells[:, 1:] != cells[:, :-1], cells[1:] != cells[:-1]
    bent: Mask = (across[1:] | across[:-1]) & (down[:, 1:] | down[:, :-1])
    return bent


def _erasers(board: Grid, canvas: Grid, wanted: Mask) -> list[Area]:
    """A rectangle of background over all that an earlier board has and this one has not."""
    colour = int(np.bincount(board[wanted], minlength=1).argmax())
    box = bounds((board == colour) & (canvas != colour) & wanted)
    return [Area(colour, box, 0)] if box else []


def _simplifies(board: Grid, canvas: Grid, wanted: Mask, colour: int, size: int) -> bool:
    """Whether filling an area's box with its colour leaves less to say."""
    wrong, still_wrong = (board != canvas) & wanted, (board != colour) & wanted
    if not (wrong & ~still_wrong).any():
        return False
    if size >= 0.6 * board.size and not (still_wrong & ~wrong).any():
        return True
    left = np.full((2, board.shape[0] + 2, board.shape[1] + 2), UNKNOWN, np.int8)
    np.copyto(left[:, 1:-1, 1:-1], board, where=np.stack([wrong, still_wrong]))
    return bool(np.count_nonzero(corners(left[0])) >= np.count_nonzero(corners(left[1])) + 3)


def _things(board: Grid, cells: Mask) -> tuple[list[Rectangle], dict[Key, list[Point]]]:
    """Each group of touching cells as a shape, or as rectangles where that is shorter."""
    from scipy import ndimage

    labels = ndimage.label(cells, np.ones((3, 3)))[0]
    shapes = defaultdict(list)
    for label, box in enumerate(boxes_of(labels), 1):
        pattern = np.where(labels[box.slices] == label, board[box.slices], np.int8(UNKNOWN))
        shapes[key(pattern)].append((box.top, box.left))
    rectangles = []
    for shape, points in list(shapes.items()):
        if parts := _as_rectangles(pattern_of(shape), len(points)):
            del shapes[shape]
            rectangles += [
                Rectangle(colour, Box(top + row, left + col, bottom + row, right + col))
                for colour, (top, left, bottom, right) in parts
                for row, col in points
            ]
    return rectangles, dict(shapes)


def _as_rectangles(pattern: Grid, copies: int) -> list[Rectangle]:
    """A plain block, or a large figure of a few straight parts. Otherwise nothing."""
    if pattern.min() == pattern.max():
        return [Rectangle(int(pattern[0, 0]), Box(0, 0, len(pattern) - 1, pattern.shape[1] - 1))]
    if max(pattern.shape) <= _SPRITE_SIDE:
        return []
    tokens = length(drawn(key(pattern), LETTERS)) + _SHAPE_TOKENS
    most = min(tokens // (_RECTANGLE_TOKENS + 5 * (copies - 1)), _MOST_PARTS)
    if np.count_nonzero(corners(pattern)) > 4 * most:
        return []
    parts: list[Rectangle] = []
    allowed, counts = pattern != UNKNOWN, np.bincount(pattern[pattern != UNKNOWN])
    for colour in np.argsort(-counts, stable=True)[: np.count_nonzero(counts)].tolist():
        todo = pattern == colour
        while todo.any():
            if len(parts) == most:
                return []
            row, col = divmod(int(todo.argmax()), todo.shape[1])
            left, top, right, bottom = _grown(allowed.T, col, row)
            boxes = _grown(allowed, row, col), Box(top, left, bottom, right)
            box = max(boxes, key=lambda box: np.count_nonzero(todo[box.slices]))
            todo[box.slices] = False
            parts.append(Rectangle(colour, box))
        allowed &= pattern != colour
    return parts


def _grown(allowed: Mask, row: int, col: int) -> Box:
    """The rectangle from a cell that goes as far right as it can, and then as far down."""
    right = col + int(np.append(allowed[row, col:], False).argmin())
    bottom = row + int(np.append(allowed[row:, col:right].all(axis=1), False).argmin())
    return Box(row, col, bottom - 1, right - 1)
