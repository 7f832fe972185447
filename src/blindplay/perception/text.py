"""A board as letters, one a cell, with rulers."""

from itertools import groupby
from typing import Any

from numpy.typing import ArrayLike

from blindplay.core.palette import LETTERS
from blindplay.perception.grids import Box, Words, as_box, as_grid, span

MAX_PRINTED_CELLS = 128 * 128


def text(grid: ArrayLike, crop: Any = None, *, symbols: str = LETTERS) -> Words:
    """The grid under its column numbers (read downwards), with `?` for an unknown cell.

    Equal rows that follow each other share one line, labelled with their range.
    """
    cells = as_grid(grid)
    box = as_box(crop, cells.shape)
    if box.height * box.width > MAX_PRINTED_CELLS:
        raise ValueError(f"{span(box)} is too much to print: give crop=(top, left, bottom, right)")
    spelling = symbols + "?"  # UNKNOWN indexes the last
    lines = [("", digits) for digits in _column_ruler(box)]
    first = box.top
    for row, repeats in groupby(cells[box.slices].tolist()):
        last = first + len(list(repeats)) - 1
        label = str(first) if first == last else f"{first}-{last}"
        lines.append((label, "".join(spelling[colour] for colour in row)))
        first = last + 1
    margin = max(len(label) for label, _ in lines)
    return Words("\n".join(f"{label:>{margin}} {line}" for label, line in lines))


def _column_ruler(box: Box) -> list[str]:
    places = len(str(box.right))
    numbers = [f"{col:0{places}}" for col in range(box.left, box.right + 1)]
    return ["".join(digits) for digits in zip(*numbers, strict=True)]
