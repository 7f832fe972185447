"""`blindplay games`."""

import sys
from contextlib import redirect_stdout
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from blindplay.cli import options
from blindplay.cli.terminal import command, say, say_json, say_table, tell
from blindplay.core.errors import RunError, UserError
from blindplay.games import folder, practice
from blindplay.games.download import download

type _Row = tuple[str, str, str | None]  # id, title, and whose the baselines are


class Verb(StrEnum):
    download = "download"


def games(
    verb: Annotated[Verb | None, Argument(help="Fetch the public games; needs a network.")] = None,
    games_dir: options.GamesDir = None,
    online: Annotated[bool, Option("--online", help="List the official API's games.")] = False,
    api_url: options.ApiUrl = None,
    json: options.Json = False,
) -> None:
    """List the games that can be played, or download the public ones."""
    if (verb and online) or (api_url and not online):
        raise UserError("--online lists the API's games, and --api-url goes only with it")
    if verb:
        games_dir = games_dir or Path("environment_files")
        _download(games_dir)
    rows = _on_server(api_url) if online else _on_disk(games_dir)
    if json:
        say_json([dict(zip(("game_id", "title", "baselines"), row, strict=True)) for row in rows])
        return
    say_table(("game", "title", "baselines"), ([cell or "none" for cell in row] for row in rows))
    if verb:
        say(f"Play them with: {command('play', '--games-dir', games_dir)}")
    elif not games_dir and not online:
        say("These are the practice games. `blindplay games download` gets the public ones.")


def _on_disk(games_dir: Path | None) -> list[_Row]:
    if not games_dir:
        return [(game.game_id, game.title, "solver") for game in practice.games()]
    found = folder.scan(games_dir)
    return [(game.game_id, game.title, "human" if game.baselines else None) for game in found]


def _on_server(api_url: str | None) -> list[_Row]:
    from blindplay.runner.online.scorecard import connect, list_games
    from blindplay.runner.settings import load_settings

    listed = list_games(connect(load_settings(api_url=api_url)))
    return [(game.game_id, game.title or game.game_id, "withheld") for game in listed]


def _download(games_dir: Path) -> None:
    failed = 0
    with redirect_stdout(sys.stderr):  # the toolkit starts each game, and games may print
        for game_id, problem in download(games_dir):
            tell(f"{game_id}: {problem or 'downloaded'}")
            failed += problem is not None
    if failed:
        raise RunError(f"{failed} games could not be fetched; run the command again")
