"""What a training run reports: a line a step, and each stage's rewards on the test seeds."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from itertools import pairwise
from statistics import fmean

from blindplay.evaluation.rewards import Terms, Weights, reward_terms
from blindplay.journal.run import Run
from blindplay.training.folder import Folder, Stage

TERMS = [term.name for term in fields(Terms)]
STAGES: tuple[Stage, ...] = ("base", "warm-start", "grpo")


def warm_start_line(log: Mapping[str, float], steps: int) -> str:
    return f"warm start {log['step']}/{steps}: loss {log['loss']:.3f}"


def grpo_line(log: Mapping[str, float], steps: int) -> str:
    terms = ", ".join(f"{name} {log[f'rewards/{name}/mean']:.2f}" for name in TERMS)
    return f"GRPO {log['step']}/{steps}: reward {log['reward']:.2f} ({terms})"
