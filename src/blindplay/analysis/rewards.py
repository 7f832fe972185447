"""The rewards of a stored run."""

import os
from dataclasses import asdict
from pathlib import Path

from blindplay.journal.rewards import reward_terms
from blindplay.journal.run import Run
from blindplay.settings.run import stored_settings


def load_rewards(path: str | os.PathLike[str]) -> list[dict[str, float]]:
    """For each game in order, its `reward` by the run's own weights, and each unweighted term."""
    run = Run.open(Path(path).expanduser())
    weights = stored_settings(run.info.settings).rewards
    played = (reward_terms(run.log(spec).events()) for spec in run.info.games)
    return [{"reward": weights.total(terms), **asdict(terms)} for terms in played]
