"""The recorded model runs that benchmarks and tests replay on the public games.

The games' folder is named by ENVIRONMENTS_DIR, and the data's by MEASURING_DATA_DIR.
"""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from blindplay.core.actions import NAMES, Action, click
from blindplay.core.steps import Observation, Step, advance, first_observation
from blindplay.games.catalogue import find_games
from blindplay.games.engine import Engine

DATA_DIR = Path(os.environ.get("MEASURING_DATA_DIR", Path(__file__).parents[2] / "shared/data"))


def games_dir() -> Path:
    if not os.environ.get("ENVIRONMENTS_DIR"):
        raise SystemExit("set ENVIRONMENTS_DIR to the folder of the public games")
    return Path(os.environ["ENVIRONMENTS_DIR"])


@dataclass(frozen=True)
class RecordedRun:
    game_id: str
    actions: list[Action]
    turns: list[int]  # the model turn behind each action
    level_actions: list[int]
    levels_completed: int
    score: float

    def open(self) -> Engine:
        return find_games([self.game_id], games_dir())[0].open(seed=0)

    def replay(self) -> Iterator[tuple[Step, Observation]]:
        """Each step, its effect not yet judged for timer bars, with the observation after it."""
        engine = self.open()
        obs = first_observation(engine.opening)
        for action in self.actions:
            step, obs = advance(obs, action, engine.send(action))
            yield step, obs


def recorded_runs() -> list[RecordedRun]:
    lines = (DATA_DIR / "recorded-runs.jsonl").read_text(encoding="utf-8").splitlines()
    return [
        RecordedRun(
            run["game_id"],
            [click(a[2], a[1]) if len(a) == 3 else Action(NAMES[a[0]]) for a in run["actions"]],
            run["turns"],
            run["level_actions"],
            run["levels_completed"],
            run["score"],
        )
        for run in map(json.loads, lines)
    ]
