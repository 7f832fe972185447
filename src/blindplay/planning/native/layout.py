"""How a state is packed into bits, learnt from states that have been seen.

Equal states pack alike. The same code packs in Python, where all is known, and in compiled code.
A state that does not fit traps, and a wider layout is then learnt.
"""

import operator as op
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, Protocol

import numpy as np

from blindplay.planning.native import containers as c
from blindplay.planning.native import numbers as n
from blindplay.planning.native import operations as ops
from blindplay.planning.native.code import Unsupported
from blindplay.planning.native.flow import branch, fork
from blindplay.planning.native.shapes import compact, pick
from blindplay.planning.native.values import (
    SETS,
    Choice,
    Int,
    Seq,
    Value,
    as_seq,
    assemble,
    is_container,
    is_integer,
    kind_of,
    known,
    make,
    whole,
)

_MOST_SLOTS = 48
_MASK_BITS = 16  # a longer number is taken for a bitmask, whose higher bits are yet to be seen


class Layout(Protocol):
    @property
    def bits(self) -> int: ...
    def pack(self, value: Value) -> Value: ...
    def unpack(self, packed: Value) -> Value: ...


def _joined(parts: Sequence[tuple[Value, int]]) -> Value:
    """Numbers of so many bits, side by side. By halves, so that few registers are wide."""
    if len(parts) < 2:
        return parts[0][0] if parts else 0
    low, high = parts[: len(parts) // 2], parts[len(parts) // 2 :]
    shifted = n.calculate(op.lshift, _joined(high), sum(bits for _, bits in low))
    return n.calculate(op.or_, _joined(low), shifted)


def _split(packed: Value, widths: Sequence[int]) -> list[Value]:
    parts, offset = [], 0
    for bits in widths:
        parts.append(n.calculate(op.and_, n.calculate(op.rshift, packed, offset), (1 << bits) - 1))
        offset += bits
    return parts


def pack(layout: Layout, value: Value) -> Value:
    if isinstance(value, Choice) and not isinstance(layout, Named):
        return fork(value, layout.pack)
    return layout.pack(value)


@dataclass(frozen=True)
class Number:
    low: int
    bits: int
    kind: type

    def pack(self, value: Value) -> Value:
        number = n.within(n.plain(value), self.low, self.low + (1 << self.bits) - 1)
        return n.calculate(op.sub, number, self.low)

    def unpack(self, packed: Value) -> Value:
        number = n.calculate(op.add, packed, self.low)
        return (
            self.kind(number) if known(number) else Int(number.name, *n.bounds(number), self.kind)
        )


@dataclass(frozen=True)
class Named:
    """One of a few strings, None, or other such objects."""

    options: tuple[Any, ...]

    @property
    def bits(self) -> int:
        return (len(self.options) - 1).bit_length()

    def pack(self, value: Value) -> Value:
        if isinstance(value, Choice) and not all(map(known, value.options)):
            return fork(value, self.pack)
        return c.item({option: place for place, option in enumerate(self.options)}, value)

    def unpack(self, packed: Value) -> Value:
        return pick(n.least(packed, len(self.options) - 1), self.options)


@dataclass(frozen=True)
class Record:
    """So many items, each with its own layout."""

    kind: type
    parts: tuple[Layout, ...]

    @property
    def bits(self) -> int:
        return sum(part.bits for part in self.parts)

    def pack(self, value: Value) -> Value:
        n.guard(kind_of(value) is self.kind, "a state changes its form")
        values = c.unpack(Seq(tuple, as_seq(value).items), len(self.parts))
        return _joined([(pack(p, v), p.bits) for p, v in zip(self.parts, values, strict=True)])

    def unpack(self, packed: Value) -> Value:
        numbers = _split(packed, [part.bits for part in self.parts])
        return Seq(self.kind, whole(p.unpack(k) for p, k in zip(self.parts, numbers, strict=True)))


@dataclass(frozen=True)
class Subset:
    """A set that only loses members: a bit for each."""

    kind: type
    members: tuple[Any, ...]

    @property
    def bits(self) -> int:
        return len(self.members)

    def pack(self, value: Value) -> Value:
        n.guard(kind_of(value) is self.kind, "a state changes its form")
        bits, packed = {member: 1 << place for place, member in enumerate(self.members)}, 0
        for present, each in c.iterate(value):
            if known(each) and each in bits:
                bit = n.select_number(present, bits[each], 0)
            else:
                bit = branch(present, lambda each=each: c.item(bits, each), lambda: 0)  # type: ignore[misc]
            packed = n.calculate(op.or_, packed, bit)
        return packed

    def unpack(self, packed: Value) -> Value:
        flags = map(c.truth, _split(packed, [1] * self.bits))
        return Seq(self.kind, tuple(zip(flags, self.members, strict=True)))


@dataclass(frozen=True)
class Slots:
    """Items alike, up to some number. Those of a set or dict are kept sorted."""

    kind: type
    item: Layout
    count: int
    full: bool  # every slot is always in use, and so needs no bit to say so

    @property
    def bits(self) -> int:
        return self.count * (self.item.bits + (not self.full))

    def pack(self, value: Value) -> Value:
        n.guard(kind_of(value) is self.kind, "a state changes its form")
        in_use, items = 1 << self.item.bits, as_seq(value).items

        def key(each: Value) -> Value:
            return n.calculate(op.or_, pack(self.item, each), in_use)

        keys = [branch(p, lambda each=each: key(each), lambda: 0) for p, each in items]  # type: ignore[misc]
        if self.kind not in (*SETS, dict):
            dense = compact([(p, k) for (p, _), k in zip(items, keys, strict=True)], self.count)
            keys = [n.select_number(present, each, 0) for present, each in dense]
        elif all(map(known, keys)):
            keys.sort(reverse=True)
        else:
            for a, b in ops.sorting_network(len(keys)):
                keys[a], keys[b] = n.greatest(keys[a], keys[b]), n.least(keys[a], keys[b])
        keys += [0] * (self.count + 1)
        n.guard(n.compare(op.eq, keys[self.count], 0), "a container has grown")
        if self.full:
            n.guard(c.truth(keys[self.count - 1]), "a container has shrunk")
        bits = self.bits // self.count
        return _joined(
            [(n.calculate(op.and_, k, (1 << bits) - 1), bits) for k in keys[: self.count]]
        )

    def unpack(self, packed: Value) -> Value:
        items = []
        for key in _split(packed, [self.bits // self.count] * self.count):
            number, in_use = _split(key, [self.item.bits, 1])
            items.append((self.full or c.truth(in_use), self.item.unpack(number)))
        return Seq(self.kind, tuple(items))


@dataclass(frozen=True)
class Either:
    """Values of unlike kinds, such as None or a position."""

    families: tuple[Hashable, ...]
    parts: tuple[Layout, ...]

    @property
    def _widths(self) -> list[int]:
        return [(len(self.parts) - 1).bit_length(), max(part.bits for part in self.parts)]

    @property
    def bits(self) -> int:
        return sum(self._widths)

    def pack(self, value: Value) -> Value:
        n.guard(_family(value) in self.families, "a state changes its form")
        place = self.families.index(_family(value))
        return _joined(list(zip((place, self.parts[place].pack(value)), self._widths, strict=True)))

    def unpack(self, packed: Value) -> Value:
        place, rest = _split(packed, self._widths)
        if known(place):
            return self.parts[place].unpack(rest)
        options = [usable(part.unpack(_split(rest, [part.bits])[0])) for part in self.parts]
        return pick(n.least(place, len(options) - 1), options)


def _family(value: Value) -> Hashable:
    if is_integer(value):
        return int
    return kind_of(value) if not known(value) or is_container(value) else None


def learn(values: Sequence[Any], slack: int) -> Layout:
    """A layout for values like these. `slack` is how many layouts have been outgrown."""
    families: dict[Hashable, list[Any]] = {}
    for value in values:
        families.setdefault(_family(value), []).append(value)
    if len(families) > 1:
        return Either(tuple(families), tuple(learn(each, slack) for each in families.values()))
    ((kind, _),) = families.items()
    if kind is int:
        return _number(values, slack)
    if not isinstance(kind, type):
        return _named(values)
    rows = [as_seq(value).values for value in values]
    sizes, members = set(map(len, rows)), [each for row in rows for each in row]
    if kind in SETS and len(sizes) > 1 and all(value <= values[0] for value in values):
        return Subset(kind, tuple(values[0]))
    same_keys = kind is dict and len({tuple(value) for value in values}) == 1
    if not members or (len(sizes) == 1 and (same_keys or kind not in (*SETS, dict))):
        if same_keys:
            columns = [(Named((key,)), learn([v[key] for v in values], slack)) for key in values[0]]
            return Record(kind, tuple(Record(tuple, column) for column in columns))
        return Record(kind, tuple(learn(column, slack) for column in zip(*rows, strict=True)))
    count = max(sizes) + (len(sizes) > 1) * (1 + slack)
    if max(sizes) > _MOST_SLOTS:
        raise Unsupported(f"a {kind.__name__} in the state has over {_MOST_SLOTS} items")
    return Slots(kind, learn(members, slack), count, full=len(sizes) == 1)


def _number(values: Sequence[Any], slack: int) -> Layout:
    kind = n.common_kind(set(map(type, values)))
    low, high = int(min(values)), int(max(values))
    if kind in (bool, np.bool_):
        return Number(0, 1, kind)
    bits = max(n.magnitude(low, high), 2)
    if bits > _MASK_BITS and slack:
        bits += bits // 4
    elif slack > 1:
        bits += slack - 1
    if issubclass(kind, np.integer):
        bits = min(bits, int(np.iinfo(kind).max).bit_length())
    return Number(-1 << bits, bits + 1, kind) if low < 0 else Number(0, bits, kind)


def _named(values: Sequence[Any]) -> Layout:
    if odd := [each for each in values if not isinstance(each, str | float | Enum | None)]:
        raise Unsupported(f"the state holds a {type(odd[0]).__name__}")
    options = tuple(dict.fromkeys(values))
    if len(options) > 64:
        raise Unsupported(f"the state holds too many a {type(options[-1]).__name__}")
    return Named(options)


def usable(value: Value) -> Value:
    """An unpacked value as compiled code takes it, with its lists, sets and dicts in cells."""
    if not isinstance(value, Seq):
        return value
    return make(value.kind, [(present, usable(each)) for present, each in value.items])


def to_python(value: Value) -> Any:
    if not isinstance(value, Seq):
        return value
    return assemble(value.kind, [to_python(each) for present, each in value.items if present])
