"""Relative human action efficiency, in percent, as arc-agi 0.9.9 computes it."""

from collections.abc import Sequence

LEVEL_CAP = 115.0


def level_scores(
    baselines: Sequence[int], level_actions: Sequence[int], levels_completed: int
) -> list[float]:
    return [
        min(LEVEL_CAP, 100 * (baseline / actions) ** 2)
        if level < levels_completed and actions
        else 0.0
        for level, (baseline, actions) in enumerate(zip(baselines, level_actions, strict=True))
    ]


def game_score(
    baselines: Sequence[int], level_actions: Sequence[int], levels_completed: int
) -> float:
    """The mean over all levels, weighted 1, 2, 3..., and capped by the share that scored."""
    weighted = list(enumerate(level_scores(baselines, level_actions, levels_completed), start=1))
    earned = sum(weight * score for weight, score in weighted)
    cap = sum(weight * 100.0 for weight, score in weighted if score > 0)
    return min(earned, cap) / sum(weight for weight, _ in weighted)
