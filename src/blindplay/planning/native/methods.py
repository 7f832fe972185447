"""The attributes and methods of integers, containers and records."""

import operator as op
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from blindplay.planning.native import containers as c
from blindplay.planning.native import library
from blindplay.planning.native import numbers as n
from blindplay.planning.native import operations as ops
from blindplay.planning.native.code import Unsupported
from blindplay.planning.native.flow import branch
from blindplay.planning.native.lookup import LARGEST_TABLE, cases, clamped, tabulate
from blindplay.planning.native.shapes import ranks, select
from blindplay.planning.native.values import (
    NOTHING,
    Value,
    as_seq,
    field_names,
    is_integer,
    kind_of,
    known,
    make,
    whole,
)

_ARRAY_READERS = ("all", "any", "item", "max", "min", "sum", "tolist")


def _several(how: Any, *, in_place: bool) -> Callable[..., Value]:
    def method(target: Value, *others: Value) -> Value:
        result = target
        for other in others:
            result = make(kind_of(target), ops.combine(how, result, other))
        if in_place:
            return ops.hold(target, c.iterate(result))
        return make(kind_of(target), c.iterate(result))

    return method


def _discard(target: Value, value: Value) -> None:
    ops.hold(target, ops.keep(c.iterate(target), lambda each: n.negate(c.equal(each, value))))


def _remove(target: Value, value: Value) -> None:
    n.guard(c.contains(target, value), "there is no such item")
    if kind_of(target) is set:
        return _discard(target, value)
    items, done = [], False
    for present, each in c.iterate(target):
        hit = n.both(present, c.equal(each, value))
        items.append((n.both(present, n.either(done, n.negate(hit))), each))
        done = n.either(done, hit)
    return ops.hold(target, items)


def _index(target: Value, value: Value) -> Value:
    items = c.iterate(target)
    hits = [present for present, _ in ops.keep(items, partial(c.equal, value))]
    return library.first(list(zip(hits, ranks(items), strict=False)))


def _pop(target: Value, index: Value = -1) -> Value:
    items = c.dense(target)
    index = c.position(items, index)
    value = c.item(target, index)
    others = [n.negate(n.compare(op.eq, index, place)) for place in range(len(items))]
    ops.hold(target, [(n.both(p, other), v) for (p, v), other in zip(items, others, strict=True)])
    return value


def _insert(target: Value, index: Value, value: Value) -> None:
    before, after = c.cut(target, None, index, None), c.cut(target, index, None, None)
    ops.hold(target, [*c.iterate(before), (True, value), *c.iterate(after)])


@c.by_cases()
def _get(mapping: Value, key: Value, default: Value = None) -> Value:
    if known(mapping) and cases(drawn_in := clamped(key, list(mapping))) <= LARGEST_TABLE:
        key = key if cases(key) <= cases(drawn_in) else drawn_in
        if known(default):
            return tabulate(mapping.get, key, default)
        value = tabulate(lambda key: mapping.get(key, NOTHING), key)
        return select(c.contains(mapping, key), value, default)
    found, value = c.find(mapping, key)
    return select(found, value, default)


def pop_key(mapping: Value, key: Value, default: Value = NOTHING) -> Value:
    value = c.item(mapping, key) if default is NOTHING else _get(mapping, key, default)
    ops.hold(
        mapping, ops.keep(as_seq(mapping).items, lambda e: n.negate(c.equal(c.item(e, 0), key)))
    )
    return value


def _set_default(mapping: Value, key: Value, default: Value = None) -> Value:
    branch(c.contains(mapping, key), lambda: None, lambda: ops.put(mapping, key, default))
    return c.item(mapping, key)


_SHARED: dict[str, Callable[..., Value]] = {
    "copy": lambda target: make(kind_of(target), as_seq(target).items),
    "clear": lambda target: ops.hold(target, ()),
}
_SEQUENCE: dict[str, Any] = _SHARED | {
    "append": lambda target, value: ops.hold(target, [*c.iterate(target), (True, value)]),
    "count": lambda target, value: ranks(ops.keep(c.iterate(target), partial(c.equal, value)))[-1],
    "extend": lambda target, values: ops.hold(target, c.iterate(target) + c.iterate(values)),
    "index": _index,
    "insert": _insert,
    "pop": _pop,
    "remove": _remove,
    "reverse": lambda target: ops.hold(target, reversed(c.iterate(target))),
    "sort": lambda target, **order: ops.hold(target, library.in_order(target, **order)),
}
_SET = _SHARED | {
    "add": lambda target, value: ops.hold(
        target, [*c.iterate(target), (n.negate(c.contains(target, value)), value)]
    ),
    "difference": _several(op.sub, in_place=False),
    "difference_update": _several(op.sub, in_place=True),
    "discard": _discard,
    "intersection": _several(op.and_, in_place=False),
    "intersection_update": _several(op.and_, in_place=True),
    "isdisjoint": lambda a, b: n.negate(n.some(p for p, _ in ops.combine(op.and_, a, b))),
    "issubset": c.subset,
    "issuperset": lambda a, b: c.subset(b, a),
    "remove": _remove,
    "symmetric_difference": _several(op.xor, in_place=False),
    "union": _several(op.or_, in_place=False),
    "update": _several(op.or_, in_place=True),
}
_DICT: dict[str, Any] = _SHARED | {
    "get": _get,
    "items": lambda mapping: make(list, as_seq(mapping).items),
    "keys": lambda mapping: make(frozenset, c.iterate(mapping)),
    "pop": pop_key,
    "setdefault": _set_default,
    "update": lambda mapping, other: library.update(mapping, as_seq(other).items),
    "values": lambda mapping: make(list, [(p, c.item(e, 1)) for p, e in as_seq(mapping).items]),
}
_INTEGER: dict[str, Callable[..., Value]] = {
    "bit_count": partial(n.count_bits, ones=True),
    "bit_length": partial(n.count_bits, ones=False),
}
_TABLES: dict[Any, dict[str, Callable[..., Value]]] = {
    int: _INTEGER,
    (set, frozenset): _SET,
    dict: _DICT,
    (tuple, list): _SEQUENCE,
}


def replace(record: Value, /, **changes: Value) -> Value:
    fields = dict(zip(field_names(kind_of(record)), as_seq(record).values, strict=True))
    n.guard(changes.keys() <= fields.keys(), "there is no such field")
    return make(kind_of(record), whole((fields | changes).values()))


def method(target: Value, name: str) -> Callable[..., Value] | None:
    """A method of one of Python's own types, ready to call."""
    kind = kind_of(target)
    if isinstance(target, library.Binary):

        def count(digit: Value) -> Value:
            n.guard(name == "count" and digit == "1", "the digits of a number are read")
            return n.count_bits(target.number, ones=True)

        return count
    if known(target) and (
        isinstance(target, str)
        or (is_integer(target) and name in _INTEGER)
        or (isinstance(target, np.ndarray | np.generic) and name in _ARRAY_READERS)
    ):
        return lambda *values, **named: library.call_pure(getattr(target, name), [*values], named)
    if name == "_replace":
        return partial(replace, target)
    if known(target) and isinstance(target, dict) and kind is not dict:
        target = target if name == "get" else dict(target)
    for base, table in _TABLES.items():
        if issubclass(kind, base) and name in table and hasattr(kind, name):
            return partial(table[name], target)
    return None


def field(record: Value, name: str) -> Value:
    names = field_names(kind_of(record))
    if name not in names:
        raise Unsupported(f"`.{name}` cannot be compiled")
    return as_seq(record).values[names.index(name)]
