"""Values while compiling. Any ordinary Python object stands for itself, and is called known."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from blindplay.planning.native.code import Unsupported, current

type Value = Any
type Item = tuple[Value, Value]  # whether it is present, and what it is

INTEGERS = (int, np.integer, np.bool_)
FLOATS = (float, np.float64)
MUTABLE = (list, set, dict)
SETS = (set, frozenset)


class Unknown:
    """A value that only the running code will know."""


@dataclass(frozen=True, eq=False)
class Int(Unknown):
    """An integer from `low` to `high`. Its register is wide enough for those, so none overflows."""

    name: str
    low: int
    high: int
    kind: type = int  # or bool, or a numpy type


@dataclass(frozen=True, eq=False)
class Float(Unknown):
    name: str


@dataclass(frozen=True, eq=False)
class Seq(Unknown):
    """A tuple, list, set, dict (of pairs) or record, as items that may each be absent."""

    kind: type
    items: tuple[Item, ...]
    roomy: bool = False  # as a loop's variable, it has been given room to grow

    @property
    def fixed(self) -> bool:
        return all(present is True for present, _ in self.items)

    @property
    def values(self) -> list[Value]:
        return [value for _, value in self.items]


@dataclass(frozen=True, eq=False)
class Choice(Unknown):
    """One of several values of unlike kinds, such as None or a pair, or one of some strings."""

    index: Value
    options: tuple[Value, ...]


class Made(Unknown):
    """An object that the compiled function makes, and that is told from others by identity."""

    def __init__(self) -> None:
        self.born = next(current().serial)


class Cell(Made):
    """A list, set or dict. What it holds on the present path is kept among the variables."""


NOTHING = object()  # the value of an absent item, which fits any shape
UNBOUND = object()  # the value of a variable that must not be read


def known(value: Value) -> bool:
    return not isinstance(value, Unknown)


def is_integer(value: Value) -> bool:
    return isinstance(value, (Int, *INTEGERS))


def is_number(value: Value) -> bool:
    return isinstance(value, (Int, Float, *INTEGERS, *FLOATS))


def identity(value: Value) -> Any:
    """A key that is equal for known values that nothing can tell apart."""
    if type(value) is tuple:
        return tuple(map(identity, value))
    if isinstance(value, (str, float, frozenset, *INTEGERS)):
        return type(value), value
    return id(value)


def field_names(kind: type) -> tuple[str, ...]:
    """The fields of a named tuple, or of a dataclass that is no more than its fields."""
    if issubclass(kind, tuple):
        return getattr(kind, "_fields", ())
    if dataclasses.is_dataclass(kind) and not hasattr(kind, "__post_init__"):
        fields = dataclasses.fields(kind)
        written = getattr(kind.__eq__, "__code__", None)
        generated = written is not None and written.co_filename == "<string>"
        if generated and all(field.init and field.compare for field in fields):
            return tuple(field.name for field in fields)
    return ()


def is_container(value: Value) -> bool:
    return type(value) in (tuple, frozenset, *MUTABLE) or bool(field_names(type(value)))


def kind_of(value: Value) -> type:
    value = contents(value)
    if isinstance(value, Int | Seq):
        return value.kind
    return float if isinstance(value, Float) else type(value)


def contents(value: Value) -> Value:
    return current().variables[value] if isinstance(value, Cell) else value


def as_seq(value: Value) -> Seq:
    value = contents(value)
    if isinstance(value, Seq):
        return value
    if not known(value) or not is_container(value):
        raise Unsupported(f"a {kind_of(value).__name__} is used as a container")
    if names := field_names(type(value)):
        return Seq(type(value), whole(getattr(value, name) for name in names))
    return Seq(type(value), whole(value.items() if isinstance(value, dict) else value))


def whole(values: Iterable[Value]) -> tuple[Item, ...]:
    return tuple((True, value) for value in values)


def make(kind: type, items: Iterable[Item]) -> Value:
    """A new container."""
    seq = Seq(kind, tuple(item for item in items if item[0] is not False))
    if kind not in MUTABLE:
        return settled(seq)
    cell = Cell()
    current().variables[cell] = seq
    return cell


def settled(value: Value) -> Value:
    """The Python object, if all of the value is known. A mutable one is then only to be read."""
    seq = contents(value)
    if isinstance(seq, Seq) and seq.fixed and all(map(known, seq.values)):
        return assemble(seq.kind, seq.values)
    return value


def assemble(kind: type, values: list[Any]) -> Any:
    names = field_names(kind)
    return kind(**dict(zip(names, values, strict=True))) if names else kind(values)
