"""`blindplay open`."""

import shlex
from typing import Annotated

from typer import Argument, Option

from blindplay.cli import options
from blindplay.cli.run import say_reply
from blindplay.cli.terminal import say
from blindplay.env.external import ExternalRun
from blindplay.frontends import shell_client
from blindplay.journal.run import check_unused, fresh_path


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
    prompts_dir: options.PromptsDir = None,
    helpers: options.Helpers = None,
    observers: options.Observers = None,
    idle_seconds: Annotated[
        float | None, Option(metavar="S", help="Then the session ends, until the next `run`.")
    ] = None,
    config: options.Config = None,
) -> None:
    """Open a game for play from a shell, and print the brief and the first report."""
    flags = options.settings_among(locals())
    out = out or fresh_path()
    check_unused(out)
    with ExternalRun.at(out, config, **flags) as run:
        run.add(game)
    answer = shell_client.send(out, {"op": "open"})
    path = shlex.quote(str(out))
    say(f"{answer['brief']}\n")
    say(
        f"Send code with `blindplay run {path} <<'EOF'`; `blindplay close {path}` gives up early. "
        "Pictures are files, which show nothing that the text lacks: open one only at need."
    )
    say(f"{answer['tool_description']}\n")
    say_reply(answer)
