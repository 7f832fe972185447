"""`blindplay open`."""

import shlex
from typing import Annotated

from typer import Argument, Option

from blindplay.cli import options
from blindplay.cli.run import say_reply
from blindplay.cli.terminal import say
from blindplay.frontends import shell_client
from blindplay.frontends.external import create_run
from blindplay.games.catalogue import find_games
from blindplay.journal.run import fresh_path, plan_entries
from blindplay.settings.run import load_settings


def open_game(
    game: Annotated[str, Argument(help="A name from `blindplay games`.")],
    games_dir: options.GamesDirSetting = None,
    out: options.Out = None,
    max_actions: options.MaxActions = None,
    seed: options.Seed = None,
    disguise: options.Disguise = None,
    sandbox: options.Sandbox = None,
    board: options.Board = None,
    pictures: options.Pictures = None,
    idle_seconds: Annotated[
        float | None, Option(metavar="S", help="Then the session ends, until the next `run`.")
    ] = None,
    config: options.Config = None,
) -> None:
    """Open a game for play from a shell, and print the brief and the first report."""
    settings = load_settings(config, **options.settings_among(locals()))
    game_id = find_games([game], settings.games_dir)[0].game_id
    run = create_run(out or fresh_path(), settings, plan_entries([game_id], settings.seed))
    answer = shell_client.send(run.path, {"op": "open"})
    path = shlex.quote(str(run.path))
    say(f"{answer['brief']}\n")
    say(
        f"Send code with `blindplay run {path} <<'EOF'`; `blindplay close {path}` gives up early. "
        "Pictures are files, which show nothing that the text lacks: open one only at need."
    )
    say(f"{answer['tool_description']}\n")
    say_reply(answer)
