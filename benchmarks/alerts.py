"""How well stuck alerts tell lost level attempts from won ones, on the recorded runs.

The threshold is chosen on every other game, in alphabetical order, and judged on the rest.

    python -m benchmarks.alerts
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from unittest.mock import patch

from benchmarks.recorded import recorded_runs
from blindplay.core.steps import Observation, Step
from blindplay.env.alerts import StuckDetector, detector
from blindplay.perception.timer import TimerBar

MAX_WON_ALERTED = 0.10
MIN_LOST_COVERED = 0.40
CHOSEN_AT = 0.08  # of won attempts alerted, to leave room for games that differ
THRESHOLDS = range(20, 41)


@dataclass
class Attempt:
    """All the actions spent on one level in one run."""

    game: str
    won: bool = False
    actions: int = 0
    first_alert: dict[int, int] = field(default_factory=dict)  # its action, for each threshold
    kinds: list[str] = field(default_factory=list)  # at the shipped threshold


class Result(NamedTuple):
    alerted: int
    won: int
    covered: float

    @property
    def meets_target(self) -> bool:
        return self.alerted <= MAX_WON_ALERTED * self.won and self.covered >= MIN_LOST_COVERED

    def __str__(self) -> str:
        return (
            f"alerts in {self.alerted} of {self.won} won attempts ({self.alerted / self.won:.1%}); "
            f"{self.covered:.1%} of lost attempts' actions follow the first"
        )


type Rule = Callable[[Attempt, int], int | None]  # the first alert's action, given a threshold


def by_evidence(attempt: Attempt, threshold: int) -> int | None:
    return attempt.first_alert.get(threshold)


def by_action_count(attempt: Attempt, threshold: int) -> int | None:
    return threshold if attempt.actions - attempt.won >= threshold else None


def watch(
    game: str, played: Sequence[tuple[Step, Observation]], thresholds: Iterable[int]
) -> list[Attempt]:
    attempts = {step.level: Attempt(game) for step, _ in played}
    shipped = detector.STALENESS
    for threshold in thresholds:
        timer = TimerBar()
        stuck = StuckDetector(timer)
        actions: Counter[int] = Counter()
        with patch.object(detector, "STALENESS", threshold):
            for step, obs in played:
                attempt = attempts[step.level]
                actions[step.level] += 1
                attempt.actions = actions[step.level]
                attempt.won = step.outcome in ("level", "win")
                timer.observe(step)
                if threshold != shipped and threshold in attempt.first_alert:
                    continue  # only the first alert is needed
                if alert := stuck.observe(step, obs):
                    attempt.first_alert.setdefault(threshold, attempt.actions)
                    attempt.kinds += [alert.kind] * (threshold == shipped)
    return list(attempts.values())


def judge(attempts: Sequence[Attempt], rule: Rule, threshold: int) -> Result:
    won = [rule(attempt, threshold) for attempt in attempts if attempt.won]
    lost = [(attempt.actions, rule(attempt, threshold)) for attempt in attempts if not attempt.won]
    after = sum(actions - first for actions, first in lost if first)
    return Result(sum(map(bool, won)), len(won), after / sum(actions for actions, _ in lost))


def choose(attempts: Sequence[Attempt], rule: Rule, thresholds: range, share: float) -> int:
    """The lowest threshold that alerts at most this share of the won attempts."""
    for threshold in thresholds:
        result = judge(attempts, rule, threshold)
        if result.alerted <= share * result.won:
            return threshold
    return thresholds[-1]


def report(attempts: list[Attempt]) -> Iterator[str]:
    games = sorted({attempt.game for attempt in attempts})
    halves = [[a for a in attempts if a.game in games[half::2]] for half in (0, 1)]
    rules = (("evidence", by_evidence, THRESHOLDS), ("count", by_action_count, range(1, 300)))
    for name, rule, thresholds in rules:
        for half, (chosen_on, judged_on) in zip("AB", (halves, halves[::-1]), strict=True):
            threshold = choose(chosen_on, rule, thresholds, CHOSEN_AT)
            result = judge(judged_on, rule, threshold)
            yield f"{name} {threshold}, chosen on half {half}, on the other: {result}"
    count = choose(attempts, by_action_count, range(1, 300), MAX_WON_ALERTED)
    yield f"count {count}, the best on all games: {judge(attempts, by_action_count, count)}"
    shipped = detector.STALENESS
    yield f"evidence {shipped}, as shipped, on all games: {judge(attempts, by_evidence, shipped)}"
    kinds = Counter(kind for attempt in attempts for kind in attempt.kinds)
    most = max(len(attempt.kinds) for attempt in attempts)
    yield f"alerts by kind: {dict(kinds.most_common())}; at most {most} on a level"


def main() -> None:
    attempts = []
    for run in recorded_runs():
        attempts += watch(run.game_id, list(run.replay()), THRESHOLDS)
    print(*report(attempts), sep="\n")
    if not judge(attempts, by_evidence, detector.STALENESS).meets_target:
        raise SystemExit(
            f"missed: alerts in at most {MAX_WON_ALERTED:.0%} of won attempts, "
            f"before at least {MIN_LOST_COVERED:.0%} of lost attempts' actions"
        )


if __name__ == "__main__":
    main()
