"""`blindplay doctor`."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from typer import Exit

from blindplay.cli import options
from blindplay.cli.terminal import say
from blindplay.core.errors import RunError, UserError
from blindplay.env.session import Session
from blindplay.env.workspace import Workspace
from blindplay.games import practice
from blindplay.games.catalogue import find_games
from blindplay.journal.log import GameLog, Writer
from blindplay.journal.run import EpisodeSpec
from blindplay.sandbox.backends import choose
from blindplay.settings.run import Settings, load_settings


def doctor(
    games_dir: options.GamesDirSetting = None,
    model: options.ModelName = None,
    base_url: options.BaseUrls = None,
    sandbox: options.Sandbox = None,
    config: options.Config = None,
) -> None:
    """Check that the games open, the sandbox runs code, and the model answers."""
    settings = load_settings(config, **options.settings_among(locals()))
    checks: dict[str, Callable[[Settings], str]] = {
        "games": _games,
        "sandbox": _sandbox,
        "model": _model,
    }
    healthy = True
    for name, check in checks.items():
        try:
            say(f"ok      {name}: {check(settings)}")
        except (UserError, RunError) as error:
            say(f"FAILED  {name}: {error}")
            healthy = False
    if not healthy:
        raise Exit(1)


def _games(settings: Settings) -> str:
    games = find_games(settings.games, settings.games_dir)
    scored = sum(game.open(settings.seed).baselines is not None for game in games)
    place = settings.games_dir or "the practice set"
    return f"{len(games)} open in {place}, {scored} with baselines"


def _sandbox(settings: Settings) -> str:
    backend, game = choose(settings.sandbox), practice.games()[0]
    with tempfile.TemporaryDirectory() as folder, Writer(GameLog(Path(folder))) as journal:
        session = Session(game.open(0), EpisodeSpec.numbered(1, game.game_id, 0), journal, settings)
        with Workspace(session, settings) as workspace:
            answer = workspace.run("import scipy.ndimage, PIL.Image; print(obs.level)").text
    if answer != "1":
        raise RunError(f"{backend} does not run Python: {answer}")
    return "none, so player code can do whatever you can" if backend == "none" else backend


def _model(settings: Settings) -> str:
    if not settings.name:
        return "none is set, so the explorer plays; --model NAME attaches one"
    from blindplay.llm.checkup import check_model

    checkups = [check_model(server) for server in settings.servers]
    for warning in dict.fromkeys(warning for each in checkups for warning in each.warnings):
        say(f"WARNING model: {warning}")
    return "; ".join(checkup.description for checkup in checkups)
