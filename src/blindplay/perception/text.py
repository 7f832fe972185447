"""A board as letters, one a cell, with rulers."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from blindplay.core.palette import LETTERS
from blindplay.core.steps import Grid
from blindplay.perception.grids import Box, Words, as_box, as_grid, span

MAX_PRINTED_CELLS = 128 * 128
LONG_BOARD = 1300  # characters
_LONG_LAST_RUN = re.compile(r"(.)\1{7,}$")
_SKIPPING = "(A column that is left out equals the one on its left.)"


def text(grid: ArrayLike, crop: Any = None, *, symbols: str = LETTERS) -> Words:
    """The grid under its column numbers (read downwards), with `?` for an unknown cell.

    Equal rows that follow each other share one line, labelled with their range.
    """
    cells = as_grid(grid)
    box = as_box(crop, cells.shape)
    if box.height * box.width > MAX_PRINTED_CELLS:
        raise ValueError(f"{span(box)} is too much to print: give crop=(top, left, bottom, right)")
    return Words(_layout(cells, box, range(box.left, box.right + 1), symbols, cut=False))


def short_text(grid: ArrayLike, symbols: str = LETTERS, crop: Any = None) -> str:
    """`text` in fewer characters, losing nothing: each row's last run of one colour is cut short.

    A board that is long even so also loses its repeated columns, if that saves a fifth.
    """
    cells = as_grid(grid)
    box = as_box(crop, cells.shape)
    whole = _layout(cells, box, range(box.left, box.right + 1), symbols, cut=True)
    if len(whole) <= LONG_BOARD:
        return whole
    changes = np.flatnonzero(np.diff(cells[box.slices]).any(axis=0)) + box.left + 1
    narrow = f"{_SKIPPING}\n{_layout(cells, box, [box.left, *changes], symbols, cut=True)}"
    return narrow if 5 * len(narrow) <= 4 * len(whole) else whole


def _layout(cells: Grid, box: Box, columns: Sequence[int], symbols: str, cut: bool) -> str:
    spelling = symbols + "?"  # UNKNOWN indexes the last
    numbers = [f"{col:0{len(str(box.right))}}" for col in columns]
    lines = [("", "".join(digits)) for digits in zip(*numbers, strict=True)]
    first = box.top
    for row, repeats in groupby(cells[box.top : box.bottom + 1, list(columns)].tolist()):
        last = first + len(list(repeats)) - 1
        label = str(first) if first == last else f"{first}-{last}"
        letters = "".join(spelling[colour] for colour in row)
        lines.append((label, _LONG_LAST_RUN.sub(r"\1...", letters) if cut else letters))
        first = last + 1
    margin = max(len(label) for label, _ in lines)
    return "\n".join(f"{label:>{margin}} {line}" for label, line in lines)
