"""Saving and loading the player's session. Only the guest ever looks inside a snapshot.

Variables that share objects are pickled as one group, so that they share them again, and a group
that fails takes no other with it. A snapshot's first part is the index, with the small groups in
it. Each large group is a part of its own, so that it is not sent again until it changes.
"""

import gc
import pickle
import sys
import time
from collections.abc import Callable, Collection, Sequence
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from blindplay.sandbox.guest.pickling import Pickler, Reference, TooLarge
from blindplay.sandbox.guest.scopes import Key, Scopes, label

MAX_BYTES = 16 * 2**20  # a variable may take half of what is left
MAX_OBJECTS = 500_000  # in a variable
VARIABLE_SECONDS = 2.0
_PART_BYTES = 2**18
_QUICK_SECONDS = 0.002
_NAMED = 40

_SCALARS = (int, float, bool, type(None))
_UNCHANGING = (str, bytes, tuple, frozenset, np.dtype, ModuleType, BuiltinFunctionType)


class _TooSlow(BaseException):
    """Not an Exception, so that the player's `except Exception` lets it through."""


class _Group(NamedTuple):
    keys: list[Key]
    data: bytes
    objects: set[int]  # their ids


class Snapshots:
    def __init__(self, scopes: Scopes) -> None:
        self._scopes = scopes
        self._deadline: float | None = None
        self._costly: dict[Key, tuple[object, str]] = {}  # not tried again while they look alike

    def save(self) -> list[bytes]:
        values, modules = self._scopes.values(), self._scopes.modules
        references = self._scopes.references()
        pickler = Pickler(modules, references)
        scalars = {key: value for key, value in values.items() if type(value) in _SCALARS}
        groups = [_Group(list(scalars), pickle.dumps(list(scalars.values())), set())]
        lost: dict[Key, str] = {}
        seen: dict[int, tuple[int, object]] = {}  # held, so that no id is used twice
        room = MAX_BYTES
        for key, value in values.items():
            if key in scalars:
                continue
            try:
                data, objects = self._dump(pickler, key, value, room // 2)
            except BaseException as error:
                lost[key] = _why(error, value)
                continue
            room -= len(data)
            shared = {
                number
                for number in objects.keys() & seen.keys()
                if _can_change(objects[number][1], modules, references)
            }
            seen |= objects
            group = _Group([key], data, set(objects))
            for other in [other for other in groups if shared & other.objects] if shared else ():
                groups.remove(other)
                group = _Group(other.keys + group.keys, b"", other.objects | group.objects)
            groups.append(group)

        parts: list[bytes] = []
        index: list[tuple[list[Key], bytes | int]] = []
        for keys, data, _ in groups:
            try:
                data = data or pickler.dumps([values[key] for key in keys], MAX_BYTES)[0]
            except BaseException as error:
                lost |= {key: _why(error, values[key]) for key in keys}
                continue
            if len(data) > _PART_BYTES:
                parts.append(data)
            index.append((keys, len(parts) if len(data) > _PART_BYTES else data))
        head = sys.version_info[:2], self._scopes.layout(), list(values), lost, index
        return [pickle.dumps(head), *parts]

    def load(
        self, parts: Sequence[bytes], skip: Collection[int], announce: Callable[[int], None]
    ) -> str:
        """Names what is not back. The groups in `skip` have killed an earlier guest."""
        python, layout, order, lost, index = pickle.loads(parts[0])
        if python != sys.version_info[:2]:
            lost, index = dict.fromkeys(order, "saved by another version of Python"), []
        else:
            self._scopes.prepare(layout)
        values: dict[Key, object] = {}
        # Twice over: loading may run the player's code, which may need a later group's names.
        for number, (keys, data) in enumerate(index * 2):
            lost |= dict.fromkeys(keys, "it failed to load")
            if values.keys() >= set(keys) or number in skip or number - len(index) in skip:
                continue
            announce(number)
            try:
                loaded = pickle.loads(parts[data] if isinstance(data, int) else data)
            except BaseException:
                continue
            values |= zip(keys, loaded, strict=True)
            self._scopes.assign({key: values[key] for key in keys})
        self._scopes.assign({key: values[key] for key in order if key in values})
        names = [f"{label(key)} ({lost[key]})" for key in order if key not in values]
        more = f" and {len(names) - _NAMED} more" if names[_NAMED:] else ""
        return ", ".join(names[:_NAMED]) + more

    def check_time(self) -> None:
        """For a signal handler: gives up on a variable that is taking too long."""
        if self._deadline is not None and time.monotonic() > self._deadline:
            self._deadline = None
            raise _TooSlow

    def _dump(
        self, pickler: Pickler, key: Key, value: object, room: int
    ) -> tuple[bytes, dict[int, tuple[int, object]]]:
        if key in self._costly and self._costly[key][0] == _outline(value):
            raise _Again(self._costly[key][1])
        if value is self._scopes.namespace:
            raise TypeError("the globals themselves")
        began = time.monotonic()
        try:
            self._deadline = began + VARIABLE_SECONDS
            data, objects = pickler.dumps([value], room)
            if len(objects) > MAX_OBJECTS:
                raise TooLarge
            return data, objects
        except (TooLarge, MemoryError, _TooSlow) as error:
            self._deadline = None
            if time.monotonic() - began > _QUICK_SECONDS:
                self._costly[key] = _outline(value), _why(error, value)
            raise
        finally:
            self._deadline = None


class _Again(Exception):
    """A variable is left out for the same reason as before."""


def _why(error: BaseException, value: object) -> str:
    if isinstance(error, _Again):
        return str(error)
    if isinstance(error, TooLarge | MemoryError):
        return "too large"
    if isinstance(error, _TooSlow):
        return "too slow to save"
    return f"this {type(value).__name__} could not be saved"


def _outline(value: object) -> object:
    """Quick to take, and different once a value has been replaced or emptied."""
    size = sys.getsizeof(value)
    inside = list(map(id, gc.get_referents(value))) if size < 2**12 else None
    return id(value), size.bit_length(), inside


def _can_change(obj: Any, modules: Collection[str], references: dict[int, Reference]) -> bool:
    """Whether two variables that hold this object must get the same one back."""
    if isinstance(obj, type | FunctionType):
        return obj.__module__ in modules or "<" in obj.__qualname__
    own = type(obj).__module__ in modules
    return own or not (isinstance(obj, _UNCHANGING) or id(obj) in references)
