"""`blindplay games`."""

import sys
from contextlib import redirect_stdout
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument

from blindplay.cli import options
from blindplay.cli.terminal import say, say_json, say_table, tell
from blindplay.core.errors import RunError
from blindplay.games import folder, practice
from blindplay.games.download import download


class Verb(StrEnum):
    download = "download"


def games(
    verb: Annotated[Verb | None, Argument(help="Fetch the public games; needs a network.")] = None,
    games_dir: options.GamesDir = None,
    json: options.Json = False,
) -> None:
    """List the games that can be played, or download the public ones."""
    if verb:
        games_dir = games_dir or Path("environment_files")
        _download(games_dir)
    rows = [
        (game.game_id, game.title, "human" if game.baselines else None)
        for game in (folder.scan(games_dir) if games_dir else ())
    ] or [(game.game_id, game.title, "solver") for game in practice.games()]
    if json:
        say_json([dict(zip(("game_id", "title", "baselines"), row, strict=True)) for row in rows])
        return
    say_table(("game", "title", "baselines"), ([cell or "none" for cell in row] for row in rows))
    if verb:
        say(f"Play them with: blindplay play --games-dir {games_dir}")
    elif not games_dir:
        say("These are the practice games. `blindplay games download` gets the public ones.")


def _download(games_dir: Path) -> None:
    failed = 0
    with redirect_stdout(sys.stderr):  # the toolkit starts each game, and games may print
        for game_id, problem in download(games_dir):
            tell(f"{game_id}: {problem or 'downloaded'}")
            failed += problem is not None
    if failed:
        raise RunError(f"{failed} games could not be fetched; run the command again")
