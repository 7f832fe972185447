"""The symbols that stand for kinds of tile."""

import string
from collections import Counter
from collections.abc import Iterable

import numpy as np

from blindplay.core.palette import LETTERS, PALETTE
from blindplay.core.steps import Grid
from blindplay.perception.grids import UNKNOWN

type Key = tuple[tuple[int, ...], bytes]

HIDDEN = "."  # a tile that is wholly unseen or ignored
UNNAMED = "?"  # a mixed tile that has no symbol

_TEXTURES = "#~%"  # for kinds that fill much of a map, so that things stand out from walls
_MANY = 12
_MARKS = (
    string.ascii_lowercase
    + "@&$+^<>!"
    + "αβγδεζηθλμξπστφχψωΓΔΘΛΞΠΣΦΨΩàáâãäåæçèéêëìíîïðñòóôõöøùúûüýþßÀÁÂÄÅÆÇÈÉÊËÑÖØÜ"
)
_PRIVATE_MARKS = (
    string.ascii_uppercase + string.digits + "бвгджзийлмнптфцчшщъыьэюяБГДЖЗИЙЛПФЦЧШЩЪЫЭЮЯ"
)
_FIRST_PRIVATE = 1000


def key(pattern: Grid) -> Key:
    return pattern.shape, pattern.tobytes()


def pattern_of(kind: Key) -> Grid:
    return np.frombuffer(kind[1], np.int8).reshape(kind[0])


def plain_colour(kind: Key) -> int | None:
    """The colour of a tile whose known cells are all alike."""
    colours = set(kind[1]) - {UNKNOWN % 256}
    return max(colours, default=UNKNOWN) if len(colours) <= 1 else None


class Legend:
    """The kinds of tile met so far. A kind keeps its number and symbol for good.

    A tile of one colour has that colour's number and letter. Mixed ones count on from 16.
    """

    def __init__(self, symbols: str = LETTERS) -> None:
        self.symbols = symbols
        self.kinds: dict[Key, tuple[int, str]] = {}
        self._next_number = len(PALETTE)
        self._marks = [mark for mark in _MARKS if mark not in symbols]
        self._textures = list(_TEXTURES)

    @classmethod
    def private(cls, symbols: str) -> "Legend":
        """A legend whose numbers and symbols no ordinary one uses, so that it can take one in."""
        legend = cls(symbols)
        legend._next_number, legend._textures = _FIRST_PRIVATE, []
        legend._marks = [mark for mark in _PRIVATE_MARKS if mark not in symbols]
        return legend

    def copy(self) -> "Legend":
        twin = Legend(self.symbols)
        twin.kinds, twin._next_number = dict(self.kinds), self._next_number
        twin._marks, twin._textures = list(self._marks), list(self._textures)
        return twin

    def learn(self, kinds: Iterable[Key], most: int | None = None) -> int:
        """Name the mixed kinds of a map that are new, up to `most`. Returns how many were."""
        counts = Counter(kind for kind in kinds if kind not in self.kinds)
        new = [kind for kind in counts if plain_colour(kind) is None][:most]
        for kind in new:
            pool = self._textures if counts[kind] >= _MANY and self._textures else self._marks
            self.kinds[kind] = self._next_number, pool.pop(0) if pool else UNNAMED
            self._next_number += 1
        return len(new)

    def name(self, kind: Key) -> tuple[int, str]:
        """A kind's number and symbol."""
        if kind in self.kinds:
            return self.kinds[kind]
        colour = plain_colour(kind)
        if colour is None:
            return self._next_number, UNNAMED
        return colour, (self.symbols + HIDDEN)[colour]
