"""The compact set of the states that a search has seen, with the way to each."""

from functools import cache
from typing import Any

import numpy as np

from blindplay.planning.compiled.machine import jit, prefetch

BATCH = 8192  # states offered at once: they and their hashes stay in the processor's cache
_AHEAD = 48  # how many look-ups are in flight
_MIX = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_MOST_STATES = 1 << 30
_FULLEST = 5 / 8  # of the table
_LINK_BYTES = 4 + 2  # a state's parent and move
_TABLE_BYTES = 4 * 2 / _FULLEST  # a state's share at most, as the table is a power of two


class Visited:
    """States as rows of the narrowest integers that hold them, padded to whole 64-bit words.

    Rows are appended and never move, so a state's number is its row, and for a breadth-first
    search the rows are the queue. A slot of the hash table is 32 bits: that number plus one,
    under as many bits of the hash as there is room for.
    """

    def __init__(self, size: int, dtype: np.dtype[Any], memory: float, extra_bytes: int) -> None:
        width = -(-size * dtype.itemsize // 8)
        capacity = int(memory / (8 * width + _LINK_BYTES + _TABLE_BYTES + extra_bytes))
        self.capacity = min(max(capacity, 1), _MOST_STATES)
        self.count = 0
        # Pages are claimed only as they are written. The spare rows take a last batch.
        rows = self.capacity + BATCH
        self.words = np.empty((rows, width), np.uint64)
        self.parents = np.empty(rows, np.int32)
        self.moves = np.empty(rows, np.int16)
        self.rows = self.words.view(dtype)
        self._table = np.empty(1 << int(rows / _FULLEST).bit_length(), np.uint32)
        self._slots = 0  # how much of the table is in use

        self.offered = np.zeros((BATCH, width), np.uint64).view(dtype)
        self.offered_parents = np.zeros(BATCH, np.int32)
        self.offered_moves = np.zeros(BATCH, np.int16)
        self._hashes = np.zeros(BATCH + _AHEAD, np.int64)
        self._numbers = np.empty(BATCH, np.int32)

    def admit(self, count: int) -> np.ndarray:
        """Add those of the first `count` offered rows that are new. Gives each one's number."""
        if self.count + count > _FULLEST * self._slots:
            self._grow()
        words = self.offered.view(np.uint64)[:count]
        self.count = self._insert(words, self.offered_parents, self.offered_moves, self.count)
        return self._numbers[:count]

    def path(self, number: int) -> list[int]:
        """The moves from the first state to this one."""
        moves = []
        while number:
            moves.append(int(self.moves[number]))
            number = self.parents[number]
        return moves[::-1]

    def _grow(self) -> None:
        """Enlarge the table where it lies, and add every row again, onto itself."""
        self._slots = min(4 * max(self._slots, BATCH), len(self._table))
        self._table[: self._slots] = 0
        for first in range(0, self.count, BATCH):
            batch = slice(first, min(first + BATCH, self.count))
            self._insert(self.words[batch], self.parents[batch], self.moves[batch], first)

    def _insert(self, words: np.ndarray, parents: np.ndarray, moves: np.ndarray, count: int) -> int:
        stored = self._table[: self._slots], self.words, self.parents, self.moves
        insert = _inserter(words.shape[1])
        return int(insert((words, parents, moves), stored, count, self._hashes, self._numbers))


@cache
def _inserter(width: int) -> Any:
    """The insertion loop for rows of this many words. As a constant, the width costs no loop."""
    unsigned = np.uint64  # such indices spare numba's test for negative ones

    def insert(offers: Any, stored: Any, count: int, hashes: Any, numbers: Any) -> int:
        offered, offered_parents, offered_moves = offers
        table, words, parents, moves = stored
        for offer in range(len(offered)):
            mixed = _MIX
            for word in range(width):
                mixed = (mixed ^ offered[offer, word]) * _MIX
                mixed ^= mixed >> _HALF
            mixed *= _MIX
            hashes[offer] = mixed ^ mixed >> _HALF
        low = len(table) - 1  # the bits of a slot that hold a number
        high = 0xFFFFFFFF - low
        table_address = np.int64(table.ctypes.data)
        for offer in range(len(offered)):
            # Waiting for memory is most of the cost, so slots are asked for early.
            prefetch(table_address + 4 * (hashes[offer + _AHEAD] & low))
            slot, tag = hashes[offer] & low, hashes[offer] >> 32 & high
            while True:
                entry = table[unsigned(slot)]
                if entry == 0:
                    number = unsigned(count)
                    count += 1
                    table[unsigned(slot)] = tag | count
                    for word in range(width):
                        words[number, word] = offered[offer, word]
                    parents[number], moves[number] = offered_parents[offer], offered_moves[offer]
                    break
                if entry & high == tag:
                    number = unsigned((entry & low) - 1)
                    differs = False
                    for word in range(width):
                        differs |= words[number, word] != offered[offer, word]
                    if not differs:
                        break
                slot = (slot + 1) & low
            numbers[offer] = number
        return count

    return jit(insert)
