"""The compact set of the states that a search has seen, with the way to each."""

from typing import Any

import numba
import numpy as np

from blindplay.planning.compiled.machine import prefetch

BATCH = 8192  # states offered at once: they and their hashes stay in the processor's cache
_AHEAD = 16  # how many look-ups are in flight
_MIX = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_MOST_STATES = 1 << 30
# A slot is 8 bytes. Just as the table doubles, at 5/8 full, the old and the new are both held.
_TABLE_BYTES = 8 * 3 * 8 / 5


class Visited:
    """States as rows of the narrowest integers that hold them, padded to whole 64-bit words.

    Rows are appended and never move, so a state's number is its row, and for a breadth-first
    search the rows are the queue. A slot of the hash table is 32 bits of hash over that number.
    """

    def __init__(self, size: int, dtype: np.dtype[Any], memory: float, extra_bytes: int) -> None:
        width = -(-size * dtype.itemsize // 8)
        capacity = int(memory / (8 * width + 8 + _TABLE_BYTES + extra_bytes))
        self.capacity = min(max(capacity, 1), _MOST_STATES)
        self.count = 0
        # Pages are claimed only as they are written. The spare rows take a last batch.
        self.words = np.empty((self.capacity + BATCH, width), np.uint64)
        self.parents = np.empty(len(self.words), np.int32)
        self.moves = np.empty(len(self.words), np.int32)
        self.rows = self.words.view(dtype)
        self._table = np.zeros(4 * BATCH, np.uint64)
        self._tags = np.empty(BATCH, np.uint64)

        self.offered = np.zeros((BATCH, width), np.uint64).view(dtype)
        self.offered_parents = np.zeros(BATCH, np.int32)
        self.offered_moves = np.zeros(BATCH, np.int32)
        self._numbers = np.empty(BATCH, np.int32)

    def admit(self, count: int) -> np.ndarray:
        """Add those of the first `count` offered rows that are new. Gives each one's number."""
        if 8 * (self.count + count) > 5 * len(self._table):
            larger = np.zeros(2 * len(self._table), np.uint64)
            _rehash(self._table, larger)
            self._table = larger
        self.count = _admit(
            self.offered.view(np.uint64)[:count],
            self.offered_parents,
            self.offered_moves,
            self._tags,
            self._numbers,
            self._table,
            self.words,
            self.parents,
            self.moves,
            self.count,
        )
        return self._numbers[:count]

    def path(self, number: int) -> list[int]:
        """The moves from the first state to this one."""
        moves = []
        while number:
            moves.append(int(self.moves[number]))
            number = self.parents[number]
        return moves[::-1]


@numba.njit(no_cfunc_wrapper=True)
def _admit(
    offered: Any,
    offered_parents: Any,
    offered_moves: Any,
    tags: Any,
    numbers: Any,
    table: Any,
    words: Any,
    parents: Any,
    moves: Any,
    count: int,
) -> int:
    offers, width = offered.shape
    slots = np.uint64(len(table))
    for offer in range(offers):
        mixed = _MIX
        for word in range(width):
            mixed = (mixed ^ offered[offer, word]) * _MIX
            mixed ^= mixed >> _HALF
        tags[offer] = (mixed * _MIX) >> _HALF
    table_address, words_address = np.int64(table.ctypes.data), np.int64(words.ctypes.data)
    for offer in range(offers):
        # Waiting for memory is most of the cost: ask early for a slot, and then for its row.
        if offer + 2 * _AHEAD < offers:
            prefetch(table_address + 8 * np.int64(tags[offer + 2 * _AHEAD] * slots >> _HALF))
            entry = table[tags[offer + _AHEAD] * slots >> _HALF]
            same = entry >> _HALF == tags[offer + _AHEAD]
            prefetch(words_address + 8 * width * (np.int64(np.uint32(entry)) - 1) * same)
        tag = tags[offer]
        slot = np.int64(tag * slots >> _HALF)
        number = -1
        while number < 0:
            entry = table[slot]
            if entry == 0:
                number, count = count, count + 1
                table[slot] = tag << _HALF | np.uint64(count)
                for word in range(width):
                    words[number, word] = offered[offer, word]
                parents[number], moves[number] = offered_parents[offer], offered_moves[offer]
            elif entry >> _HALF == tag:
                number = np.int64(np.uint32(entry)) - 1
                for word in range(width):
                    if words[number, word] != offered[offer, word]:
                        number = -1
                        break
            slot = (slot + 1) & (len(table) - 1)
        numbers[offer] = number
    return count


@numba.njit(no_cfunc_wrapper=True)
def _rehash(table: Any, larger: Any) -> None:
    """Slots are in the order of their hashes, so this reads and writes memory in sequence."""
    for entry in table:
        if entry:
            slot = np.int64((entry >> _HALF) * np.uint64(len(larger)) >> _HALF)
            while larger[slot]:
                slot = (slot + 1) & (len(larger) - 1)
            larger[slot] = entry
