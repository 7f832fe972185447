"""Where a function's arguments can take few values, Python tries them all and makes a table."""

import math
import operator as op
import warnings
from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

from blindplay.planning.native import numbers as n
from blindplay.planning.native.code import Unsupported
from blindplay.planning.native.shapes import look_up, pick
from blindplay.planning.native.values import (
    MUTABLE,
    NOTHING,
    Choice,
    Int,
    Seq,
    Value,
    assemble,
    contents,
    known,
)

LARGEST_TABLE = 70_000


def cases(*values: Value) -> float:
    """How many values they can take together."""
    return math.prod(map(_cases, values))


def _cases(value: Value) -> float:
    value = contents(value)
    if isinstance(value, Int):
        return min(value.high - value.low + 1, LARGEST_TABLE + 1)
    if isinstance(value, Choice) and all(map(known, value.options)):
        return len(value.options)
    if isinstance(value, Seq) and value.fixed and value.kind not in MUTABLE[1:]:
        return min(cases(*value.values), LARGEST_TABLE + 1)
    return 1 if known(value) else math.inf


def tabulate(function: Callable[..., Any], *arguments: Value) -> Value:
    """The result of a function that has no effects. Where it would raise, the code traps."""
    if all(map(known, arguments)):
        return function(*arguments)
    if cases(*arguments) > LARGEST_TABLE:
        raise Unsupported(f"{getattr(function, '__name__', 'a call')} cannot be compiled")
    index, combinations = _enumerate(arguments)
    results, failure = [], None
    with warnings.catch_warnings(action="ignore"):
        for combination in combinations:
            try:
                results.append(function(*combination))
            except Exception as error:
                results.append(NOTHING)
                failure = error
    if failure:
        n.guard(look_up(index, [result is not NOTHING for result in results]), str(failure))
    return pick(index, results)


def _enumerate(values: Sequence[Value]) -> tuple[Value, list[tuple[Any, ...]]]:
    """Every combination that the values may be, and the place of the one that they are."""
    index: Value = 0
    domains = []
    for value in map(contents, values):
        place: Value = 0
        domain = [value]
        if isinstance(value, Int):
            place = n.calculate(op.sub, n.plain(value), value.low)
            domain = list(map(value.kind, range(value.low, value.high + 1)))
        elif isinstance(value, Choice):
            place, domain = n.plain(value.index), list(value.options)
        elif isinstance(value, Seq):
            place, parts = _enumerate(value.values)
            domain = parts if value.kind is tuple else [assemble(value.kind, [*p]) for p in parts]
        index = n.calculate(op.add, n.calculate(op.mul, index, len(domain)), place)
        domains.append(domain)
    return index, list(product(*domains))


def clamped(key: Value, members: Sequence[Any]) -> Value:
    """The key, with numbers beyond all the members' own drawn in to just beyond them."""
    if isinstance(key, Int):
        numbers = [int(each) for each in members if hasattr(each, "__index__")]
        if len(numbers) == len(members) > 0:
            return n.least(n.greatest(n.plain(key), min(numbers) - 1), max(numbers) + 1)
    if isinstance(key, Seq) and key.fixed and key.kind is tuple:
        alike = [m for m in members if isinstance(m, tuple) and len(m) == len(key.items)]
        parts = [clamped(part, [m[place] for m in alike]) for place, part in enumerate(key.values)]
        return Seq(tuple, tuple((True, part) for part in parts))
    return key


def confined(key: Value, reach: int) -> Value:
    """The index, or tuple of indices, with a trap for any beyond that reach."""
    if isinstance(key, Int):
        return n.within(key, -reach, reach)
    if isinstance(key, Seq) and key.fixed:
        return Seq(key.kind, tuple((True, confined(part, reach)) for part in key.values))
    return key
