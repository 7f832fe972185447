"""Starting and resuming a run, or the arms of an experiment one after another."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from blindplay.core.errors import RunError, UserError
from blindplay.core.stop_reasons import PAUSES, RUN_BUDGETS
from blindplay.env.endings import has_more_to_play
from blindplay.env.harness import read_harness
from blindplay.env.rehearsal import rehearse
from blindplay.games.catalogue import find_games, versions_of
from blindplay.journal.log import Tail
from blindplay.journal.run import EpisodeSpec, Harness, Run, RunInfo, plan_entries
from blindplay.journal.summary import Summary, summarise_run
from blindplay.online.record import CardRecord
from blindplay.online.scorecard import Scorecard
from blindplay.runner import cluster, pools
from blindplay.runner.agents import check_agent, runs_code
from blindplay.runner.halt import Halt
from blindplay.runner.spending import Spending
from blindplay.runner.worker import Models, Worker, broken_off, connect_models
from blindplay.sandbox import backends
from blindplay.settings.resumed import recorded_changes
from blindplay.settings.run import Arm, Settings

type Progress = Callable[[Sequence[Summary]], None]
type Watch = Callable[[], AbstractContextManager[Progress]]  # shows one run's progress
type Warn = Callable[[str], None]


def _ignore(_: object) -> None:
    pass


@dataclass(frozen=True)
class _Ready:
    """What a run needs in order to play, checked."""

    settings: Settings
    card: Scorecard | None
    sandbox: str | None
    models: Models


def start(settings: Settings, out: Path, progress: Progress = _ignore, warn: Warn = _ignore) -> Run:
    """Play a new run."""
    [run] = start_arms([Arm(settings)], out, lambda: nullcontext(progress), warn)
    return run


def resume(
    run: Run, settings: Settings, progress: Progress = _ignore, warn: Warn = _ignore
) -> None:
    """Play on every game of the run that has more to play."""
    list(resume_arms([(run, settings)], lambda: nullcontext(progress), warn))


def start_arms(arms: Sequence[Arm], out: Path, watch: Watch, warn: Warn) -> Iterator[Run]:
    """Play new runs, and yield each as it ends. All are checked before any folder is made."""
    began = time.monotonic()
    planned = [_plan(arm, warn) for arm in arms]
    runs = [Run.create(out / (info.arm.name if info.arm else ""), info) for info, _ in planned]
    for run, (_, ready) in zip(runs, planned, strict=True):
        with run.claimed(), watch() as progress:
            _conduct(run, ready, Spending(run, ready.settings, began, warn), progress)
        yield run


def resume_arms(arms: Sequence[tuple[Run, Settings]], watch: Watch, warn: Warn) -> Iterator[Run]:
    """Play stored runs on, and yield each as it ends. All are checked before any plays."""
    began = time.monotonic()
    checked = [(run, _check_resume(run, settings, warn)) for run, settings in arms]
    with ExitStack() as claims:
        for run, _ in checked:
            claims.enter_context(run.claimed())
        runs = [run.resumed(r.sandbox, recorded_changes(run, r.settings)) for run, r in checked]
        for run, (_, ready) in zip(runs, checked, strict=True):
            # The scorecard of an arm that is over takes no more play, but other arms' may.
            if len(runs) == 1 or not ((card := CardRecord.load(run.path)) and card.closed):
                with watch() as progress:
                    _conduct(run, ready, Spending(run, ready.settings, began, warn), progress)
            yield run


def close_scorecard(run: Run, settings: Settings) -> None:
    """Close an online run's scorecard as it stands."""
    if CardRecord.load(run.path) is None:
        raise UserError(f"{run.path} has no scorecard to close")
    card = Scorecard(settings, _ignore)
    with run.claimed():
        card.open(run)
        card.close(run)


def _plan(arm: Arm, warn: Warn) -> tuple[RunInfo, _Ready]:
    settings = arm.settings
    check_agent(settings)
    card = Scorecard(settings, warn) if settings.remote else None
    local = [] if card else find_games(settings.games, settings.games_dir)
    games = card.find_games() if card else [game.game_id for game in local]
    harness = read_harness(settings)
    ready = _get_ready(settings, card, harness)
    info = RunInfo(
        sandbox=ready.sandbox,
        settings=settings.model_dump(mode="json") | {"agent": settings.agent_name},
        games=plan_entries(games, settings.seed, settings.passes),
        versions=versions_of(local),
        harness=harness,
        arm=arm.info,
    )
    return info, ready


def _check_resume(run: Run, settings: Settings, warn: Warn) -> _Ready:
    if run.info.player == "external":
        raise UserError(f"{run.path} has an external player; `blindplay run` picks it up")
    check_agent(settings)
    card = Scorecard(settings, warn) if settings.remote else None
    if not card:
        find_games(
            list({spec.game_id for spec in run.info.games}), settings.games_dir, run.info.versions
        )
    return _get_ready(settings, card, run.info.harness)


def _get_ready(settings: Settings, card: Scorecard | None, harness: Harness) -> _Ready:
    if harness.helpers or harness.observers:
        rehearse(settings, harness)
    backend = backends.choose(settings.sandbox) if runs_code(settings) else None
    if settings.cluster:
        cluster.check_cluster(settings.cluster)
    return _Ready(settings, card, backend, connect_models(settings))


def _conduct(run: Run, ready: _Ready, spending: Spending, progress: Progress) -> None:
    """Play a claimed run's games, and watch its budgets."""
    settings, card, halt = ready.settings, ready.card, Halt(run.path)
    with _halting_on_signals(halt):
        halt.clear()
        stored = summarise_run(run)
        entries = _unfinished(run, stored, settings)
        if reason := spending.reached(stored):
            if card and run.info.arm and not CardRecord.load(run.path):
                return  # a scorecard would only be opened to be closed
            halt.set(reason)  # before any game can pay for one more reply
        seconds_left = spending.deadline - time.monotonic()
        if not (ready.models or card or settings.cluster) and any(game.actions for game in stored):
            # Retracing takes as long as playing did, so only each game's share limits the time.
            spending.deadline = math.inf
        if card:
            card.open(run)
        summaries = [Summary(entry.game_id, entry.seed) for entry in run.info.games]
        tails = [Tail(run.log(entry)) for entry in run.info.games]
        failure: BaseException | None = None
        # Looking at every journal takes the interpreter from the games, so a large run looks less.
        poll_seconds = min(max(len(tails) / 100, 0.1), 1.0)
        with _pool(run, ready, entries, halt, seconds_left) as futures:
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
                    if reason := spending.reached(summaries):
                        halt.set(reason)
                    if card:
                        card.idle.look()
                    progress(summaries)
            finally:
                halt.set("aborted")  # or the pool would wait for its games after our own failure
        by_default = halt() == "run_cost" and not settings.run_cost  # which the user may raise
        out_of_budget = halt() in RUN_BUDGETS and not by_default
        halt.clear()
        # A closed scorecard takes no more play, so it stays open for games that `resume` can save.
        if card and (out_of_budget or not (by_default or failure or _has_paused_games(run))):
            card.close(run)
    if isinstance(failure, UserError | RunError):
        raise failure
    if failure:
        raise broken_off(failure)


def _unfinished(run: Run, games: Sequence[Summary], settings: Settings) -> list[EpisodeSpec]:
    """The games with more to play, least spent first."""
    plays = sorted(zip(run.info.games, games, strict=True), key=lambda play: play[1].tokens)
    return [entry for entry, game in plays if has_more_to_play(run, game, settings)]


def _has_paused_games(run: Run) -> bool:
    return any(game.stop_reason in PAUSES for game in summarise_run(run))


def _pool(
    run: Run, ready: _Ready, entries: Sequence[EpisodeSpec], halt: Halt, seconds_left: float
) -> AbstractContextManager[list[Future[None]]]:
    settings = ready.settings
    if settings.cluster:
        return cluster.in_cluster(run, settings, entries)
    if ready.models or ready.card:  # these games mostly wait, and share one limit on requests
        worker = Worker(run, settings, ready.models, halt, ready.card)
        return pools.in_threads(worker, settings.concurrency or pools.OPEN_GAMES, entries)
    cores = pools.process_count(settings, entries)
    # These games queue for a core, so each gets its share or the last would never start.
    share = seconds_left / max(math.ceil(len(entries) / cores), 1)
    if cores == 1:
        return pools.in_threads(Worker(run, settings, Models(), halt, share=share), 1, entries)
    return pools.in_processes(run, settings, entries, share)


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
