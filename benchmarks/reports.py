"""The length and cost of turn reports on the recorded runs, batched by their model turns.

python -m benchmarks.reports              the figures
python -m benchmarks.reports --read GAME  every report of that game's first run, to read
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby, islice

import numpy as np

from benchmarks.recorded import RecordedRun, recorded_runs
from blindplay.core.palette import LETTERS
from blindplay.core.steps import advance, first_observation
from blindplay.env.report import Reporter
from blindplay.perception.pictures import png
from blindplay.perception.timer import TimerBar

MEDIAN_TARGET, P99_TARGET = 600, 2000


class Costs(defaultdict[str, float]):
    """CPU seconds by part."""

    def __init__(self) -> None:
        super().__init__(float)

    @contextmanager
    def of(self, part: str) -> Iterator[None]:
        began = time.process_time()
        yield
        self[part] += time.process_time() - began


def reports(run: RecordedRun, costs: Costs, pictures: bool = True) -> Iterator[str]:
    """The report of each turn of a run."""
    engine = run.open()
    obs = first_observation(engine.opening)
    timer = TimerBar()
    reporter = Reporter(timer, LETTERS, pictures)
    reporter.opening(obs)
    actions = iter(run.actions)
    for _, turn in groupby(run.turns):
        steps = []
        for action in islice(actions, len(list(turn))):
            with costs.of("game"):
                response = engine.send(action)
            step, obs = advance(obs, action, response)
            steps.append(replace(step, effect=timer.observe(step)))
            with costs.of("report"):
                reporter.observe(steps[-1])
        with costs.of("report"):
            report = reporter.turn(steps, obs, [])
        with costs.of("picture"):
            if image := reporter.picture(steps, obs):
                png(image)
        yield report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--read", metavar="GAME")
    parser.add_argument("--no-pictures", action="store_true")
    arguments = parser.parse_args()
    costs = Costs()
    if arguments.read:
        run = next(run for run in recorded_runs() if run.game_id.startswith(arguments.read))
        print(*reports(run, costs), sep="\n\n")
        return
    pictures = not arguments.no_pictures
    lengths = [len(report) for run in recorded_runs() for report in reports(run, costs, pictures)]
    median, p99 = np.percentile(lengths, [50, 99])
    print(f"{len(lengths)} reports, in characters:")
    print(f"  median {median:.0f} (target {MEDIAN_TARGET})")
    print(f"  99th percentile {p99:.0f} (target {P99_TARGET})")
    print(f"  longest {max(lengths)}")
    for part, seconds in costs.items():
        share = seconds / costs["game"]
        print(f"{part}: {1000 * seconds / len(lengths):.2f} ms a turn, {share:.2f} of the game's")
    if median > MEDIAN_TARGET or p99 > P99_TARGET:
        raise SystemExit("the reports are longer than their target")


if __name__ == "__main__":
    main()
