"""Making and changing containers whose items are not known."""

import operator as op
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from blindplay.planning.native import numbers as n
from blindplay.planning.native.code import Unsupported, current
from blindplay.planning.native.containers import (
    by_cases,
    contains,
    dense,
    equal,
    item,
    iterate,
    position,
    sort_of,
)
from blindplay.planning.native.flow import branch, fork
from blindplay.planning.native.lookup import tabulate
from blindplay.planning.native.shapes import select
from blindplay.planning.native.values import (
    NOTHING,
    SETS,
    Cell,
    Choice,
    Item,
    Seq,
    Value,
    as_seq,
    contents,
    is_container,
    is_number,
    kind_of,
    known,
    make,
    settled,
    whole,
)


def hold(cell: Value, items: Iterable[Item]) -> None:
    """Change what a list, set or dict holds."""
    if not isinstance(cell, Cell):
        raise Unsupported("it changes something that lasts from call to call")
    kept = tuple(each for each in items if each[0] is not False)
    current().variables[cell] = Seq(contents(cell).kind, kept)


def put(container: Value, key: Value, value: Value) -> None:
    """`container[key] = value`."""
    if isinstance(container, Choice):
        fork(container, lambda option: put(option, key, value))
    elif kind_of(container) is dict:
        pair, items = make(tuple, whole([key, value])), as_seq(container).items
        hits = [n.both(present, equal(item(old, 0), key)) for present, old in items]
        kept = [(p, select(hit, pair, old)) for hit, (p, old) in zip(hits, items, strict=True)]
        hold(container, [*kept, (n.negate(n.some(hits)), pair)])
    else:
        n.guard(kind_of(container) is list, "only a list or dict can be written into")
        items = dense(container)
        index = position(items, key)
        hits = [n.compare(op.eq, index, place) for place in range(len(items))]
        hold(container, [(p, select(h, value, v)) for h, (p, v) in zip(hits, items, strict=True)])


def keep(items: Iterable[Item], test: Callable[[Value], Value]) -> list[Item]:
    return [(n.both(present, test(each)), each) for present, each in items]


def distinct(value: Value) -> Sequence[Item]:
    """The items that a set made from the value would have."""
    if kind_of(value) in (*SETS, dict):
        return iterate(value)
    if known(value := settled(value)):
        return iterate(set(value))
    items: list[Item] = []
    for present, each in iterate(value):
        items.append((n.both(present, n.negate(contains(Seq(set, tuple(items)), each))), each))
    return items


def combine(how: Any, a: Value, b: Value) -> Sequence[Item]:
    """The items of `a | b`, `a & b`, `a - b` or `a ^ b`, where `b` need not be a set."""
    if how is op.and_:
        a, b = (b, a) if known(a) else (a, b)
        return keep(distinct(a), lambda each: contains(b, each))
    mine = iterate(a) if how is op.or_ else keep(iterate(a), lambda e: n.negate(contains(b, e)))
    if how is op.sub:
        return mine
    n.guard(how in (op.or_, op.xor), "sets have no such operator")
    return [*mine, *keep(distinct(b), lambda each: n.negate(contains(a, each)))]


@by_cases(lambda how, a, b: how(a, b))
def operate(how: Any, a: Value, b: Value) -> Value:
    """A binary operator, on anything."""
    if is_number(a) and is_number(b):
        return n.calculate(how, a, b)
    if sort_of(a) is sort_of(b) is set:
        return make(kind_of(a), combine(how, a, b))
    if how is op.add and sort_of(a) is sort_of(b) and sort_of(a) in (tuple, list):
        return make(sort_of(a), iterate(a) + iterate(b))
    if how is op.mul and sort_of(a) in (tuple, list) and known(b):
        return make(sort_of(a), iterate(a) * b)
    n.guard(all(not known(v) or not is_container(v) or type(v) is tuple for v in (a, b)))
    return tabulate(how, a, b)


def sorting_network(count: int) -> Iterator[tuple[int, int]]:
    """The pairs of places to put in order, one after another: Batcher's odd-even merge sort."""
    size = 1
    while size < count:
        gap = size
        while gap:
            for start in range(gap % size, count - gap, 2 * gap):
                for low in range(start, min(start + gap, count - gap)):
                    if low // (2 * size) == (low + gap) // (2 * size):
                        yield low, low + gap
            gap //= 2
        size *= 2


def mapped(items: Iterable[Item], function: Callable[[Value], Value]) -> list[Item]:
    """The function of each item, worked out only where the item is present."""
    return [
        (present, branch(present, lambda each=each: function(each), lambda: NOTHING))  # type: ignore[misc]
        for present, each in items
    ]
