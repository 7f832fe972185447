from blindplay.env.session import Session
from blindplay.games.catalogue import find_games
from blindplay.journal.log import GameLog, Writer
from blindplay.journal.run import EpisodeSpec
from blindplay.settings.budget import Budget


def open_session(folder, game="maze", seed=0, games_dir=None, engine=None, **budget):
    """A session on a named game, or on a given engine, with its journal in `folder`."""
    engine = engine or find_games([game], games_dir)[0].open(seed)
    entry = EpisodeSpec(key="game", game_id=game, seed=seed)
    return Session(engine, entry, Writer(GameLog(folder)), Budget(**budget))
