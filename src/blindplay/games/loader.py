"""Running a game's source file as the toolkit does, but afresh for each opening.

The toolkit runs a file once in a process, so all openings would share what it drew or changed.
"""

import inspect
from functools import lru_cache
from pathlib import Path
from types import CodeType
from typing import Any

from arcengine import ARCBaseGame

from blindplay.core.actions import RESET
from blindplay.core.errors import RunError, describe_error
from blindplay.core.files import read_whole
from blindplay.games.chance import seeded_builtins
from blindplay.games.engine import Baselines
from blindplay.games.local import LocalEngine, perform


def load_game(
    path: Path, class_name: str, seed: int, luck: int | None, baselines: Baselines | None
) -> LocalEngine:
    """`seed` goes to a constructor that takes one, and `luck` seeds the game's random numbers."""
    if not path.is_file():
        raise RunError(f"source file not found: {path}")
    source = read_whole(path)
    names: dict[str, Any] = {"__name__": "arc_agi_3.game", "__builtins__": seeded_builtins(luck)}
    try:
        exec(_compiled(source, str(path)), names)
        found = names.get(class_name)
        if isinstance(found, type) and issubclass(found, ARCBaseGame):
            given: Any = {"seed": seed} if "seed" in inspect.signature(found).parameters else {}
            game = found(**given)
            return LocalEngine(game, perform(game, RESET), baselines)
    except (Exception, SystemExit) as error:
        raise RunError(f"{path} did not start: {describe_error(error)}") from error
    raise RunError(f"{path} has no class {class_name} that is an ARCBaseGame")


@lru_cache(maxsize=128)
def _compiled(source: bytes, name: str) -> CodeType:
    return compile(source, name, "exec", dont_inherit=True)
