"""Finished runs, made quickly, and edits to their files."""

import json
from contextlib import contextmanager

from blindplay.games.catalogue import find_games
from blindplay.journal.run import Run, RunInfo, plan_entries
from blindplay.runner.game import play_game
from blindplay.runner.settings import Settings


class Script:
    """An agent that plays a list of actions, or the list that a function gives for its seed."""

    def __init__(self, actions):
        self.actions = actions

    def play(self, session):
        for action in self.actions(session.seed) if callable(self.actions) else self.actions:
            session.act(action)
        session.check()


def scripted_run(path, actions, games, **settings):
    """Play in this process. `actions` is a script, or a dictionary of them by game id."""
    settings = Settings(games=games, **settings)
    sources = {game.game_id: game for game in find_games(games, settings.games_dir)}
    entries = plan_entries(list(sources), settings.seed, settings.passes)
    run = Run.create(path, RunInfo(settings=settings.model_dump(mode="json"), games=entries))
    for entry in entries:
        agent = Script(actions[entry.game_id] if isinstance(actions, dict) else actions)
        source, log = sources[entry.game_id], run.log(entry)
        play_game(source, entry, log, settings, lambda agent=agent: agent, lambda: None)
    return run


@contextmanager
def edited_journal(run, place=0):
    """The events as dictionaries. In a journal of steps alone, step n is at index n."""
    path = run.log(run.info.games[place]).path
    events = [json.loads(line) for line in path.read_text().splitlines()]
    yield events
    path.write_text("".join(json.dumps(event) + "\n" for event in events))


@contextmanager
def edited_info(run):
    path = run.path / "run.json"
    info = json.loads(path.read_text())
    yield info
    path.write_text(json.dumps(info))
