"""cloudpickle, taught what belongs to the workspace and must be referred to rather than copied."""

import functools
import importlib
import io
import marshal
import sys
from collections.abc import Callable, Collection
from types import CellType, CodeType, FunctionType, GeneratorType, ModuleType
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
import numpy as np

type Reference = tuple[Callable[..., Any], tuple[Any, ...]]

_LARGEST_BASE = 2**20  # a view of a larger array is saved as a copy of its own cells
_CACHED = type(functools.cache(abs))
_ATTRIBUTES = (
    *("__name__", "__qualname__", "__module__", "__doc__", "__dict__"),
    *("__defaults__", "__kwdefaults__", "__annotations__"),
)


class TooLarge(Exception):
    """A value does not fit in the room that it was given."""


class _Sink:
    """Stops a large value early, before it has been copied."""

    def __init__(self, room: int) -> None:
        self.room = room
        self.pieces: list[Any] = []

    def write(self, data: Any) -> None:
        self.room -= memoryview(data).nbytes
        if self.room < 0:
            raise TooLarge
        self.pieces.append(data.raw() if hasattr(data, "raw") else data)


class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    memo: Any
    globals_ref: dict[int, Any]

    def __init__(self, modules: Collection[str], references: dict[int, Reference]) -> None:
        """`modules` names the player's own. `references` says, by id, how to find objects again."""
        self._sink = _Sink(0)
        self._modules = modules
        self._references = references
        super().__init__(self._sink, protocol=5)

    def dumps(self, value: object, room: int) -> tuple[bytes, dict[int, tuple[int, object]]]:
        """The pickle, and the objects in it by id."""
        self._sink.room = room
        try:
            self.dump(value)
            return b"".join(self._sink.pieces), self.memo.copy()
        finally:
            self._sink.pieces = []
            self.memo, self.globals_ref = {}, {}

    def reducer_override(self, obj: Any) -> Any:
        if reference := self._references.get(id(obj)):
            return reference
        kind = type(obj)
        if kind is np.ndarray:
            return self._array(obj)
        if kind is FunctionType and (module := self._module_of(obj)):
            # cloudpickle would give it a private copy of the globals, and drop its file name.
            made = marshal.dumps(obj.__code__, 2), module, obj.__closure__
            state = [getattr(obj, name) for name in _ATTRIBUTES]
            return _function, made, state, None, None, _fill_function
        if kind is ModuleType and sys.modules.get(name := obj.__name__) is obj:
            return importlib.import_module, (name,)
        if kind is CellType:
            return _cell, (), _contents(obj), None, None, _fill_cell
        if kind is _CACHED and obj.__module__ in self._modules:
            return _cached, (obj.__wrapped__, obj.cache_parameters())
        if kind is GeneratorType and obj.gi_frame is None:
            return iter, ((),)
        if kind.__module__ == "_io" and kind not in (io.StringIO, io.BytesIO):
            return _file(obj)
        return super().reducer_override(obj)

    def _module_of(self, function: FunctionType) -> str | None:
        name: Any = function.__globals__.get("__name__")
        own = name in self._modules and vars(sys.modules[name]) is function.__globals__
        return name if own else None

    def _array(self, array: Any) -> Any:
        if array.nbytes > self._sink.room:
            raise TooLarge
        base = array.base
        if (
            type(base) is np.ndarray
            and base.nbytes <= _LARGEST_BASE
            and array.size
            and array.flags.writeable
            and base.flags.c_contiguous
            and not base.dtype.hasobject
        ):
            offset = array.ctypes.data - base.ctypes.data
            return np.ndarray, (array.shape, array.dtype, base, offset, array.strides)
        if array.flags.writeable and array.flags.c_contiguous and not array.dtype.hasobject:
            return _array, (array.tobytes(), array.dtype, array.shape)
        return NotImplemented


def _array(cells: bytes, dtype: Any, shape: tuple[int, ...]) -> Any:
    """One that owns its cells, so that its views name it as their base."""
    return np.ndarray(shape, dtype, cells).copy()


def _function(code: bytes, module: str, closure: tuple[CellType, ...] | None) -> FunctionType:
    scope, compiled = vars(sys.modules[module]), marshal.loads(code)
    if module != "__main__" and compiled.co_filename.startswith("/"):
        compiled = _moved(compiled, scope["__file__"])  # the run's folder may have changed
    return FunctionType(compiled, scope, closure=closure)


def _moved(code: CodeType, file: str) -> CodeType:
    inner = (_moved(each, file) if isinstance(each, CodeType) else each for each in code.co_consts)
    return code.replace(co_filename=file, co_consts=tuple(inner))


def _fill_function(function: FunctionType, state: list[Any]) -> None:
    for name, value in zip(_ATTRIBUTES, state, strict=True):
        setattr(function, name, value)


def _cell() -> CellType:
    return CellType()


def _contents(cell: CellType) -> list[object]:
    try:
        return [cell.cell_contents]
    except ValueError:
        return []


def _fill_cell(cell: CellType, contents: list[object]) -> None:
    if contents:
        cell.cell_contents = contents[0]


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> object:
    return functools.lru_cache(**parameters)(function)


def _file(file: Any) -> Reference:
    """`with open(...) as f` leaves a closed file behind, which is no loss to speak of."""
    if not file.closed:
        raise TypeError("an open file")
    return _closed_file, ()


def _closed_file() -> io.StringIO:
    with io.StringIO() as file:
        return file
