"""Comparing and reading tuples, lists, sets and dicts whose items are not known."""

import operator as op
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import numpy as np

from blindplay.core.actions import BOARD_SIZE
from blindplay.planning.native import numbers as n
from blindplay.planning.native.flow import fork
from blindplay.planning.native.lookup import LARGEST_TABLE, cases, clamped, confined, tabulate
from blindplay.planning.native.shapes import compact, pick, ranks, select
from blindplay.planning.native.values import (
    NOTHING,
    SETS,
    Choice,
    Item,
    Seq,
    Value,
    as_seq,
    field_names,
    is_number,
    kind_of,
    known,
    make,
    whole,
)

_SMALL_TABLE = 5000  # a larger one is worth some work to shrink
_MOST_ITEMS = 5000


def by_cases(python: Callable[..., Any] | None = None) -> Callable[[Any], Callable[..., Value]]:
    """Let an operation take choices, and leave to its `python` twin what that can work out."""

    def decorate(operation: Callable[..., Value]) -> Callable[..., Value]:
        @wraps(operation)
        def apply(*values: Value) -> Value:
            if python and all(map(known, values)):
                return python(*values)
            choices = [place for place, value in enumerate(values) if isinstance(value, Choice)]
            if not choices:
                return operation(*values)
            if python and cases(*values) <= LARGEST_TABLE:
                return tabulate(python, *values)
            before, (choice, *after) = values[: choices[0]], values[choices[0] :]
            return fork(choice, lambda option: apply(*before, option, *after))

        return apply

    return decorate


@by_cases(bool)
def truth(value: Value) -> Value:
    if is_number(value):
        return n.negate(n.compare(op.eq, value, 0))
    return n.some(present for present, _ in as_seq(value).items)


@by_cases(op.eq)
def equal(a: Value, b: Value) -> Value:
    if a is NOTHING or b is NOTHING:
        return False
    if is_number(a) and is_number(b):
        return n.compare(op.eq, a, b)
    kinds = {sort_of(a), sort_of(b)}
    if len(kinds) > 1:
        n.guard(kinds <= {tuple, list, set, dict, float, str, type(None)}, "unlike things are ==")
        return False
    if kinds <= {set, dict}:
        same_size = n.compare(op.eq, length(a), length(b))
        a, b = (b, a) if known(a) else (a, b)
        return n.both(same_size, subset(Seq(set, as_seq(a).items), _pairs(b)))
    x, y = dense(a), dense(b)
    same = [
        n.either(n.negate(present), equal(left, right))
        for (present, left), (_, right) in zip(x, y, strict=False)
    ]
    return n.every([n.compare(op.eq, ranks(x)[-1], ranks(y)[-1]), *same])


def _pairs(value: Value) -> Value:
    return Seq(set, as_seq(value).items) if kind_of(value) is dict else value


def sort_of(value: Value) -> type:
    kind = float if is_number(value) else kind_of(value)
    return next((s for s in (tuple, str) if issubclass(kind, s)), set if kind in SETS else kind)


@by_cases(lambda how, a, b: how(a, b))
def ordered(how: Any, a: Value, b: Value) -> Value:
    """`a < b`, or `a <= b`."""
    if is_number(a) and is_number(b):
        return n.compare(how, a, b)
    n.guard(sort_of(a) is sort_of(b) and sort_of(a) in (set, tuple, list), "these have no order")
    result = n.compare(how, length(a), length(b))
    if sort_of(a) is set:
        return n.both(result, subset(a, b))
    for (here, left), (there, right) in reversed(list(zip(dense(a), dense(b), strict=False))):
        differ = n.both(n.both(here, there), n.negate(equal(left, right)))
        if differ is not False:
            result = select(differ, ordered(op.lt, left, right), result)
    return result


def subset(a: Value, b: Value) -> Value:
    return n.every(n.either(n.negate(present), contains(b, each)) for present, each in iterate(a))


@by_cases(op.contains)
def contains(container: Value, value: Value) -> Value:
    if value is NOTHING:
        return False
    if not known(container):
        items = iterate(container)
        if sum(present is True and known(each) for present, each in items) < 4:
            return n.some(n.both(present, equal(each, value)) for present, each in items)
        sure = [each for present, each in items if present is True and known(each)]
        rest = [(present, each) for present, each in items if not (present is True and known(each))]
        return n.either(contains(sure, value), contains(Seq(list, tuple(rest)), value))
    if not isinstance(container, str | np.ndarray):
        if len(container) > 2 and cases(value) > _SMALL_TABLE:
            drawn_in = clamped(value, list(container))
            value = drawn_in if cases(drawn_in) <= LARGEST_TABLE else value
        if len(container) <= 2 or cases(value) > LARGEST_TABLE:
            return n.some(equal(each, value) for _, each in iterate(container))
    return tabulate(op.contains, container, value)


@by_cases(len)
def length(value: Value) -> Value:
    return ranks(as_seq(value).items)[-1]


def iterate(value: Value) -> tuple[Item, ...]:
    if isinstance(value, Choice):
        return as_seq(pick(value.index, [_listed(value, each) for each in value.options])).items
    if known(value):
        n.guard(len(value) <= _MOST_ITEMS, "a loop is too long")  # an iterator has no length
        return whole(value)
    seq = as_seq(value)
    if seq.kind is dict:
        return tuple((present, item(pair, 0)) for present, pair in seq.items)
    n.guard(issubclass(seq.kind, (tuple, list, *SETS)), "a record is looped over")
    return seq.items


def _listed(choice: Choice, option: Value) -> Value:
    if is_number(option) or (known(option) and not hasattr(option, "__len__")):
        place = next(place for place, each in enumerate(choice.options) if each is option)
        n.guard(n.negate(n.compare(op.eq, choice.index, place)))
        return NOTHING
    return Seq(list, iterate(option))


def dense(value: Value) -> tuple[Item, ...]:
    """The items, with those present first."""
    items = as_seq(value).items if field_names(kind_of(value)) else iterate(value)
    return items if all(present is True for present, _ in items) else compact(items, len(items))


def unpack(value: Value, count: int) -> list[Value]:
    items = dense(value)
    n.guard(n.compare(op.eq, ranks(items)[-1], count), "the wrong number of values to unpack")
    return [each for _, each in items[:count]]


def _read(container: Any, key: Any) -> Any:
    if isinstance(container, defaultdict) and key not in container and container.default_factory:
        return container.default_factory()  # without adding every key that is tried
    return container[key]


def item(container: Value, key: Value) -> Value:
    """`container[key]`."""
    if container is NOTHING:
        return NOTHING
    options = container.options if isinstance(container, Choice) else (container,)
    if all(map(known, options)) and cases(container, key) > _SMALL_TABLE:
        if all(isinstance(each, dict) for each in options):
            members = [member for each in options for member in each]
            if cases(drawn_in := clamped(key, members)) * len(options) <= LARGEST_TABLE:
                key = drawn_in
        elif not any(isinstance(each, dict) for each in options):
            key = confined(key, max(map(_reach, options)))
    if all(map(known, options)) and cases(container, key) <= LARGEST_TABLE:
        return tabulate(_read, container, key)
    return _item(container, key)


def _reach(container: Any) -> int:
    if isinstance(container, np.ndarray):
        return int(max(container.shape))
    return len(container) if isinstance(container, Sequence) else BOARD_SIZE


@by_cases()
def _item(container: Value, key: Value) -> Value:
    if known(container) and cases(key) <= LARGEST_TABLE:
        return tabulate(_read, container, key)
    if kind_of(container) is dict:
        found, value = find(container, key)
        n.guard(found, "a key is missing")
        return value
    n.guard(sort_of(container) in (tuple, list), "this cannot be indexed")
    items = dense(container)
    return pick(position(items, key), [each for _, each in items])


def position(items: Sequence[Item], index: Value) -> Value:
    """The index into dense items, counted from the front."""
    index, count = n.plain(index), ranks(items)[-1]
    index = select(n.compare(op.lt, index, 0), n.calculate(op.add, index, count), index)
    n.guard(n.compare(op.lt, index, count), "an index is out of range")
    return n.within(index, 0, len(items) - 1)


def find(mapping: Value, key: Value) -> tuple[Value, Value]:
    """Whether a dict has the key, and its value there."""
    found, value = False, NOTHING
    for present, pair in as_seq(mapping).items:
        if (here := n.both(present, equal(item(pair, 0), key))) is not False:
            found, value = n.either(found, here), select(here, item(pair, 1), value)
    return found, value


@by_cases(lambda container, *limits: container[slice(*limits)])
def cut(container: Value, start: Value, stop: Value, stride: Value) -> Value:
    """`container[start:stop:stride]`."""
    kind = sort_of(container)
    if kind not in (tuple, list):
        return tabulate(
            lambda whole, *limits: whole[slice(*limits)], container, start, stop, stride
        )
    items = dense(container)
    count = ranks(items)[-1]
    if all(map(known, (start, stop, stride, count))):
        return make(kind, items[start:stop:stride])
    if start is None and stop is None and stride == -1:
        return make(kind, reversed(items))
    n.guard(stride is None, "a slice has a stride")
    first, end = (
        default
        if at is None
        else select(n.compare(op.lt, at, 0), n.calculate(op.add, at, count), at)
        for at, default in ((start, 0), (stop, count))
    )
    inside = [
        (n.every([present, n.compare(op.le, first, place), n.compare(op.lt, place, end)]), each)
        for place, (present, each) in enumerate(items)
    ]
    return make(kind, inside)
