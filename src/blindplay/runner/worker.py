"""What the games of a run share inside one process."""

import math
from collections.abc import Sequence
from contextlib import closing, nullcontext
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from blindplay.core.errors import ApiFailure, RunError, UserError, describe_error
from blindplay.core.redaction import without_addresses
from blindplay.env.session import Session
from blindplay.games.engine import Engine
from blindplay.journal.game_events import Ended, Noted
from blindplay.journal.log import WriteFailed, Writer
from blindplay.journal.run import EpisodeSpec, Run
from blindplay.journal.summary import summarise
from blindplay.llm.model import Model, ModelUnavailable, Rejected
from blindplay.runner.agents import make_agent, make_fallback, uses_model
from blindplay.runner.game import has_more_to_play, open_engine, play_game, play_out, run_sources
from blindplay.runner.halt import Halt, TimeShare
from blindplay.runner.scheduler import Scheduler, Ticket
from blindplay.settings.budget import Budget
from blindplay.settings.run import Settings

if TYPE_CHECKING:  # worker processes do without the HTTP client
    from blindplay.online.scorecard import Scorecard


def connect_models(settings: Settings) -> list[Model]:
    if not uses_model(settings):
        return []
    from blindplay.llm.client import connect

    return [connect(server) for server in settings.servers]


def broken_off(error: BaseException) -> RunError:
    return RunError(f"the run broke off ({describe_error(error)}); `blindplay resume` continues it")


class Worker:
    def __init__(
        self,
        run: Run,
        settings: Settings,
        models: Sequence[Model],
        halt: Halt,
        card: "Scorecard | None" = None,
        share: float = math.inf,
    ) -> None:
        """`share` is the seconds of `run_seconds` that each game may take."""
        self._share = share
        settings.remember_secrets()  # a worker is sent them unvalidated
        self._run = run
        self._settings = settings
        self._halt = halt
        self._card = card
        if models and len(run.info.games) > 1:
            import_module("scipy.ndimage")  # on its first use, in play, it would hold up every game
        self._sources = {} if card else run_sources(run, settings.games_dir)
        self._scheduler = (
            Scheduler(models, settings.max_requests, settings.cached_games) if models else None
        )

    def play(self, entry: EpisodeSpec) -> None:
        if self._halt() in ("interrupted", "aborted"):
            return  # past a budget it is opened all the same, to score the 0 that it earned
        log, ticket = self._run.log(entry), None
        spent = summarise(entry, log.events())
        if not has_more_to_play(self._run, spent, self._settings):
            return  # a cluster runs a finished task again if its worker is lost
        if self._scheduler:
            ticket = self._scheduler.ticket(spent.tokens - spent.cached_tokens)
        halt = TimeShare(self._halt, self._share)

        def play(session: Session) -> Ended:
            halt.retracing = lambda: bool(session.backlog)
            if spent.stop_reason in Budget.model_fields:
                session.notices.append("The budget has been raised, so the game goes on.")
            return self._play(entry, ticket, session)

        with closing(ticket) if ticket else nullcontext():
            try:
                play_game(entry, log, self._settings, partial(self._open, entry), play, halt)
            except Exception as error:
                self._halt.set("aborted")  # now, or this thread would go on to the next game
                # A cluster logs what a task raises, with its causes.
                known = isinstance(error, UserError | RunError)
                raise (error if known else broken_off(error)) from None

    def _open(self, entry: EpisodeSpec, journal: Writer) -> Engine:
        if self._card:
            return self._card.engine(entry, journal, self._halt)
        return open_engine(self._sources[entry.game_id], entry, self._settings.disguise)

    def _play(self, entry: EpisodeSpec, ticket: Ticket | None, session: Session) -> Ended:
        new_agent = partial(make_agent, self._settings, ticket, self._run.path)
        with self._card.idle.watching(entry.key, session, ticket) if self._card else nullcontext():
            try:
                return Ended(reason=play_out(session, new_agent))
            except Exception as error:
                if not (ticket and self._settings.fallback and self._is_the_players(error)):
                    raise
                cause = without_addresses(describe_error(error))
                detail = f"the explorer took over after {session.spent.actions} actions: {cause}"
            ticket.close()
            session.record(Noted(text=detail))
            session.catch_up()
            return Ended(reason=play_out(session, make_fallback), detail=detail)

    def _is_the_players(self, error: Exception) -> bool:
        """Whether another player could go on. A local game's own failure can take any form."""
        if self._card:
            return not isinstance(error, ApiFailure | WriteFailed)
        return isinstance(error, ModelUnavailable | Rejected | UserError)
