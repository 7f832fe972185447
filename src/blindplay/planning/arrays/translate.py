"""Handing a player's function to numba, with the helpers and data that it uses."""

import dis
import linecache
import math
import re
from collections.abc import Hashable, Iterator, Sequence
from types import CellType, CodeType, FunctionType
from typing import Any, NamedTuple

import numpy as np
from numba.extending import is_jitted

from blindplay.core.actions import Action
from blindplay.planning.arrays.idioms import HELPERS, with_arena_copies, with_plain_loops
from blindplay.planning.arrays.machine import ARENA_COPY, jit
from blindplay.planning.arrays.tables import Table

_LONGEST_TUPLE = 64  # numba is slow to compile longer ones


class _Click(NamedTuple):
    name: str
    row: int
    col: int
    position: tuple[int, int]


class Translator:
    """Makes compiled twins of Python values as they are now. The originals are left alone."""

    def __init__(self) -> None:
        self._functions: dict[Any, Any] = {}
        self.fingerprint: list[Hashable] = []  # all that the twins were made from

    def twin(self, value: Any) -> Any:
        if is_jitted(value):  # it may have frozen older values of its globals
            value = value.py_func
        if isinstance(value, FunctionType) and not _is_library(value):
            known = list(self._functions).index(value) if value in self._functions else None
            self.fingerprint.append((value.__code__, known))
            return self._functions.get(value) or self._function(value)
        self.fingerprint.append(_fingerprint(value))
        if isinstance(value, np.ndarray):
            return value.copy()
        if isinstance(value, Action) and value.position:
            return _Click(value.name, *value.position, value.position)
        if isinstance(value, str):
            return str(value)
        if isinstance(value, dict):
            return Table([self.twin(key) for key in value], self.twin(list(value.values())))
        if isinstance(value, set | frozenset):
            return Table([self.twin(key) for key in value], None)
        if type(value) in (list, tuple):
            return self._sequence(value)
        return value

    def _sequence(self, items: Sequence[Any]) -> Any:
        # Only tuples compare and test membership as Python's do, so they stay tuples.
        if len(items) > _LONGEST_TUPLE or any(isinstance(item, list) for item in items):
            cells = np.array(items, object)
            numbers = all(isinstance(cell, int | np.integer | np.bool_) for cell in cells.flat)
            if numbers and not isinstance(items[0], tuple):
                return self.twin(np.array(items))
        return tuple(map(self.twin, items))

    def _function(self, function: FunctionType) -> Any:
        namespace: dict[str, Any] = {"__name__": __name__, **HELPERS}
        originals = function.__closure__ or ()
        cells = tuple(CellType() for _ in originals)
        code = with_arena_copies(with_plain_loops(function.__code__))
        copy = FunctionType(code, namespace, function.__name__, self._defaults(function), cells)
        # Unchecked, a wrong index would read rubbish or end the player's whole session.
        compiled = jit(copy, boundscheck=True, forceinline=True)
        self._functions[function] = compiled  # before its helpers, which may call it back
        for name in sorted(set(_global_names(code)) & function.__globals__.keys()):
            self.fingerprint.append(name)
            namespace[name] = self.twin(function.__globals__[name])
        for cell, original in zip(cells, originals, strict=True):
            cell.cell_contents = self.twin(original.cell_contents)
        return compiled

    def _defaults(self, function: FunctionType) -> tuple[Any, ...] | None:
        return function.__defaults__ and tuple(map(self.twin, function.__defaults__))


def _fingerprint(value: Any) -> Any:
    """What tells the value from another, leaving aside a container's items."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, dict | set | frozenset) or type(value) in (list, tuple):
        return type(value), len(value)
    if isinstance(value, int | float | str | np.generic | None) or value is np or value is math:
        return type(value), value
    return object()  # it may change unseen, so it equals nothing


def _is_library(function: FunctionType) -> bool:
    """Whether numba has its own version of the function, or else none is wanted."""
    return (function.__module__ or "").partition(".")[0] in ("numpy", "numba", "scipy", "copy")


def _global_names(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname == "LOAD_GLOBAL":
            yield instruction.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)


def explain(error: Exception) -> str:
    """numba's page of complaint as one line: the cause, and the player's line that has it."""
    message = re.sub(r"\x1b\[[\d;]*m", "", str(error)).replace(ARENA_COPY, "copy")
    message = re.sub(r"Raised from (.+) \((\d+)\)", r'\nFile "\1", line \2', message)
    lines = [line.strip() for line in message.splitlines()]
    lines = [line for line in lines if line and not line.startswith("Failed in ")] or [repr(error)]
    cause = f"{lines[0]} {lines[1]}" if lines[0].endswith(":") and lines[1:] else lines[0]
    cause = re.sub(r"No implementation of function .* found for signature: >>> ", "no ", cause)
    cause = re.sub(r"dict_or_set_\w+", "a read-only dict or set", cause).rstrip(".")
    for file, number in re.findall(r'File "(.+?)", line (\d+)', message):
        source = linecache.getline(file, int(number)).strip()
        if source and not re.search(r"(numba|planning/arrays)/[\w/]+\.py$", file):
            return f"numba cannot compile `{source:.100}` (line {number}): {cause:.200}"
    return f"numba says: {cause:.200}"
