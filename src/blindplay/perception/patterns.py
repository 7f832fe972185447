"""Small patterns of cells in few words: row by row, or as a variant of one that is known."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import groupby, pairwise

import numpy as np

from blindplay.core.steps import Grid
from blindplay.perception.grids import UNKNOWN, Point
from blindplay.perception.legend import Key, key, pattern_of

_LEAST_SCALED = 36  # cells
_ONE_LINE_SIDE, _ONE_LINE_WIDTH = 7, 12  # a larger pattern is drawn with a line for each row
_LOOKING_BACK = 3  # tokens that a variant must save, since it is harder to read
_EVENLY_SPACED = 4  # places in a row before "every" is shorter
_TOKEN = re.compile(r" ?[a-z]{3,}| ?[^\W\d]{1,2}|\d{1,3}| ?[^\w\s]{1,8}\n?|\s")
_CACHED = 1024


def length(text: str) -> int:
    """Roughly how many tokens a text takes, whatever the tokenizer."""
    return len(_TOKEN.findall(text))


def define(kind: Key, known: Mapping[Key, str], symbols: str) -> str:
    """The shortest way to say a pattern, given the names of known ones. -1 is written as a dot."""
    variants = [f"{known[other]} {words}" for other, words in _turns(kind) if other in known]
    for other, name in known.items():
        if other[0] == kind[0] and outline(other) == outline(kind):
            swaps = sorted(
                {pair for pair in zip(kind[1], other[1], strict=True) if len(set(pair)) > 1}
            )
            said = ", ".join(f"{symbols[new]} for {symbols[old]}" for new, old in swaps)
            variants.append(f"{name} with {said}")
    plain, variant = drawn(kind, symbols), min(variants, key=length, default=None)
    return variant if variant and length(variant) + _LOOKING_BACK < length(plain) else plain


@lru_cache(_CACHED)
def drawn(kind: Key, symbols: str) -> str:
    """A pattern row by row, scaled down if it is made of blocks."""
    pattern = pattern_of(kind)
    scale = _block_size(pattern) if pattern.size >= _LEAST_SCALED else 1
    cells = pattern[::scale, ::scale]
    spelling = symbols + "."
    large = min(cells.shape) > _ONE_LINE_SIDE or cells.shape[1] > _ONE_LINE_WIDTH
    rows = []
    for row, repeats in groupby(cells.tolist()):
        count, line = len(list(repeats)), "".join([spelling[colour] for colour in row])
        line = (line.rstrip(".") or ".") if large else line
        rows += [f"{line}*{count}"] if (count - 1) * len(line) > 4 else [line] * count
    lead = [f"in {scale}x{scale} blocks"] if scale > 1 else []
    return "\n".join([" ".join(lead), *rows]) if large else " ".join([*lead, *rows])


def as_corners(kind: Key, symbols: str) -> str | None:
    """A wide pattern that is only four mirrored corners, by its size and the first of them."""
    cells = pattern_of(kind)
    if max(cells.shape) <= _ONE_LINE_SIDE:
        return None
    if (cells != cells[::-1]).any() or (cells != cells[:, ::-1]).any():
        return None
    height, width = (int((cells != UNKNOWN).any(axis=axis).argmin()) for axis in (1, 0))
    if not 0 < min(height, width) <= max(height, width) <= _ONE_LINE_SIDE:
        return None
    corner = cells[:height, :width]
    if 4 * np.count_nonzero(corner != UNKNOWN) != np.count_nonzero(cells != UNKNOWN):
        return None
    return f"corners of {len(cells)}x{cells.shape[1]}, mirroring {drawn(key(corner), symbols)}"


def labelled(label: str, definition: str) -> str:
    return f"{label} ={definition}" if definition.startswith("\n") else f"{label} = {definition}"


def places(points: Sequence[Point]) -> str:
    """Points in order; many that are evenly spaced by their first two and their last."""
    words, start = [], 0
    steps = [(b[0] - a[0], b[1] - a[1]) for a, b in pairwise(points)]
    while start < len(points):
        run = 1 + len(list(next(groupby(steps[start:]), (0, ()))[1]))
        if run > _EVENLY_SPACED:
            words += [*map(point, points[start : start + 2]), "...", point(points[start + run - 1])]
            start += run
        else:
            words.append(point(points[start]))
            start += 1
    return " ".join(words)


def point(where: Point) -> str:
    return f"({where[0]},{where[1]})"


def extent(name: str, first: int, last: int) -> str:
    """`row 3`, `rows 3-5` or `rows -3 to 5`."""
    if first == last:
        return f"{name} {first}"
    return f"{name}s {first} to {last}" if first < 0 else f"{name}s {first}-{last}"


@lru_cache(_CACHED)
def _turns(kind: Key) -> list[tuple[Key, str]]:
    """The patterns that give this one when flipped or turned, and how."""
    cells = pattern_of(kind)
    return [
        (key(cells[:, ::-1]), "flipped left-right"),
        (key(cells[::-1]), "flipped top-bottom"),
        (key(cells.T[::-1]), "turned right"),
        (key(cells[::-1].T), "turned left"),
        (key(cells[::-1, ::-1]), "turned twice"),
    ]


@lru_cache(_CACHED)
def outline(kind: Key) -> bytes:
    """A pattern's cells with its colours numbered as they come: recolourings share it."""
    colours = colours_of(kind)
    return kind[1].translate(bytes.maketrans(colours, bytes(range(len(colours)))))


def colours_of(kind: Key) -> bytes:
    """A pattern's colours as they come, row by row."""
    return bytes(dict.fromkeys(kind[1].replace(bytes([UNKNOWN % 256]), b"")))


def _block_size(pattern: Grid) -> int:
    rows = np.flatnonzero((pattern[1:] != pattern[:-1]).any(axis=1)) + 1
    cols = np.flatnonzero((pattern[:, 1:] != pattern[:, :-1]).any(axis=0)) + 1
    return math.gcd(*rows.tolist(), *cols.tolist(), *pattern.shape)
