"""Random numbers of a game's own.

Seeding the process's generators would not do: other games and agents draw from them in other
threads. So a game's source imports copies of `random` and `numpy.random`, with their own state.
"""

import builtins
import random
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np


def seeded_builtins(seed: int | None) -> dict[str, Any]:
    """The `__builtins__` for one opening of a game. With no seed, each opening differs."""
    source = random.Random(None if seed is None else f"game {seed}")
    numpy_random = _numpy_random(source)
    copies = {
        random: _random(source),
        np.random: numpy_random,
        np: _overlay(np, random=numpy_random),
    }

    def import_module(*arguments: Any, **options: Any) -> ModuleType:
        module = builtins.__import__(*arguments, **options)
        return copies.get(module, module)

    return vars(builtins) | {"__import__": import_module}


def _random(source: random.Random) -> ModuleType:
    class Random(random.Random):
        def seed(self, a: Any = None, version: int = 2) -> None:
            super().seed(source.getrandbits(64) if a is None else a, version)

    return _overlay(random, **_functions(random, Random()), Random=Random)


def _numpy_random(source: random.Random) -> ModuleType:
    def seeded(make: Callable[[Any], Any]) -> Callable[..., Any]:
        return lambda seed=None: make(source.getrandbits(32) if seed is None else seed)

    class RandomState(np.random.RandomState):
        def __init__(self, seed: Any = None) -> None:
            seeded(super().__init__)(seed)

    shared = RandomState()
    return _overlay(
        np.random,
        **_functions(np.random, shared) | {"seed": seeded(shared.seed)},
        ranf=shared.random_sample,
        sample=shared.random_sample,
        RandomState=RandomState,
        default_rng=seeded(np.random.default_rng),
    )


def _functions(module: ModuleType, generator: object) -> dict[str, Any]:
    """A module's functions are the methods of one hidden generator. These are another's."""
    return {name: getattr(generator, name) for name in module.__all__ if hasattr(generator, name)}


def _overlay(module: ModuleType, **replaced: Any) -> ModuleType:
    copy = ModuleType(module.__name__)
    vars(copy).update(vars(module), **replaced)
    return copy
