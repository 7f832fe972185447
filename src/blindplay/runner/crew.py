"""What the games of a run share inside one process."""

from collections.abc import Sequence
from contextlib import closing, nullcontext
from functools import partial

from blindplay.journal.run import Entry, Run
from blindplay.journal.summary import summarise
from blindplay.llm.model import Model
from blindplay.runner.agents import make_agent, uses_model
from blindplay.runner.game import RESUMABLE, play_game, run_sources
from blindplay.runner.halt import Halt
from blindplay.runner.scheduler import Scheduler
from blindplay.runner.settings import Settings


def connect_models(settings: Settings) -> list[Model]:
    if not uses_model(settings):
        return []
    from blindplay.llm.client import connect

    return [connect(server) for server in settings.servers]


class Crew:
    def __init__(self, run: Run, settings: Settings, models: Sequence[Model], halt: Halt) -> None:
        self._run = run
        self._settings = settings
        self._halt = halt
        self._sources = run_sources(run, settings.games_dir)
        self._scheduler = (
            Scheduler(models, settings.max_requests, settings.cached_games) if models else None
        )

    def play(self, entry: Entry) -> None:
        if self._halt() in ("interrupted", "aborted"):
            return  # past a budget it is opened all the same, to score the 0 that it earned
        log, ticket = self._run.log(entry), None
        spent = summarise(entry, log.events())
        if spent.stop_reason not in RESUMABLE:
            return  # a cluster runs a finished task again if its worker is lost
        if self._scheduler:
            ticket = self._scheduler.ticket(spent.tokens - spent.cached_tokens)
        new_agent = partial(make_agent, self._settings, ticket, self._run.path)
        with closing(ticket) if ticket else nullcontext():
            play_game(
                self._sources[entry.game_id], entry, log, self._settings, new_agent, self._halt
            )
