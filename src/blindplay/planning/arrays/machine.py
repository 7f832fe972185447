"""The few machine-level operations that the compiled search needs and numba lacks."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import register_jitable
from numba.np.numpy_support import carray

type _Decorator = Callable[[Any], Any]

# numba's own annotations leave out these options and calling conventions.
intrinsic: _Decorator = numba.extending.intrinsic
overload_method: Callable[..., _Decorator] = numba.extending.overload_method
_njit: Any = numba.njit
jit = partial(_njit, no_cfunc_wrapper=True)  # which is quicker to compile

# Nearly every step function starts with `state.copy()`, and malloc costs more than the rest of
# it. Copies are cut from this arena instead, which is emptied before each call of player code.
# Word 0 counts the words in use. Compiled code holds the GIL, so threads cannot share a call.
_ARENA = np.zeros(1 << 20, np.int64)
_ARENA_ADDRESS = _ARENA.ctypes.data
_ARENA_WORDS = len(_ARENA)
ARENA_COPY = "copy_in_arena"  # the method that stands in for `.copy()`


def bare[F: Callable[..., Any]](function: F) -> F:
    """Drop the annotations: numba wants an overload and its implementation to be signed alike."""
    function.__annotations__ = {}
    return function


@intrinsic
def _pointer(_: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], cgutils.voidptr_t)

    return types.voidptr(types.intp), generate


@register_jitable(forceinline=True)
def view(address: int, shape: Any, dtype: Any) -> Any:
    """An array over memory that someone else owns, and so free of reference counting."""
    return carray(_pointer(address), shape, dtype)


@register_jitable(forceinline=True)
def empty_arena() -> None:
    view(_ARENA_ADDRESS, 1, np.int64)[0] = 1


@overload_method(types.Array, ARENA_COPY, jit_options={"forceinline": True})
def _copy_array(array: Any) -> Any:
    def copy(array: Any) -> Any:
        used = view(_ARENA_ADDRESS, 1, np.int64)
        end = used[0] + (array.size * array.itemsize + 7) // 8
        if end > _ARENA_WORDS:
            raise ValueError("one call copies over 8 MB of arrays")
        result = view(_ARENA_ADDRESS + 8 * used[0], array.shape, array.dtype)
        used[0] = end
        for place, value in enumerate(array.flat):
            result.flat[place] = value
        return result

    return copy


@overload_method(types.List, ARENA_COPY)
@overload_method(types.Set, ARENA_COPY)
@bare
def _copy_container(container: Any) -> Any:
    return lambda container: container.copy()
