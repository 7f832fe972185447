"""Read-only dicts and sets in compiled code, such as `MOVES[action]` and `(r, c) in WALLS`.

numba refuses a global dict or set. Here each becomes a type of its own, which carries the contents.
"""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import types
from numba.core.imputils import lower_constant
from numba.extending import (
    models,
    overload,
    overload_method,
    register_jitable,
    register_model,
    typeof_impl,
)

from blindplay.planning.arrays.machine import bare

_LARGEST_INDEX = 1 << 16  # cells in the box around a table's keys


class Table:
    def __init__(self, keys: Sequence[Any], values: Any) -> None:
        self.keys = tuple(keys)
        self.values = values
        self.place = _finder(keys)  # key -> its place in `values`, or -1


def _finder(keys: Sequence[Any]) -> Any:
    if not keys:
        return register_jitable(lambda key: -1)
    numbers = np.array(keys, object)
    whole = all(isinstance(number, int | np.integer) for number in numbers.flat)
    if whole and numbers.shape[1:] in ((), (2,)):
        points = numbers.astype(np.int64).reshape(len(keys), -1)
        if np.prod(np.ptp(points, axis=0) + 1.0) <= _LARGEST_INDEX:
            return _indexed(points)
    listed = tuple(keys)

    def scan(key: Any) -> int:
        for place in range(len(listed)):
            if listed[place] == key:
                return place
        return -1

    return register_jitable(forceinline=True)(scan)


def _indexed(points: np.ndarray) -> Any:
    """A look-up by array, for keys that are numbers or pairs of them."""
    rows, cols = points[:, 0], points[:, 1] if points.shape[1] == 2 else np.zeros(len(points), int)
    top, left = int(rows.min()), int(cols.min())
    index = np.full((rows.max() - top + 1, cols.max() - left + 1), -1, np.int32)
    index[rows - top, cols - left] = range(len(points))

    def by_pair(key: Any) -> Any:
        row, col = key
        row, col = np.int64(row) - top, np.int64(col) - left
        inside = 0 <= row < index.shape[0] and 0 <= col < index.shape[1]
        return index[row, col] if inside else -1

    pair = register_jitable(forceinline=True)(by_pair)
    return pair if points.shape[1] == 2 else register_jitable(lambda key: pair((key, 0)))


class _TableType(types.Dummy):
    def __init__(self, table: Table) -> None:
        self.table = table  # which also keeps the id below from being reused
        super().__init__(f"dict_or_set_{id(table):x}")


register_model(_TableType)(models.OpaqueModel)
typeof_impl.register(Table)(lambda table, _: _TableType(table))
lower_constant(_TableType)(lambda context, *_: context.get_dummy_value())  # type: ignore[no-untyped-call]


@overload(operator.contains, jit_options={"forceinline": True})
@bare
def _contains(table: Any, key: Any) -> Any:
    if not isinstance(table, _TableType):
        return None
    place = table.table.place
    return lambda table, key: place(key) >= 0


@overload(len)
@bare
def _len(table: Any) -> Any:
    if not isinstance(table, _TableType):
        return None
    size = len(table.table.keys)
    return lambda table: size


@overload(operator.getitem, jit_options={"forceinline": True})
def _getitem(table: Any, key: Any) -> Any:
    if not isinstance(table, _TableType):
        return None
    place, values = table.table.place, table.table.values

    def getitem(table: Any, key: Any) -> Any:
        found = place(key)
        if found < 0:
            raise KeyError("a key is missing from a dict")
        return values[found]

    return getitem


@overload_method(_TableType, "get")
@bare
def _get(table: Any, key: Any, default: Any = None) -> Any:
    return lambda table, key, default=None: table[key] if key in table else default  # noqa: SIM401


def iterable(value: Any) -> Any:
    """What a loop over `value` runs over. In compiled code, a table gives its keys."""
    return value


@overload(iterable, jit_options={"forceinline": True})
@bare
def _iterable(value: Any) -> Any:
    if not isinstance(value, _TableType):
        return lambda value: value
    keys = value.table.keys
    return lambda value: keys


@overload_method(_TableType, "values")
@bare
def _values(table: Any) -> Any:
    values = table.table.values
    return lambda table: values


@overload_method(_TableType, "items")
@bare
def _items(table: Any) -> Any:
    keys, values = table.table.keys, table.table.values
    return lambda table: zip(keys, values)  # noqa: B905 (numba's zip has no `strict`)
