"""A new run that begins at a level of a recorded game. The source is only read."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from blindplay.core.errors import UserError
from blindplay.env.harness import read_harness
from blindplay.env.recovery import copy_game
from blindplay.games.catalogue import GameSource, find_games, versions_of
from blindplay.journal.game_events import Forked
from blindplay.journal.log import Event, GameLog, Writer
from blindplay.journal.run import (
    EpisodeSpec,
    ForkInfo,
    Harness,
    Run,
    RunInfo,
    check_unused,
    open_experiment,
)
from blindplay.journal.summary import summarise
from blindplay.runner.agents import MODEL_FREE, check_agent
from blindplay.runner.conduct import Caller, conduct
from blindplay.runner.fork_point import adapted, handover, until_level, with_baselines
from blindplay.runner.play import Played
from blindplay.runner.prepare import Ready, get_ready
from blindplay.runner.worker import Models
from blindplay.sandbox import backends
from blindplay.settings.forked import forked_arms
from blindplay.settings.run import Arm, Given, Settings


def fork(
    path: Path, game: str | None, level: int, given: Given, out: Path, caller: Caller
) -> list[Played]:
    """Play a fork, or one for each arm of `given`. An external player's is left for it to play."""
    began, source = time.monotonic(), _open_source(path, out)
    spec = _choose(source, game, given.flags.get("seed"))
    log = source.log(spec)
    events = until_level(list(log.events()), level, spec.game_id, caller.warn)
    origin = ForkInfo(run=path.resolve().name, game=spec.key, level=level, events=len(events))
    planned = [
        _plan(source, spec, events, origin, arm, anew)
        for arm, anew in forked_arms(source, spec, given, MODEL_FREE)
    ]
    with ExitStack() as claims:
        arms = []
        for info, ready in planned:
            fill = partial(_copy, source, log, events, origin, ready.settings)
            run = Run.create(out / (info.arm.name if info.arm else ""), info, fill)
            claims.enter_context(run.claimed())
            arms.append((run, ready))
        if ours := [(run, ready) for run, ready in arms if run.info.player != "external"]:
            conduct(ours, caller, began)
    return [Played(run, ready.settings) for run, ready in arms]


def _open_source(path: Path, out: Path) -> Run:
    runs = open_experiment(path)
    if runs[0].path != path:
        arms = ", ".join(str(run.path) for run in runs)
        raise UserError(f"{path} is an experiment; fork one of its arms: {arms}")
    if out.resolve().is_relative_to(path.resolve()):
        raise UserError(f"a fork leaves {path} as it is; choose a folder outside it with --out")
    check_unused(out)
    return runs[0]


def _choose(run: Run, name: str | None, seed: object) -> EpisodeSpec:
    """The play with this key, id or name. A seed tells a game's passes apart."""
    games, wanted = run.info.games, (name or "").strip().lower()
    found = [spec for spec in games if wanted in ("", spec.key.lower(), spec.game_id.lower())] or [
        spec for spec in games if spec.game_id.lower().partition("-")[0] == wanted
    ]
    found = [spec for spec in found if spec.seed == seed] or found
    if len(found) == 1:
        return found[0]
    keys = ", ".join(spec.key for spec in (found or games)[:30])
    if not found:
        raise UserError(f"{run.path} has no game {name!r}. Its games are {keys}")
    raise UserError(f"{run.path} has {len(found)} such plays; name one with --game: {keys}")


def _plan(
    source: Run,
    spec: EpisodeSpec,
    events: Sequence[Event],
    origin: ForkInfo,
    arm: Arm,
    anew: set[str],
) -> tuple[RunInfo, Ready]:
    """`anew` names the settings that were given."""
    settings = arm.settings
    spent = summarise(spec, events)
    if budget := settings.exceeded(spent, spent.seconds):
        raise UserError(
            f"{budget} = {getattr(settings, budget):g} is used up before level {origin.level}: "
            "a game's budget counts from its start, so give a larger one"
        )
    local = _local_game(source, spec, settings)
    harness = _harness(source.info.harness, settings, anew)
    if external := settings.agent == "external":
        ready = Ready(settings, None, backends.choose(settings.sandbox), Models())
    else:
        check_agent(settings)
        ready = get_ready(settings, harness)
    info = RunInfo(
        player="external" if external else "built-in",
        sandbox=ready.sandbox,
        settings=settings.model_dump(mode="json") | {"agent": settings.agent_name},
        games=(EpisodeSpec.numbered(1, spec.game_id, spec.seed),),
        versions=versions_of(local),
        harness=harness,
        arm=arm.info,
        fork=origin,
    )
    return info, ready


def _local_game(source: Run, spec: EpisodeSpec, settings: Settings) -> list[GameSource]:
    try:
        return find_games([spec.game_id], settings.games_dir, source.info.versions)
    except UserError as error:
        raise UserError(f"a fork plays its game on this machine, but {error}") from None


def _harness(stored: Harness, settings: Settings, anew: set[str]) -> Harness:
    """What the source stored stands, whatever has become of its files, unless it is given anew."""
    kept = Harness(
        prompts={} if "prompts_dir" in anew else stored.prompts,
        helpers={} if "helpers" in anew else stored.helpers,
    )
    unread = {
        key: None if key == "prompts_dir" else () for key in {"prompts_dir", "helpers"} - anew
    }
    return read_harness(settings.model_copy(update=unread), kept)


def _copy(
    source: Run,
    log: GameLog,
    events: Sequence[Event],
    origin: ForkInfo,
    settings: Settings,
    run: Run,
) -> None:
    target, before = run.log(run.info.games[0]), source.info.settings
    inherited = adapted(events, before, settings)
    if before.get("online") or before.get("competition"):  # the API keeps its baselines to itself
        spec = run.info.games[0]
        inherited = with_baselines(
            inherited, _local_game(source, spec, settings)[0].open(spec.seed)
        )
    copy_game(log, inherited, target)
    mark = Forked(time=events[-1].time, run=origin.run, game=origin.game, level=origin.level)
    with Writer(target) as journal:
        for event in (mark, *handover(events, before, settings)):
            journal.append(event)
