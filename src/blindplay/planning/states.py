"""Telling apart, copying and weighing the states that players write, hashable or not."""

import copy
import sys
from collections.abc import Callable, Hashable, Iterable
from enum import Enum
from typing import Any

import numpy as np

_ATOMS = frozenset({int, str, bool, float, bytes, frozenset, type(None)})


def is_value(state: Any) -> bool:
    """Whether the state can go into a set as it is."""
    if isinstance(state, tuple):
        return all(map(is_value, state))
    if _is_plain_object(state):
        return False
    try:
        hash(state)
    except TypeError:
        return False
    return True


def _is_plain_object(state: Any) -> bool:
    """Whether it is an instance that Python would tell from its equal, or could not hash."""
    hasher: object = type(state).__hash__
    by_value = hasher not in (None, object.__hash__)
    return (
        not by_value and not isinstance(state, Enum) and not callable(state) and bool(fields(state))
    )


def fields(state: Any) -> dict[str, Any]:
    slots = getattr(type(state), "__slots__", ())
    return getattr(state, "__dict__", None) or {name: getattr(state, name) for name in slots}


def freeze(state: Any) -> Hashable:
    """A key that is equal for equal states."""
    if type(state) in _ATOMS:
        return state  # type: ignore[no-any-return]
    if isinstance(state, np.ndarray):
        return freeze(state.tolist()) if state.dtype == object else (state.shape, state.tobytes())
    if isinstance(state, list | tuple):
        return tuple(map(freeze, state))
    if isinstance(state, dict):
        return frozenset(zip(state, map(freeze, state.values()), strict=True))
    if isinstance(state, set):
        return frozenset(state)
    if _is_plain_object(state):
        return freeze(fields(state))
    return state if isinstance(state, Hashable) else tuple(map(freeze, state))


def clone(state: Any) -> Any:
    """A deep copy, several times quicker than `deepcopy` for the usual containers."""
    kind = type(state)
    if kind in _ATOMS:
        return state
    if kind is set or (kind is np.ndarray and state.dtype != object):
        return state.copy()
    if kind is list or kind is tuple:
        return kind(map(clone, state))
    if kind is dict:
        return {key: clone(value) for key, value in state.items()}
    return copy.deepcopy(state)


def on_a_copy(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function, made harmless should it write into the state that it is given."""
    return lambda state, *rest: function(clone(state), *rest)


def weigh(items: Iterable[Any]) -> int:
    """The bytes that the items hold, with shared parts counted once."""
    counted: set[int] = set()
    total, waiting = 0, list(items)
    while waiting:
        item = waiting.pop()
        if id(item) in counted:
            continue
        counted.add(id(item))
        total += sys.getsizeof(item)
        if isinstance(item, dict):
            waiting += [*item, *item.values()]
        elif isinstance(item, list | tuple | set | frozenset):
            waiting += item
        elif not callable(item):
            waiting += fields(item).values()
    return total
