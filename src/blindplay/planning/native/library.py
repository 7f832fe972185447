"""Python's built-in functions, on values that are not known."""

import copy
import math
import operator as op
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from blindplay.planning.native import containers as c
from blindplay.planning.native import numbers as n
from blindplay.planning.native import operations as ops
from blindplay.planning.native.flow import branch
from blindplay.planning.native.lookup import tabulate
from blindplay.planning.native.shapes import pick, ranks, select
from blindplay.planning.native.values import (
    NOTHING,
    Choice,
    Item,
    Unknown,
    Value,
    as_seq,
    is_integer,
    is_number,
    kind_of,
    known,
    make,
    settled,
    whole,
)

type Function = Callable[..., Value]

_LONGEST_RANGE = 200


def pair(*values: Value) -> Value:
    return make(tuple, whole(values))


def first(items: Any, default: Value = NOTHING) -> Value:
    if default is NOTHING:
        n.guard(n.some(present for present, _ in items), "there is no item")
    for present, each in reversed(items):
        default = select(present, each, default)
    return default


def _extreme(smallest: bool) -> Function:
    def extreme(*values: Value, key: Function | None = None, default: Value = NOTHING) -> Value:
        items = whole(values) if len(values) > 1 else c.iterate(values[0])
        if items and not key and all(p is True and is_integer(each) for p, each in items):
            best = items[0][1]
            for _, each in items[1:]:
                best = (n.least if smallest else n.greatest)(best, each)
            return best
        seen, best, score = False, NOTHING, NOTHING
        ranked = ops.mapped(items, key) if key else items
        for (present, each), (_, rank) in zip(items, ranked, strict=True):
            wins = present
            if score is not NOTHING:
                better = c.ordered(op.lt, *((rank, score) if smallest else (score, rank)))
                wins = n.both(present, n.either(n.negate(seen), better))
            score = select(wins, rank, score)
            best = select(wins, each, best) if key else score
            seen = n.either(seen, present)
        return first([(seen, best)], default)

    return extreme


def _sum(values: Value, start: Value = 0) -> Value:
    for present, each in c.iterate(values):
        start = ops.operate(op.add, start, select(present, each, 0))
    return start


def in_order(values: Value, key: Function | None = None, reverse: Value = False) -> list[Item]:
    items = c.iterate(values)
    n.guard(known(reverse), "the order is not known")
    # A row is whether the item is present, what it is sorted by, and with a key the item.
    rows = [[present, each, None] for present, each in items]
    if key:  # the place breaks ties, which keeps the sort stable
        for place, (row, (_, rank)) in enumerate(zip(rows, ops.mapped(items, key), strict=True)):
            row[1:] = pair(rank, -place if reverse else place), row[1]
    for low, high in ops.sorting_network(len(rows)):
        a, b = rows[low], rows[high]
        ahead = c.ordered(op.lt, *((a[1], b[1]) if reverse else (b[1], a[1])))
        swap = n.both(b[0], n.either(n.negate(a[0]), ahead))
        rows[low] = [n.either(a[0], b[0]), *map(select, [swap] * 2, b[1:], a[1:])]
        rows[high] = [n.both(a[0], b[0]), *map(select, [swap] * 2, a[1:], b[1:])]
    return [(row[0], row[2 if key else 1]) for row in rows]


def _range(*limits: Value) -> Value:
    if all(map(known, limits)):
        return range(*limits)
    start, stop, stride = range_limits(*limits)
    _, high = n.bounds(n.calculate(op.mul, n.calculate(op.sub, stop, start), stride))
    n.guard(known(stride) and high // stride**2 < _LONGEST_RANGE, "a range may be too long")
    values = [n.calculate(op.add, start, k * stride) for k in range(high // stride**2 + 1)]
    return make(list, [(n.compare(op.lt if stride > 0 else op.gt, v, stop), v) for v in values])


def range_limits(*limits: Value) -> tuple[Value, Value, Value]:
    start, stop, stride = (0, *limits, 1) if len(limits) == 1 else (*limits, 1)[:3]
    n.guard(n.negate(n.compare(op.eq, stride, 0)))
    return n.plain(start), n.plain(stop), n.plain(stride)


def _enumerate(values: Value, start: Value = 0) -> Value:
    items = c.iterate(values)
    places = [n.calculate(op.add, rank, start) for rank in ranks(items)]
    return make(list, [(p, pair(at, each)) for (p, each), at in zip(items, places, strict=False)])


def _zip(*values: Value, strict: bool = False) -> Value:
    for other in values[1:] if strict else ():
        n.guard(c.equal(c.length(values[0]), c.length(other)))
    rows = zip(*map(c.dense, values), strict=False)
    return make(list, [(n.every(p for p, _ in row), pair(*(v for _, v in row))) for row in rows])


def _map(function: Function, *values: Value) -> Value:
    if len(values) == 1:
        return make(list, ops.mapped(c.iterate(values[0]), function))
    rows = c.iterate(_zip(*values))
    return make(list, ops.mapped(rows, lambda row: function(*c.unpack(row, len(values)))))


def _filter(function: Function | None, values: Value) -> Value:
    def passes(present: Value, each: Value) -> Value:
        return branch(present, lambda: c.truth(function(each) if function else each), lambda: False)

    return make(list, [(passes(*each), each[1]) for each in c.iterate(values)])


def _dict(source: Value = (), **named: Value) -> Value:
    result = make(dict, as_seq(source).items if kind_of(source) is dict else ())
    if kind_of(source) is not dict:
        update(result, c.iterate(source))
    update(result, whole(named.items()))
    return result


def update(mapping: Value, pairs: Any) -> None:
    ops.mapped(pairs, lambda each: ops.put(mapping, *c.unpack(each, 2)))


@c.by_cases(isinstance)
def _isinstance(value: Value, kinds: Any) -> Value:
    return issubclass(kind_of(value), kinds)


@c.by_cases(int)
def _int(value: Value) -> Value:
    return n.plain(value)


@dataclass(frozen=True, eq=False)
class Binary(Unknown):
    """`bin(number)`, which can only be asked to count its ones."""

    number: Value


def _copy(value: Value, deep: bool) -> Value:
    if isinstance(value, Choice):
        return pick(value.index, [_copy(each, deep) for each in value.options])
    if kind_of(value) not in (tuple, list, set, dict):
        n.guard(is_number(value) or kind_of(value) in (str, frozenset, type(None)))
        return value
    items = as_seq(value).items
    return make(kind_of(value), [(p, _copy(v, deep) if deep else v) for p, v in items])


FUNCTIONS: dict[Any, Function] = {
    abs: c.by_cases(abs)(n.absolute),
    all: lambda values: n.every(
        n.either(n.negate(present), c.truth(each)) for present, each in c.iterate(values)
    ),
    any: lambda values: n.some(n.both(p, c.truth(each)) for p, each in c.iterate(values)),
    bin: lambda value: bin(value) if known(value) else Binary(value),
    bool: c.truth,
    dict: _dict,
    divmod: lambda a, b: pair(ops.operate(op.floordiv, a, b), ops.operate(op.mod, a, b)),
    enumerate: _enumerate,
    filter: _filter,
    float: lambda value: float(value) if known(value) else ops.operate(op.mul, value, 1.0),
    frozenset: lambda values=(): make(frozenset, ops.distinct(values)),
    int: lambda *values: _int(*values) if len(values) == 1 else tabulate(int, *values),
    isinstance: _isinstance,
    len: c.length,
    list: lambda values=(): make(list, c.iterate(values)),
    map: _map,
    max: _extreme(smallest=False),
    min: _extreme(smallest=True),
    range: _range,
    reversed: lambda values: make(list, reversed(c.iterate(values))),
    set: lambda values=(): make(set, ops.distinct(values)),
    sorted: lambda values, **order: make(list, in_order(values, **order)),
    sum: _sum,
    tuple: lambda values=(): make(tuple, c.iterate(values)),
    zip: _zip,
    copy.copy: lambda value: _copy(value, deep=False),
    copy.deepcopy: lambda value: _copy(value, deep=True),
    op.add: lambda a, b: ops.operate(op.add, a, b),
}


def is_pure(function: Any) -> bool:
    """Whether a library's function only works out its result, so that it may be tabulated."""
    if function in (chr, ord, str, round, pow, repr, type, math.prod):
        return True
    module = getattr(function, "__module__", None) or ""
    if isinstance(function, np.ufunc) or module in ("math", "itertools"):
        return True
    if module == "numpy":
        return function.__name__ in _NUMPY_READERS or isinstance(function, type)
    return module.startswith(("blindplay.core.", "blindplay.perception."))


_NUMPY_READERS = (
    "all",
    "any",
    "array",
    "array_equal",
    "clip",
    "count_nonzero",
    "max",
    "min",
    "sum",
)


def call_pure(function: Any, arguments: list[Value], named: dict[str, Value]) -> Value:
    def call(*values: Any) -> Any:
        keywords = dict(zip(named, values[len(arguments) :], strict=True))
        result = function(*values[: len(arguments)], **keywords)
        return tuple(islice(result, 10_000)) if isinstance(result, Iterator) else result

    call.__name__ = getattr(function, "__name__", "a call")
    return tabulate(call, *map(settled, [*arguments, *named.values()]))
