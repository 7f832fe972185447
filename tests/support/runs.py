"""Finished runs, made quickly, and edits to their files."""

import json
from contextlib import contextmanager, suppress

from blindplay.core.errors import Stop
from blindplay.env.env import Env
from blindplay.games.catalogue import find_games
from blindplay.journal.run import Run, RunInfo, plan_entries
from blindplay.settings.run import Settings


def scripted_run(path, actions, games, **settings):
    """`actions` is a list, a function from the seed to one, or a dictionary of either by game."""
    settings = Settings(games=games, **settings)
    sources = {game.game_id: game for game in find_games(games, settings.games_dir)}
    entries = plan_entries(list(sources), settings.seed, settings.passes)
    run = Run.create(path, RunInfo(settings=settings.model_dump(mode="json"), games=entries))
    for entry in entries:
        script = actions[entry.game_id] if isinstance(actions, dict) else actions
        with suppress(Stop), Env.in_run(run, entry, settings) as env:
            for action in script(entry.seed) if callable(script) else script:
                env.act(action)
            env.close("gave_up")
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
