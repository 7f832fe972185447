"""blindplay: a language model plays ARC-AGI-3 by reasoning and writing Python.

The names in `__all__` are the whole public Python surface.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from blindplay.core.actions import Action, click
from blindplay.core.errors import Refused, RunError, Stop, UserError
from blindplay.core.steps import Observation, Step

if TYPE_CHECKING:
    from blindplay.env.chat import Answer, Chat
    from blindplay.env.env import Env, StepResult
    from blindplay.env.observers import Observer, Turn

    __version__: str

__all__ = [
    "Action",
    "Answer",
    "Chat",
    "Env",
    "Observation",
    "Observer",
    "Refused",
    "RunError",
    "Step",
    "StepResult",
    "Stop",
    "Turn",
    "UserError",
    "__version__",
    "click",
]

# Imported on first use: every sandbox and every shell call imports this package, and needs none.
_MODULES = {
    "env.chat": ("Answer", "Chat"),
    "env.env": ("Env", "StepResult"),
    "env.observers": ("Observer", "Turn"),
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
