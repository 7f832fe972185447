"""Which episodes training plays. They are ordinary runs of the inductive agent, in its sandbox."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any

from blindplay import TEST_SEEDS, TRAIN_SEEDS, Episode, episodes
from blindplay.training.recipe import Recipe

type Game = tuple[str, int]  # a name and a seed


def training_games(recipe: Recipe, stage: str, count: int) -> list[Game]:
    """A larger count gives the same games first."""
    random = Random(f"{stage} {recipe.seed}")
    return [(recipe.games[n % len(recipe.games)], random.choice(TRAIN_SEEDS)) for n in range(count)]


def held_out_games(recipe: Recipe) -> list[Game]:
    seeds = TEST_SEEDS[: recipe.test_episodes]
    return [(recipe.games[n % len(recipe.games)], seed) for n, seed in enumerate(seeds)]


def new_episodes(recipe: Recipe, games: Sequence[Game], path: Path, **other: Any) -> list[Episode]:
    """Their run replaces what an interrupted attempt left there. `other` settings come first."""
    shutil.rmtree(path, ignore_errors=True)
    settings = recipe.play.model_dump(exclude_unset=True) | other
    return episodes(games, out=path, model=recipe.model, max_turns=recipe.max_turns, **settings)
