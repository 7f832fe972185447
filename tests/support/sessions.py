from blindplay.env.env import Env
from blindplay.env.session import Session
from blindplay.games.catalogue import find_games
from blindplay.journal.log import GameLog, Writer
from blindplay.journal.run import EpisodeSpec, Run, RunInfo
from blindplay.settings.budget import Budget
from blindplay.settings.run import Settings


def open_session(folder, game="maze", seed=0, games_dir=None, engine=None, **budget):
    """A session on a named game, or on a given engine, with its journal in `folder`."""
    engine = engine or find_games([game], games_dir)[0].open(seed)
    entry = EpisodeSpec(key="game", game_id=game, seed=seed)
    return Session(engine, entry, Writer(GameLog(folder)), Budget(**budget))


def open_env(folder, game="maze", seed=0, engine=None, model=None, player=None, **settings):
    """An Env as the runner opens it, on a named game or a given engine, and with no sandbox.

    `player` holds the settings of `model`.
    """
    spec = EpisodeSpec(key="game", game_id=game, seed=seed)
    given = player.model_dump(exclude={"name"}) | {"model": player.name} if player else {}
    settings = Settings(**{"sandbox": "none", **given, **settings})
    run = Run(folder, RunInfo(settings={}, games=(spec,)))
    return Env.in_run(run, spec, settings, model=model, remote=engine and (lambda _: engine))
