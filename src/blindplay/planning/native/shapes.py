"""Where paths meet, their values take one shape: a value whose numbers are yet to be filled in."""

import operator as op
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from blindplay.planning.native import numbers as n
from blindplay.planning.native.code import Unsupported, current, emit
from blindplay.planning.native.values import (
    MUTABLE,
    NOTHING,
    Choice,
    Float,
    Int,
    Item,
    Seq,
    Value,
    as_seq,
    identity,
    is_container,
    is_integer,
    is_number,
    kind_of,
    known,
    settled,
)

_ABSENT = (False, NOTHING)
_LONGEST_SPLIT = 8  # known tuples longer than this are chosen whole, not item by item
_FAR = 2**40  # a loop's counter is taken to stay within this
_ROOM = 6  # items that a container may gain in a loop


def join(values: Sequence[Value]) -> Value:
    """The shape that holds any of the values."""
    options = [each for value in values for each in _options(value) if each is not NOTHING]
    split = {each.kind for each in options if isinstance(each, Seq)}
    lengths = {len(each) for each in options if type(each) is tuple}
    if len(lengths) == 1 and max(lengths) <= _LONGEST_SPLIT:
        split.add(tuple)
    families: dict[Hashable, list[Value]] = {}
    for each in options:
        families.setdefault(_family(each, split), []).append(each)
    shapes = tuple(map(_join_alike, families.values()))
    if len(shapes) > 1:
        return Choice(Int("", 0, len(shapes) - 1), shapes)
    return shapes[0] if shapes else NOTHING


def _options(value: Value) -> tuple[Value, ...]:
    return value.options if isinstance(value, Choice) else (value,)


def _family(value: Value, split: set[type]) -> Any:
    if is_number(value):
        return "number"
    if isinstance(value, Seq):
        return value.kind
    return type(value) if type(value) in split and is_container(value) else identity(value)


def _join_alike(values: list[Value]) -> Value:
    if all(map(known, values)) and len(set(map(identity, values))) == 1:
        return values[0]
    if all(map(is_integer, values)):
        limits = [limit for value in values for limit in n.bounds(value)]
        low, high, kind = min(limits), max(limits), n.common_kind(map(kind_of, values))
        return kind(low) if low == high else Int("", low, high, kind)
    if is_number(values[0]):
        return Float("")
    if not (isinstance(values[0], Seq) or known(values[0])):
        return values[0]
    columns = zip_longest(*(as_seq(value).items for value in values), fillvalue=_ABSENT)
    items = [tuple(map(join, zip(*column, strict=True))) for column in columns]
    return Seq(kind_of(values[0]), tuple(items))


def widen(old: Value, new: Value) -> Value:
    """`new`, with room for what has grown since `old` to go on growing round a loop."""
    if is_integer(old) and isinstance(new, Int):
        low, high = n.bounds(old)
        if new.low >= 0 and new.high <= 1:
            return new
        return replace(new, low=-_farther(-low, -new.low), high=_farther(high, new.high))
    if isinstance(new, Choice):
        split = {each.kind for each in new.options if isinstance(each, Seq)}
        before = {_family(each, split): each for each in _options(old)}
        options = [widen(before.get(_family(each, split)), each) for each in new.options]
        return replace(new, options=tuple(options))
    if isinstance(new, Seq) and (isinstance(old, Seq) or is_container(old)):
        old = as_seq(old)
        if old.roomy or len(new.items) > len(old.items):
            item = Int("", 0, 1, bool), widen(join(old.values), join(new.values))
            return Seq(new.kind, (item,) * (len(old.items) + _ROOM * (not old.roomy)), True)
        pairs = zip(old.values, new.items, strict=True)
        return Seq(new.kind, tuple((present, widen(was, now)) for was, (present, now) in pairs))
    return new


def _farther(old: int, new: int) -> int:
    if new <= max(old, 0):
        return new
    if old >= _FAR and new < old << 16:
        return old  # the code traps if it does go past
    return max(_FAR, (1 << new.bit_length()) - 1)


def signature(shape: Value) -> Hashable:
    if isinstance(shape, Int):
        return shape.low, shape.high, shape.kind
    if isinstance(shape, Seq):
        return shape.kind, *((signature(a), signature(b)) for a, b in shape.items)
    if isinstance(shape, Choice):
        return Choice, *map(signature, shape.options)
    return Float if isinstance(shape, Float) else identity(shape)


def slots(shape: Value) -> Iterator[Int | Float]:
    """The shape's numbers."""
    if isinstance(shape, Int | Float):
        yield shape
    elif isinstance(shape, Seq):
        for present, value in shape.items:
            yield from slots(present)
            yield from slots(value)
    elif isinstance(shape, Choice):
        for part in (shape.index, *shape.options):
            yield from slots(part)


def flatten(shape: Value, value: Value) -> list[Value]:
    """What the value puts in each of the shape's slots."""
    if value is NOTHING:
        return [slot.kind(slot.low) if isinstance(slot, Int) else 0.0 for slot in slots(shape)]
    if isinstance(shape, Int | Float) and is_number(value):
        return [n.within(value, shape.low, shape.high) if isinstance(shape, Int) else value]
    if isinstance(shape, Choice) or isinstance(value, Choice):
        return _flatten_choice(shape, value)
    if not isinstance(shape, Seq):
        return []
    items = as_seq(value).items
    if len(items) > len(shape.items):
        items = compact(items, len(shape.items))
    return [
        number
        for wanted, item in zip_longest(shape.items, items, fillvalue=_ABSENT)
        for number in (*flatten(wanted[0], item[0]), *flatten(wanted[1], item[1]))
    ]


def _flatten_choice(shape: Value, value: Value) -> list[Value]:
    split = {each.kind for each in _options(shape) if isinstance(each, Seq)}
    split |= {tuple} if sum(type(each) is tuple for each in _options(shape)) == 1 else set()
    places = {_family(each, split): place for place, each in enumerate(_options(shape))}
    index, options = getattr(value, "index", 0) if not known(value) else 0, _options(value)
    targets = [places[_family(each, split)] for each in options]
    numbers = [look_up(index, targets)] if isinstance(shape, Choice) else []
    for place, wanted in enumerate(_options(shape)):
        if next(slots(wanted), None):
            pairs = zip(options, targets, strict=True)
            sources = [each if target == place else NOTHING for each, target in pairs]
            numbers += flatten(wanted, pick(index, sources))
    return numbers


def build(shape: Value, numbers: Iterator[Value]) -> Value:
    """The value that has these numbers in the shape's slots."""
    if isinstance(shape, Int | Float):
        return next(numbers)
    if isinstance(shape, Seq):
        items = [(build(present, numbers), build(value, numbers)) for present, value in shape.items]
        seq = Seq(shape.kind, tuple(item for item in items if item[0] is not False))
        return seq if seq.kind in MUTABLE else settled(seq)
    if isinstance(shape, Choice):
        index, options = next(numbers), tuple(build(each, numbers) for each in shape.options)
        return options[index] if known(index) else Choice(index, options)
    return shape


def select(condition: Value, a: Value, b: Value) -> Value:
    """`a if condition else b`, with no branch."""
    if a is NOTHING or b is NOTHING:
        return b if a is NOTHING else a
    if known(condition) or a is b:
        return a if condition else b
    if is_number(a) and is_number(b):
        return n.select_number(condition, a, b)
    shape = join([a, b])
    pairs = zip(flatten(shape, a), flatten(shape, b), strict=True)
    return build(shape, iter([n.select_number(condition, x, y) for x, y in pairs]))


def pick(index: Value, values: Sequence[Value]) -> Value:
    """`values[index]`, where the index is sure to be in range."""
    if known(index):
        return values[index]
    keys = [identity(value) for value in values]
    distinct = dict(zip(keys, values, strict=True))
    real = [value for value in distinct.values() if value is not NOTHING]
    if len(real) <= 1:
        return real[0] if real else NOTHING
    shape = join(real)
    rows = {key: flatten(shape, value) for key, value in distinct.items()}
    columns = zip(*(rows[key] for key in keys), strict=True)
    return build(shape, iter([look_up(index, column) for column in columns]))


def look_up(index: Value, numbers: Sequence[Value]) -> Value:
    if known(index):
        return numbers[index]
    if not all(map(known, numbers)):
        result = numbers[-1]
        for place, number in enumerate(numbers[:-1]):
            result = n.select_number(n.compare(op.eq, index, place), number, result)
        return result
    if index.low < 0 or index.high >= len(numbers):
        raise Unsupported("an index may be out of range")
    if not all(map(is_integer, numbers)):
        return Float(_load("double", [n.double(number) for number in numbers], index))
    kind, whole = n.common_kind(map(type, numbers)), list(map(int, numbers))
    low, high = min(whole), max(whole)
    if low == high:
        return kind(low)
    if kind is int and whole == list(range(len(whole))):
        return n.plain(index)
    bits = next((bits for bits in (8, 16, 32) if n.magnitude(low, high) < bits), None)
    bits = bits or n.width(low, high)
    return n.integer(_load(f"i{bits}", whole, index), bits, low, high, kind)


def _load(kind: str, entries: Sequence[object], index: Value) -> str:
    listed = ", ".join([f"{kind} {entry}" for entry in entries])
    table = current().table(f"[{len(entries)} x {kind}] [{listed}]")
    address = emit(f"getelementptr {kind}, ptr {table}, i64 {n.operand(index, 64)}")
    return emit(f"load {kind}, ptr {address}")


def ranks(items: Sequence[Item]) -> list[Value]:
    """How many items are present before each, and last of all their number."""
    counts: list[Value] = [0]
    for present, _ in items:
        counts.append(n.calculate(op.add, counts[-1], n.plain(present)))
    return counts


def compact(items: Sequence[Item], room: int) -> tuple[Item, ...]:
    """The items with those present first. If they need more room, the code traps."""
    *before, count = ranks(items)
    count = n.within(count, 0, room)
    packed = []
    for place in range(n.bounds(count)[1]):
        value = NOTHING
        for (_, candidate), rank in zip(items[place:], before[place:], strict=True):
            # Of the items with this rank, only the last can be present.
            if (here := n.compare(op.eq, rank, place)) is not False:
                value = select(here, candidate, value)
        packed.append((n.compare(op.gt, count, place), value))
    return tuple(packed)
