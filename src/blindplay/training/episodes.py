"""Playing episodes for training. They are ordinary runs of the inductive agent, in its sandbox."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from random import Random

from blindplay.agents.inductive import InductiveAgent
from blindplay.core.errors import RunError, Stop
from blindplay.core.stop_reasons import FAILURES
from blindplay.env.env import Env
from blindplay.env.harness import read_harness
from blindplay.games.practice import TEST_SEEDS, TRAIN_SEEDS
from blindplay.journal.model_events import Replied
from blindplay.journal.rewards import Terms, reward_terms
from blindplay.journal.run import EpisodeSpec, Run, RunInfo
from blindplay.journal.summary import summarise
from blindplay.llm.model import Model, Request, Traits
from blindplay.sandbox import backends
from blindplay.training.recipe import Recipe

type Game = tuple[str, int]  # a name and a seed


def training_games(recipe: Recipe, stage: str, count: int) -> list[Game]:
    """A larger count gives the same games first."""
    random = Random(f"{stage} {recipe.seed}")
    return [(recipe.games[n % len(recipe.games)], random.choice(TRAIN_SEEDS)) for n in range(count)]


def held_out_games(recipe: Recipe) -> list[Game]:
    seeds = TEST_SEEDS[: recipe.test_episodes]
    return [(recipe.games[n % len(recipe.games)], seed) for n, seed in enumerate(seeds)]


def new_run(recipe: Recipe, games: Sequence[Game], path: Path) -> Run:
    """It replaces what an interrupted attempt left there."""
    shutil.rmtree(path, ignore_errors=True)
    info = RunInfo(
        sandbox=backends.choose(recipe.play.sandbox),
        settings=recipe.settings.model_dump(mode="json"),
        harness=read_harness(recipe.settings),
        games=tuple(
            EpisodeSpec.numbered(place, *game) for place, game in enumerate(games, start=1)
        ),
    )
    return Run.create(path, info)


def play_episode(recipe: Recipe, run: Run, entry: EpisodeSpec, model: Model) -> Terms:
    """A fault of the harness is raised: as a reward of nothing, it would be learnt from."""
    log, limited = run.log(entry), _Limited(model, recipe.max_turns)
    # Whatever is raised ends the journal, and is read from there.
    with suppress(Exception), Env.in_run(run, entry, recipe.settings, model=limited) as env:
        InductiveAgent().play(env)
    events = list(log.events())
    if (summary := summarise(entry, events)).stop_reason in (*FAILURES, "unfinished"):
        raise RunError(f"the episode {entry.key} of {run.path} failed: {summary.detail}")
    return reward_terms(events)


@dataclass
class _Limited:
    """A model with only so many turns."""

    model: Model
    turns_left: int

    @property
    def traits(self) -> Traits:
        return self.model.traits

    def complete(self, request: Request) -> Replied:
        if not self.turns_left:
            raise Stop("max_turns")
        reply = self.model.complete(request)
        self.turns_left -= request.purpose == "turn"
        return reply
