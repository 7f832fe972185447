"""What the compiled search needs of a problem, whichever compiler provides it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class NotCompiled(Exception):
    """The reason why a search must be run in plain Python."""


class Rules(NamedTuple):
    """A state is a row of 64-bit words. Each function gives -1 where Python must answer."""

    width: int  # words in a row
    most: int  # children of one state
    # The addresses of machine code, which takes the address of a row and another to write at.
    expand: int  # writes each child's row and then its cost, and gives their number
    goal: int  # gives 0 or 1
    estimate: int  # writes the heuristic
    encode: Callable[[Any], np.ndarray | None]  # None if the state does not fit a row
    decode: Callable[[np.ndarray], Any]
    # Rules whose rows fit these states too, and a function from the old rows to the new.
    widen: Callable[[list[Any]], tuple["Rules", Callable[[np.ndarray], np.ndarray]]]
    obstacle: str  # the likeliest cause, if Python has to answer often
    owner: Any  # of the machine code
