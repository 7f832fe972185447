"""What a training run reports: a line a step, and each stage's rewards on the test seeds."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean

from blindplay import TERMS, load_rewards
from blindplay.analysis.bootstrap import Block, difference, difference_interval, mean_interval
from blindplay.training.dataset import Json
from blindplay.training.folder import STAGES, Folder

MEASURES = ("reward", *TERMS)

type Rewards = dict[str, float]  # by measure


def progress_line(stage: str, step: Json, steps: int) -> str:
    figures = ", ".join(f"{name} {value:.3f}" for name, value in step.items() if name != "step")
    return f"{stage} {step['step']}/{steps}: {figures}"


def curve(logs: Sequence[Json]) -> list[Json]:
    """Of what a trainer logged, each step's reward and terms or, where there are none, its loss."""
    names = {"reward": "reward"} | {f"rewards/{name}/mean": name for name in TERMS}
    return [
        {"step": log["step"]}
        | ({names[key]: log[key] for key in names} if "reward" in log else {"loss": log["loss"]})
        for log in logs
        if "loss" in log
    ]


def summary(folder: Folder) -> Json:
    """Intervals are 95%. A gain is paired by seed, against the stage before."""
    tests = {s: load_rewards(folder.test(s)) for s in STAGES if folder.tested(s)}
    return {
        "tests": {stage: _means(episodes) for stage, episodes in tests.items()},
        "gains": {after: _gains(tests[before], tests[after]) for before, after in pairwise(tests)},
        "curves": {stage: curve(logs) for stage in STAGES if (logs := folder.logs(stage))},
    }


def _means(episodes: Sequence[Rewards]) -> Json:
    columns = {name: [episode[name] for episode in episodes] for name in MEASURES}
    return {name: {"mean": fmean(c), "interval": mean_interval(c)} for name, c in columns.items()}


def _gains(before: Sequence[Rewards], after: Sequence[Rewards]) -> Json:
    pairs = list(zip(before, after, strict=False))  # a later test may have had more seeds
    gains = {}
    for name in MEASURES:
        blocks = [Block([old[name]], [new[name]], 1 / len(pairs)) for old, new in pairs]
        gains[name] = {"mean": difference(blocks), "interval": difference_interval(blocks)}
    return gains
