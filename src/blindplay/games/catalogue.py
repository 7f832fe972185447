"""Finding the games that a user named."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from blindplay.core.errors import UserError
from blindplay.games import folder, practice
from blindplay.games.engine import Engine


class GameSource(Protocol):
    """A game that can be opened any number of times."""

    @property
    def game_id(self) -> str: ...

    @property
    def title(self) -> str: ...

    def open(self, seed: int) -> Engine: ...


def find_games(names: Sequence[str], games_dir: Path | None) -> list[GameSource]:
    """The named games. With no names, every game of the folder, or else the practice games."""
    stored = folder.scan(games_dir) if games_dir else []
    if not names:
        names = [game.name for game in stored] or [game.game_id for game in practice.games()]
    found = (_find(name, stored) for name in names)
    return list({game.game_id: game for game in found}.values())


def _find(name: str, stored: Sequence[folder.FolderGame]) -> GameSource:
    wanted = name.strip().lower()
    for game in stored:
        if wanted in (game.game_id.lower(), game.name.lower()):
            return game
    if generated := practice.find(wanted):
        return generated
    known = [game.name for game in stored] + [game.game_id for game in practice.games()]
    hint = "" if stored else "; for others, name their folder with --games-dir"
    raise UserError(f"there is no game {name!r}. The games are {', '.join(known)}{hint}")
