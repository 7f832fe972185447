"""What a training run reports: a line a step, and each stage's rewards on the test seeds."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import pairwise
from statistics import fmean

from blindplay.analysis.bootstrap import Block, difference, difference_interval, mean_interval
from blindplay.journal.rewards import TERMS, Weights, reward_terms
from blindplay.journal.run import Run
from blindplay.training.chat import Json
from blindplay.training.folder import STAGES, Folder

MEASURES = ("reward", *TERMS)

type Episode = dict[str, float]  # by measure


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


def summary(folder: Folder, weights: Weights) -> Json:
    """Intervals are 95%. A gain is paired by seed, against the stage before."""
    tests = {s: _episodes(Run.open(folder.test(s)), weights) for s in STAGES if folder.tested(s)}
    return {
        "tests": {stage: _means(episodes) for stage, episodes in tests.items()},
        "gains": {after: _gains(tests[before], tests[after]) for before, after in pairwise(tests)},
        "curves": {stage: curve(logs) for stage in STAGES if (logs := folder.logs(stage))},
    }


def _episodes(run: Run, weights: Weights) -> list[Episode]:
    played = (reward_terms(run.log(entry).events()) for entry in run.info.games)
    return [{"reward": weights.total(terms), **asdict(terms)} for terms in played]


def _means(episodes: Sequence[Episode]) -> Json:
    columns = {name: [episode[name] for episode in episodes] for name in MEASURES}
    return {name: {"mean": fmean(c), "interval": mean_interval(c)} for name, c in columns.items()}


def _gains(before: Sequence[Episode], after: Sequence[Episode]) -> Json:
    pairs = list(zip(before, after, strict=False))  # a later test may have had more seeds
    gains = {}
    for name in MEASURES:
        blocks = [Block([old[name]], [new[name]], 1 / len(pairs)) for old, new in pairs]
        gains[name] = {"mean": difference(blocks), "interval": difference_interval(blocks)}
    return gains
