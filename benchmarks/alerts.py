"""Which trigger best tells lost level attempts from won ones, on the recorded runs.

    python -m benchmarks.alerts [--cache FILE] [--without GAME ...]

Each game is judged at a threshold chosen on all the others. A trigger's lead is over an action
count with as many false alarms; its interval comes from resampling games, thresholds and all.
"""

import argparse
import json
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.recorded import RecordedRun, recorded_runs
from blindplay.core.steps import Step
from blindplay.env.alerts.detector import FIRST_ALERT
from blindplay.perception.timer import TimerBar

FALSE_ALARMS = (0.05, 0.10, 0.15, 0.20)  # shares of the won attempts
RESAMPLES = 1000


class Attempt(NamedTuple):
    """All the actions spent on one level in one run."""

    game: str
    won: bool
    peaks: dict[str, list[float]]  # each trigger's highest value so far, after each action


def triggers(steps: Iterable[Step], timer: TimerBar) -> Iterator[dict[str, float]]:
    """Something is new when a cell outside the bar takes a colour that it has not held."""
    held, boards, dead = 0, set(), False
    dull = drought = wasted = deaths = shuffling = 0
    for count, step in enumerate(steps, 1):
        timer.observe(step)
        if step.outcome in ("level", "win"):
            return
        boards.add(timer.state_key(step.before))
        held = held | 1 << step.before.astype(int)
        if timer.state_key(step.after) in boards:
            dull, drought, wasted = dull + 1, drought + 1, wasted + 1
        elif (~held & 1 << step.after.astype(int))[~timer.mask].any():
            drought, shuffling = 0, 0.95 * shuffling
        else:  # an unseen board, made of old parts
            dull, drought, shuffling = dull + 1, drought + 1, shuffling + 2.5
        deaths += step.outcome == "death" and not dead
        dead = step.outcome == "death"
        yield {
            "actions": count,
            "actions with nothing new": dull,
            "actions since anything new": drought,
            "the same, plus rearrangements": drought + shuffling,
            "actions to a board already seen": wasted,
            "deaths": deaths,
        }


def attempts_of(run: RecordedRun) -> Iterator[Attempt]:
    timer = TimerBar()
    for _, group in groupby((step for step, _ in run.replay()), lambda step: step.level):
        steps = list(group)
        if values := list(triggers(steps, timer)):
            peaks = {
                name: np.maximum.accumulate([each[name] for each in values]).tolist()
                for name in values[0]
            }
            yield Attempt(run.game_id, steps[-1].outcome in ("level", "win"), peaks)


def choose(attempts: Sequence[Attempt], trigger: str, share: float) -> float:
    """The lowest threshold that at most this share of the won attempts exceed."""
    peaks = sorted((each.peaks[trigger][-1] for each in attempts if each.won), reverse=True)
    return peaks[int(share * len(peaks))]


def judge(attempts: Sequence[Attempt], trigger: str, limits: dict[str, float]) -> tuple[int, float]:
    """The won attempts alerted, and the share of lost attempts' actions after the first alert."""
    alerted = after = lost = 0
    for game, won, peaks in attempts:
        over = len(peaks[trigger]) - bisect_right(peaks[trigger], limits[game])
        if won:
            alerted += over > 0
        else:
            after, lost = after + max(over - 1, 0), lost + len(peaks[trigger])
    return alerted, after / lost


def fitted(attempts: Sequence[Attempt], trigger: str, share: float) -> float:
    limit = choose(attempts, trigger, share)
    return judge(attempts, trigger, {each.game: limit for each in attempts})[1]


def report(attempts: Sequence[Attempt]) -> Iterator[str]:
    games = sorted({each.game for each in attempts})
    by_game = [[each for each in attempts if each.game == game] for game in games]
    draws = np.random.default_rng(0).integers(len(games), size=(RESAMPLES, len(games)))
    resampled = [[each for game in draw for each in by_game[game]] for draw in draws]
    won = sum(each.won for each in attempts)
    yield f"{len(games)} games, {won} won attempts, {len(attempts) - won} lost"
    for share in FALSE_ALARMS:
        yield f"\nAllowing {share:.0%}:\n"
        yield "| trigger | false alarms | lost actions after | count with as many | lead, 95% |"
        yield "| --- " * 5 + "|"
        counted = np.array([fitted(sample, "actions", share) for sample in resampled])
        for name in attempts[0].peaks:
            limits = {
                game: choose([each for each in attempts if each.game != game], name, share)
                for game in games
            }
            alerted, after = judge(attempts, name, limits)
            count = fitted(attempts, "actions", (alerted + 0.5) / won)
            leads = np.array([fitted(sample, name, share) for sample in resampled]) - counted
            low, high = 100 * np.quantile(leads, (0.025, 0.975))
            yield f"| {name} | {alerted} | {after:.1%} | {count:.1%} | {low:+.0f} to {high:+.0f} |"
    alerted, after = judge(attempts, "actions", dict.fromkeys(games, FIRST_ALERT - 1))
    yield f"\nAt {FIRST_ALERT} actions, as shipped: {alerted} alerted, {after:.1%} after an alert."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cache", type=Path, help="keeps the replayed runs' figures")
    parser.add_argument("--without", nargs="+", default=[], metavar="GAME")
    options = parser.parse_args()
    without = tuple(options.without)
    if options.cache and options.cache.exists():
        attempts = [Attempt(*each) for each in json.loads(options.cache.read_bytes())]
    else:
        runs = [run for run in recorded_runs() if not run.game_id.startswith(without)]
        attempts = [each for run in runs for each in attempts_of(run)]
        if options.cache:
            options.cache.write_text(json.dumps(attempts), encoding="utf-8")
    print(*report([each for each in attempts if not each.game.startswith(without)]), sep="\n")


if __name__ == "__main__":
    main()
