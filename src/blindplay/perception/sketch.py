"""Cells as a list of things: a background, rectangles, and shapes, each drawn over the last."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from blindplay.core.palette import LETTERS, PALETTE
from blindplay.core.steps import Grid, Mask
from blindplay.perception.grids import UNKNOWN, Box, Point
from blindplay.perception.grouping import SPRITE_SIDE, Thing, boxes_of, regrouped, touching
from blindplay.perception.legend import Key, key, pattern_of
from blindplay.perception.patterns import (
    as_corners,
    colours_of,
    define,
    drawn,
    extent,
    labelled,
    length,
    outline,
    places,
)

_NAMED_COLOURS = 3  # a shape of no more has its colours said wherever it is placed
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
        for _, run in groupby(self.rectangles, lambda r: (r.box.height, r.box.width)):
            parts += self._rectangles(list(run), symbols)
        lines = ["; ".join(parts)]
        alike: dict[Key, list[Key]] = defaultdict(list)
        for shape in self.shapes:
            alike[_form(shape)].append(shape)
        known = {_form(shape): name for shape, name in names.items()}
        for form, shapes in alike.items():
            placed = ", ".join(
                f"{_colours(shape, symbols)}at {places(self.shapes[shape])}" for shape in shapes
            )
            if form in known:
                lines.append(f"{known[form]} {placed}")
            else:
                words = as_corners(shapes[0], symbols) or define(shapes[0], names, symbols)
                names[shapes[0]] = f"s{len(names) + 1}"
                lines.append(labelled(f"{names[shapes[0]]} {placed}", words))
        return "\n".join(lines)

    def _rectangles(self, alike: list[Rectangle], symbols: str) -> list[str]:
        """Rectangles of one size."""
        size = alike[0].box.height, alike[0].box.width
        runs = [
            (symbols[colour], sorted(rectangle.box for rectangle in run))
            for colour, run in groupby(alike, lambda rectangle: rectangle.colour)
        ]
        each = [(symbol, box) for symbol, boxes in runs for box in boxes]
        if size[1] == self.size[1]:
            return [f"{extent('row', box.top, box.bottom)} {symbol}" for symbol, box in each]
        if size[0] == self.size[0]:
            return [f"{extent('col', box.left, box.right)} {symbol}" for symbol, box in each]
        placed = (f"{symbol} at {places([box[:2] for box in boxes])}" for symbol, boxes in runs)
        return [f"{size[0]}x{size[1]} {', '.join(placed)}"]


def _form(shape: Key) -> Key:
    """What the shapes that go by one name share."""
    return (shape[0], outline(shape)) if len(colours_of(shape)) <= _NAMED_COLOURS else shape


def _colours(shape: Key, symbols: str) -> str:
    colours = colours_of(shape)
    return f"{'+'.join(symbols[c] for c in colours)} " if len(colours) <= _NAMED_COLOURS else ""


def large_areas(board: Grid) -> list[Area]:
    """The one-colour areas that are too large for a sprite, widest first."""
    from scipy import ndimage

    areas = []
    for colour in np.flatnonzero(np.bincount(board.ravel()) > SPRITE_SIDE).tolist():
        labels = ndimage.label(board == colour)[0]
        sizes, boxes = np.bincount(labels.ravel())[1:], boxes_of(labels)
        for index in np.flatnonzero(sizes > SPRITE_SIDE).tolist():
            box = boxes[index]
            if max(box.height, box.width) > SPRITE_SIDE:
                areas.append(Area(colour, box, int(sizes[index])))
    return sorted(areas, key=lambda area: -area.box.height * area.box.width)[:_MOST_AREAS]


def sketch(
    board: Grid, areas: list[Area], wanted: Mask, over: Grid | None = None, *, rough: bool = False
) -> Sketch:
    """The `wanted` cells of a board, drawn from nothing or `over` an earlier board.

    A `rough` one takes any cells that touch for a thing. It is quicker, and about as long.
    """
    background = None
    if over is None:
        background = int(np.bincount(board[wanted], minlength=len(PALETTE)).argmax())
    canvas = np.full_like(board, background) if over is None else over.copy()
    rectangles = []
    for colour, box, size in [*_erasers(board, canvas, wanted), *areas]:
        if _simplifies(board[box.slices], canvas[box.slices], wanted[box.slices], colour, size):
            canvas[box.slices] = colour
            rectangles.append(Rectangle(colour, box))
    things = touching(board, (board != canvas) & wanted)
    small, shapes = _sorted_out(things if rough else regrouped(things))
    return Sketch(background, rectangles + small, shapes, board.shape)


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


def _sorted_out(things: list[Thing]) -> tuple[list[Rectangle], dict[Key, list[Point]]]:
    """Each thing as a shape, or as rectangles where that is shorter."""
    shapes = defaultdict(list)
    for box, pattern in things:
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
    if max(pattern.shape) <= SPRITE_SIDE or as_corners(key(pattern), LETTERS):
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
