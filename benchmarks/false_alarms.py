"""How often `compare` claims a difference between simulated arms, equal and unequal.

    python -m benchmarks.false_alarms [--trials 2000]

Scores are lopsided, as real ones are: games differ tenfold in worth, half of all plays score
zero, and the rest have a long tail. The usual percentile bootstrap over games is shown beside it.
Where the recorded model runs are at hand, equal arms are also dealt from their real scores.
"""

import argparse
import functools
import math
import sys
from statistics import fmean

import numpy as np

from benchmarks.recorded import DATA_DIR, recorded_runs
from blindplay.analysis.bootstrap import ALPHA, difference_interval, mean_interval
from blindplay.analysis.comparison import paired

GAMES = (3, 8, 25)
PASSES = (1, 5)
RECORDED = ((8, 3), (20, 1))  # games and passes
GAINS = (2, 4)  # what a better arm multiplies the scores by


def simulated_arms(rng, games, passes, gain):
    chance = rng.beta(2, 2, (games, 1))  # of scoring at all
    worth = rng.lognormal(1, 1, (games, 1))
    for factor in (1, gain):
        scored = rng.random((games, passes)) < chance
        yield np.minimum(100, scored * factor * worth * rng.lognormal(0, 1, (games, passes)))


def recorded_arms(rng, games, passes, gain):
    scores = [plays for plays in _recorded_scores() if len(plays) >= 2 * passes]
    chosen = rng.choice(len(scores), games, replace=False)
    dealt = np.array([rng.choice(scores[game], 2 * passes, replace=False) for game in chosen])
    return dealt[:, :passes], gain * dealt[:, passes:]


@functools.cache
def _recorded_scores():
    by_game = {}
    for run in recorded_runs():
        by_game.setdefault(run.game_id, []).append(run.score)
    return list(by_game.values())


def rates(games, passes, gain, trials, arms=simulated_arms):
    rng = np.random.default_rng([games, passes, gain])
    claims = {"compare": [], "percentile": []}
    for _ in range(trials):
        first, second = arms(rng, games, passes, gain)
        samples = ({g: list(enumerate(arm[g])) for g in range(games)} for arm in (first, second))
        claims["compare"].append(_claims(difference_interval(paired(*samples))))
        claims["percentile"].append(_claims(mean_interval((second - first).mean(axis=1))))
    return {method: fmean(made) for method, made in claims.items()}


def _claims(interval):
    return interval is not None and not interval[0] <= 0 <= interval[1]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--trials", type=int, default=2000)
    trials = parser.parse_args().trials
    cases = [(simulated_arms, games, passes) for games in GAMES for passes in PASSES]
    if DATA_DIR.is_dir():
        cases += [(recorded_arms, *size) for size in RECORDED]
    print("| scores | games | passes | false alarms | by percentiles | finds x2 | finds x4 |")
    print("| --- " * 7 + "|")
    worst = 0
    for arms, games, passes in cases:
        equal = rates(games, passes, 1, trials, arms)
        power = [rates(games, passes, gain, trials // 5, arms)["compare"] for gain in GAINS]
        cells = [arms.__name__.removesuffix("_arms"), str(games), str(passes)]
        cells += [f"{rate:.1%}" for rate in equal.values()] + [f"{rate:.0%}" for rate in power]
        print(f"| {' | '.join(cells)} |", flush=True)
        worst = max(worst, equal["compare"])
    error = math.sqrt(ALPHA * (1 - ALPHA) / trials)
    print(f"Target {ALPHA:.0%}; a rate's standard error is {error:.1%}.")
    return worst > ALPHA + 3 * error


if __name__ == "__main__":
    sys.exit(main())
