"""Checking all that a run needs in order to play, before a folder is made or a token is spent."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from blindplay.core.errors import UserError
from blindplay.env.harness import read_harness
from blindplay.env.rehearsal import rehearse
from blindplay.games.catalogue import find_games, versions_of
from blindplay.journal.run import Harness, Run, RunInfo, plan_entries
from blindplay.online.scorecard import Scorecard
from blindplay.runner import cluster
from blindplay.runner.agents import check_agent, runs_code
from blindplay.runner.worker import Models, connect_models
from blindplay.sandbox import backends
from blindplay.settings.run import Arm, Settings

type Warn = Callable[[str], None]


@dataclass(frozen=True)
class Ready:
    settings: Settings
    card: Scorecard | None
    sandbox: str | None
    models: Models


def plan_run(arm: Arm, among: Sequence[Settings], warn: Warn) -> tuple[RunInfo, Ready]:
    """`among` are the settings of all the arms that are to play."""
    settings = arm.settings
    check_agent(settings)
    card = _scorecard(settings, among, warn)
    local = [] if card else find_games(settings.games, settings.games_dir)
    games = card.find_games() if card else [game.game_id for game in local]
    harness = read_harness(settings)
    ready = get_ready(settings, harness, card)
    info = RunInfo(
        sandbox=ready.sandbox,
        settings=settings.model_dump(mode="json") | {"agent": settings.agent_name},
        games=plan_entries(games, settings.seed, settings.passes),
        versions=versions_of(local),
        harness=harness,
        arm=arm.info,
    )
    return info, ready


def check_resume(run: Run, settings: Settings, among: Sequence[Settings], warn: Warn) -> Ready:
    if run.info.player == "external":
        raise UserError(f"{run.path} has an external player; `blindplay run` picks it up")
    check_agent(settings)
    card = _scorecard(settings, among, warn)
    if not card:
        played = list({spec.game_id for spec in run.info.games})
        find_games(played, settings.games_dir, run.info.versions)
    return get_ready(settings, run.info.harness, card)


def get_ready(settings: Settings, harness: Harness, card: Scorecard | None = None) -> Ready:
    if harness.helpers or harness.observers:
        rehearse(settings, harness)
    backend = backends.choose(settings.sandbox) if runs_code(settings) else None
    if settings.cluster:
        cluster.check_cluster(settings.cluster)
    return Ready(settings, card, backend, connect_models(settings))


def _scorecard(settings: Settings, among: Sequence[Settings], warn: Warn) -> Scorecard | None:
    """The API limits a key's requests, so online arms divide that limit."""
    if not settings.remote:
        return None
    share = max(settings.api_requests_per_minute // sum(each.remote for each in among), 1)
    return Scorecard(settings.model_copy(update={"api_requests_per_minute": share}), warn)
