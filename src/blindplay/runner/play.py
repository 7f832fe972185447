"""A whole run: starting it, watching its budgets, and resuming it."""

import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from blindplay.core.errors import RunError, UserError
from blindplay.games.catalogue import find_games
from blindplay.journal.log import Tail
from blindplay.journal.run import Entry, Run, RunInfo, plan_entries
from blindplay.journal.summary import Summary, summarise_run
from blindplay.llm.model import Model
from blindplay.runner import cluster, pools
from blindplay.runner.agents import check_agent, runs_code
from blindplay.runner.crew import Crew, connect_models
from blindplay.runner.game import PAUSES, RESUMABLE, RUN_BUDGETS, run_sources
from blindplay.runner.halt import Halt
from blindplay.runner.online.record import CardRecord
from blindplay.runner.online.scorecard import Scorecard
from blindplay.runner.settings import Settings
from blindplay.workspace import sandbox

type Progress = Callable[[Sequence[Summary]], None]
type Warn = Callable[[str], None]


def _ignore(_: object) -> None:
    pass


def start(settings: Settings, out: Path, progress: Progress = _ignore, warn: Warn = _ignore) -> Run:
    """Play a new run. Whatever can be checked is checked before its folder is made."""
    began = time.monotonic()
    check_agent(settings)
    card = Scorecard(settings, warn) if settings.remote else None
    if card:
        games = card.find_games()
    else:
        games = [game.game_id for game in find_games(settings.games, settings.games_dir)]
    backend = sandbox.choose(settings.sandbox) if runs_code(settings) else None
    if settings.cluster:
        cluster.check_cluster(settings.cluster)
    models = connect_models(settings)
    info = RunInfo(
        sandbox=backend,
        settings=settings.model_dump(mode="json") | {"agent": settings.agent_name},
        games=plan_entries(games, settings.seed, settings.passes),
    )
    run = Run.create(out, info)
    _conduct(run, settings, models, card, progress, began)
    return run


def resume(
    run: Run, settings: Settings, progress: Progress = _ignore, warn: Warn = _ignore
) -> None:
    """Play on every game of the run that was cut short."""
    began = time.monotonic()
    if run.info.player == "external":
        raise UserError(f"{run.path} has an external player; `blindplay run` picks it up")
    check_agent(settings)
    card = Scorecard(settings, warn) if settings.remote else None
    if not card:
        run_sources(run, settings.games_dir)
    if runs_code(settings):
        sandbox.choose(settings.sandbox)
    _conduct(run, settings, connect_models(settings), card, progress, began)


def close_scorecard(run: Run, settings: Settings) -> None:
    """Close an online run's scorecard as it stands."""
    if CardRecord.load(run.path) is None:
        raise UserError(f"{run.path} has no scorecard to close")
    card = Scorecard(settings, _ignore)
    with run.claimed():
        card.open(run)
        card.close(run)


def _conduct(
    run: Run,
    settings: Settings,
    models: Sequence[Model],
    card: Scorecard | None,
    progress: Progress,
    began: float,
) -> None:
    halt = Halt(run.path)
    with run.claimed(), _halting_on_signals(halt):
        halt.clear()
        entries = _unfinished(run)
        if card:
            card.open(run)
        summaries = [Summary(entry.game_id, entry.seed) for entry in run.info.games]
        tails = [Tail(run.log(entry)) for entry in run.info.games]
        failure: BaseException | None = None
        # Looking at every journal takes the interpreter from the games, so a large run looks less.
        poll_seconds = min(max(len(tails) / 100, 0.1), 1.0)
        with _pool(run, settings, entries, models, halt, card) as futures:
            pending = set(futures)
            try:
                while pending:
                    done, pending = wait(pending, poll_seconds)
                    for error in filter(None, map(Future.exception, done)):
                        failure = failure or error
                        halt.set("aborted")
                    for summary, tail in zip(summaries, tails, strict=True):
                        for event in tail.new_events():
                            summary.add(event)
                    if reason := _spent_budget(settings, summaries, time.monotonic() - began):
                        halt.set(reason)
                    if card:
                        card.idle.look()
                    progress(summaries)
            finally:
                halt.set("aborted")  # or the pool would wait for its games after our own failure
        out_of_budget = halt() in RUN_BUDGETS
        halt.clear()
        # A closed scorecard takes no more play, so it stays open for games that `resume` can save.
        if card and (out_of_budget or not (failure or _has_paused_games(run))):
            card.close(run)
    if isinstance(failure, UserError | RunError):
        raise failure
    if failure:
        raise RunError(f"the run broke off ({failure!r}); `blindplay resume` continues it")


def _unfinished(run: Run) -> list[Entry]:
    """The games with more to play, least spent first."""
    plays = sorted(zip(run.info.games, summarise_run(run), strict=True), key=lambda p: p[1].tokens)
    return [entry for entry, summary in plays if summary.stop_reason in RESUMABLE]


def _has_paused_games(run: Run) -> bool:
    return any(game.stop_reason in PAUSES for game in summarise_run(run))


def _pool(
    run: Run,
    settings: Settings,
    entries: Sequence[Entry],
    models: Sequence[Model],
    halt: Halt,
    card: Scorecard | None,
) -> AbstractContextManager[list[Future[None]]]:
    if settings.cluster:
        return cluster.in_cluster(run, settings, entries)
    if models or card:  # these games mostly wait, and share one limit on requests
        threads = settings.concurrency or pools.OPEN_GAMES
        return pools.in_threads(Crew(run, settings, models, halt, card), threads, entries)
    cores = pools.process_count(settings, entries)
    if settings.run_seconds and not settings.max_seconds and entries:
        # These games queue for a core, so each gets its share or the last would never start.
        share = settings.run_seconds * cores / len(entries)
        settings = settings.model_copy(update={"max_seconds": share})
    if cores == 1:
        return pools.in_threads(Crew(run, settings, (), halt), 1, entries)
    return pools.in_processes(run, settings, entries)


def _spent_budget(settings: Settings, summaries: Sequence[Summary], seconds: float) -> str | None:
    if limit := settings.run_seconds:
        time_to_close = min(60.0, 0.1 * limit)
        if seconds >= limit - time_to_close:
            return "run_seconds"
    if settings.run_tokens and sum(game.tokens for game in summaries) >= settings.run_tokens:
        return "run_tokens"
    if settings.run_cost and sum(game.cost or 0 for game in summaries) >= settings.run_cost:
        return "run_cost"
    unpriced = any(game.tokens and game.cost is None for game in summaries)
    if unpriced and (settings.run_cost or settings.max_cost):
        raise UserError("a cost budget needs the model's prices: set `prices`, then resume the run")
    return None


@contextmanager
def _halting_on_signals(halt: Halt) -> Iterator[None]:
    """The first Ctrl-C or SIGTERM stops the run cleanly, and a second one kills it."""

    def interrupt(number: int, _: object) -> None:
        halt.set("interrupted")
        signal.signal(number, signal.SIG_DFL)

    main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if main else ()
    before = {number: signal.signal(number, interrupt) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
