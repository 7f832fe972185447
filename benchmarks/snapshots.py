"""What a turn through `Env` costs, snapshot included: `python -m benchmarks.snapshots`.

Each version of the harness plays in a process of its own, and they take turns, so that they share
any noise. A turn plays three actions, changes variables, and gets its report and picture. The
baseline, taken from this repository's history, is the last commit without snapshots.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

BASELINE = "45e1084"
ROOT = Path(__file__).parents[1]
PLAYER = """
import json, pathlib, sys, time, psutil
from benchmarks.acting import Treadmill, workspace_on
def cpu():
    return time.process_time() + sum(int(path.read_text().split()[0]) / 1e9 for path in guests)
with workspace_on(Treadmill()) as (game, session):
    step = game.step if hasattr(game, "step") else game.run  # the baseline has no Env
    children = psutil.Process().children(recursive=True)
    guests = [pathlib.Path(f"/proc/{child.pid}/schedstat") for child in children]
    for line in sys.stdin:
        began, used = time.perf_counter(), cpu()
        text = step(json.loads(line)).text
        assert "Traceback" not in text, text
        print(time.perf_counter() - began, cpu() - used, flush=True)
"""
SETUP = """
import collections, random
random.seed(0)
moves = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
walls, start, plan, visits = obs.grid == 5, obs.grid.copy(), [], collections.Counter()
def legal(): return [a for a in obs.actions if a != "reset"] or ["reset"]
def ahead(place, move): return place[0] + moves[move][0], place[1] + moves[move][1]
def wander(n): return [step for _ in range(n) for step in act(random.choice(legal()))]
"""
TURN = "steps = wander(3); plan = [s.action for s in steps]; visits.update(plan)"
LARGE = {
    "a 200 MB array": "large = np.ones(25_000_000)",
    "a 200 MB set of tuples": "large = {(n, -n) for n in range(1_400_000)}",
}


def start(tree: Path) -> subprocess.Popen[str]:
    return subprocess.Popen(
        [sys.executable, "-c", PLAYER],
        cwd=tree,
        env=os.environ | {"PYTHONPATH": str(tree / "src")},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def seconds(player: subprocess.Popen[str], code: str) -> list[float]:
    """On the clock, and in CPU time of harness and guest together."""
    print(json.dumps(code), file=player.stdin, flush=True)
    return [float(word) for word in player.stdout.readline().split()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=400)
    turns = parser.parse_args().turns
    with ExitStack() as stack:
        old = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        archive = subprocess.check_output(["git", "archive", BASELINE], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", old], input=archive, check=True)
        trees = {"before": old, "now": ROOT} | dict.fromkeys(LARGE, ROOT)
        players = {name: stack.enter_context(start(tree)) for name, tree in trees.items()}
        for name, player in players.items():
            seconds(player, SETUP + LARGE.get(name, ""))
        times = {name: [] for name in players}
        for _ in range(turns):
            for name, player in players.items():
                times[name].append(seconds(player, TURN))
    for column, kind in enumerate(("elapsed", "CPU")):
        median = {name: statistics.median(t[column] for t in each) for name, each in times.items()}
        now, ratio = median["now"], median["now"] / median["before"]
        print(f"the median turn, {kind}: {now * 1000:.2f} ms, {ratio:.2f} times {BASELINE}'s")
        for name in LARGE:
            print(f"  with {name}: {median[name] / now:.2f} times that")


if __name__ == "__main__":
    main()
