"""Intervals by resampling, which hold with few games and lopsided scores."""

import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

ALPHA = 0.05
_DRAWS = 10_000

type Interval = tuple[float, float]


@dataclass(frozen=True)
class Block:
    """Plays of one game that either run could as well have made, were the runs equal."""

    first: Sequence[float]
    second: Sequence[float]
    weight: float  # the weights of a comparison add up to 1


def mean_interval(values: Sequence[float]) -> Interval | None:
    """The percentile bootstrap: how far the mean depends on the choice of games."""
    if len(values) < 2:
        return None
    means = np.random.default_rng(0).choice(values, (_DRAWS, len(values))).mean(axis=1)
    low, high = np.quantile(means, [ALPHA / 2, 1 - ALPHA / 2])
    return float(low), float(high)


def difference(blocks: Sequence[Block]) -> float:
    return _clean(sum(b.weight * (fmean(b.second) - fmean(b.first)) for b in blocks))


def difference_interval(blocks: Sequence[Block], alpha: float = ALPHA) -> Interval | None:
    """Where `difference` may truly lie, or None if there are too few plays to bound it.

    Each draw deals every block's plays out afresh, and estimates the difference from those that
    changed sides. For pairs, this is the bootstrap that takes each pair twice or not at all. The
    interval leaves out zero just when the permutation test rejects, so its error rate holds for
    any scores. Drawing with replacement does not: benchmarks/false_alarms.py measures both.
    """
    tables = [_deals(len(block.first), len(block.second)) for block in blocks]
    sizes = [len(table) for table in tables]
    if math.prod(sizes) < 2 / alpha:
        return None
    gap, moved = np.zeros((2, min(_DRAWS, math.prod(sizes))))
    for block, table, rows in zip(blocks, tables, _draws(sizes), strict=True):
        share = block.weight * (1 / len(block.first) + 1 / len(block.second))
        gap += (share * (table @ [*block.first, *block.second]))[rows]
        moved += (share * (table > 0).sum(axis=1))[rows]
    estimates = np.sort(gap[moved > 0] / moved[moved > 0])
    # A draw that moves nothing has no estimate, and counts as lying beyond both ends.
    beyond = max(0, int(alpha / 2 * len(gap)) - (len(gap) - len(estimates)))
    return _clean(estimates[beyond]), _clean(estimates[-1 - beyond])


def _clean(number: float) -> float:
    """Without the dust of floating point, which is no difference. Adding 0 unsigns -0.0."""
    return round(float(number), 9) + 0


@functools.lru_cache(maxsize=16)
def _deals(first: int, second: int) -> NDArray[np.int8]:
    """A row for each deal: 1 for a play that leaves the second run, -1 for one that joins it."""
    plays = range(first + second)
    actual = np.array([play >= first for play in plays], np.int8)
    if math.comb(len(plays), second) <= _DRAWS:
        hands = combinations(plays, second)
        return actual - np.array([[play in hand for play in plays] for hand in hands], np.int8)
    return actual - np.random.default_rng(0).permuted(np.tile(actual, (_DRAWS, 1)), axis=1)


def _draws(sizes: Sequence[int]) -> Iterator[NDArray[np.int64]]:
    """For each block, the deal that it has in each draw: every combination, if they are few."""
    rng, total = np.random.default_rng(0), math.prod(sizes)
    for place, size in enumerate(sizes):
        if total <= _DRAWS:
            yield np.arange(total) // math.prod(sizes[:place]) % size
        else:
            yield rng.integers(size, size=_DRAWS)
