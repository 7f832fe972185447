"""How well timer bars are learned, each step judged from the past alone.

python -m benchmarks.timer
"""

import json
import random
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from benchmarks.recorded import DATA_DIR, recorded_runs
from blindplay.core.actions import BOARD_SIZE, Action, click
from blindplay.core.steps import Grid, Mask, Step, advance, first_observation
from blindplay.games import practice
from blindplay.games.engine import Engine
from blindplay.perception.timer import TimerBar

MIN_FOUND = 0.98
MAX_HIDDEN = 0.0005
PRACTICE_SEEDS = 6

type Run = tuple[list[Step], Mask]


def labelled_bar(game_id: str) -> Mask:
    boxes = json.loads((DATA_DIR / "timer-bars.json").read_bytes())[game_id.partition("-")[0]]
    bar = np.zeros((BOARD_SIZE, BOARD_SIZE), bool)
    for box in boxes:
        (top, bottom), (left, right) = box["rows"], box["cols"]
        bar[top : bottom + 1, left : right + 1] = True
    return bar


def redrawn(step: Step, draw: Callable[[Grid], Grid]) -> Step:
    next_level = None if step.next_level is None else draw(step.next_level)
    return replace(step, before=draw(step.before), after=draw(step.after), next_level=next_level)


def disguised(run: Run, turn: Callable[[np.ndarray], np.ndarray], seed: int) -> Run:
    """The run with its boards and clicks turned, and its colours shuffled."""
    steps, bar = run
    colours = np.random.default_rng(seed).permutation(16).astype(np.int8)
    cells = np.arange(BOARD_SIZE**2).reshape(BOARD_SIZE, BOARD_SIZE)
    moved_to = turn(cells).ravel().argsort().reshape(cells.shape)
    turned = []
    for step in steps:
        if position := step.action.position:
            step = replace(step, action=click(*divmod(moved_to[position], BOARD_SIZE)))
        turned.append(redrawn(step, lambda grid: np.ascontiguousarray(colours[turn(grid)])))
    return turned, turn(bar)


def moved_inside(run: Run) -> Run:
    """The run with its boards rolled across the bar, which brings it well inside."""
    rows, cols = run[1].any(axis=1).sum(), run[1].any(axis=0).sum()
    return disguised(run, lambda board: np.roll(board, 21, axis=int(rows > cols)), seed=3)


def without_bar(run: Run) -> Run:
    """The run with its bar frozen: whatever is then taken for a timer is a mistake."""
    steps, bar = run
    frozen = [redrawn(step, lambda grid: np.where(bar, steps[0].before, grid)) for step in steps]
    return frozen, np.zeros_like(bar)


VIEWS: dict[str, Callable[[Run], Run]] = {
    "as recorded": lambda run: run,
    "transposed, recoloured": lambda run: disguised(run, np.transpose, seed=1),
    "mirrored, recoloured": lambda run: disguised(run, np.flip, seed=2),
    "bar moved inside": moved_inside,
    "bar frozen": without_bar,
}


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    seconds: float = 0.0

    @property
    def found(self) -> float:
        return self.counts["found"] / self.counts["timer"] if self.counts["timer"] else 1.0

    @property
    def hidden(self) -> float:
        return self.counts["hidden"] / self.counts["real"]

    def add(self, run: Run) -> None:
        steps, bar = run
        timer = TimerBar()
        began = time.process_time()
        verdicts = [(timer.observe(step), timer.mask) for step in steps]
        self.seconds += time.process_time() - began
        self.counts["steps"] += len(steps)
        for step, (effect, mask) in zip(steps, verdicts, strict=True):
            changed = step.before != step.after
            if step.outcome or step.action == "reset":
                continue
            if (changed & ~bar).any():
                self.counts.update(real=1, hidden=effect != "board")
                self.counts.update(clipped=bool((changed & ~bar & mask).any()))
            elif changed.any():
                self.counts.update(timer=1, found=effect == "timer")


def forecasts(run: Run) -> Iterator[tuple[int | None, int]]:
    """The estimated and the true actions left, at each step of a life that the bar ended."""
    steps, bar = run
    timer = TimerBar()
    life: list[int | None] = []
    start, previous = steps[0].before, steps[0].before
    for step in steps:
        timer.observe(step)
        if step.outcome == "death" and _is_drained(start, step.after, bar):
            yield from zip(life, range(len(life), 0, -1), strict=True)
        refilled = np.count_nonzero((step.after == start) & (previous != start) & bar) > 8
        previous = step.after if step.next_level is None else step.next_level
        if step.outcome or step.action == "reset":
            life, start = [], previous
        elif refilled:
            life = []
        else:
            life.append(timer.actions_left(step.after))


def _is_drained(start: Grid, end: Grid, bar: Mask) -> bool:
    full = bar & (start == np.bincount(start[bar]).argmax())
    return bool((end[full] != start[full]).mean() > 0.95)


def measure(runs: Iterable[Run]) -> tuple[dict[str, Tally], list[tuple[int | None, int]]]:
    tallies: dict[str, Tally] = defaultdict(Tally)
    pairs = []
    for run in runs:
        for name, view in VIEWS.items():
            tallies[name].add(view(run))
        pairs += forecasts(run)
    return tallies, pairs


def recorded() -> Iterator[Run]:
    for run in recorded_runs():
        yield [step for step, _ in run.replay()], labelled_bar(run.game_id)


def played_at_random(engine: Engine, seed: int, actions: int = 300) -> list[Step]:
    rng = random.Random(seed)
    obs, steps = first_observation(engine.opening), []
    while len(steps) < actions and obs.actions:
        name = rng.choice([name for name in obs.actions if name != "reset"] or ["reset"])
        # Each colour is as likely a target as any other, so that small things get clicked.
        target = rng.choice(np.argwhere(obs.grid == rng.choice(np.unique(obs.grid))))
        action = click(*target) if name == "click" else Action(name)
        step, obs = advance(obs, action, engine.send(action))
        steps.append(step)
    return steps


def practice_runs(timed: bool) -> Iterator[Run]:
    """Random play on generated games. A bar is where a game differs from its twin without one."""
    for game in practice.variants():
        for seed in practice.TEST_SEEDS[:PRACTICE_SEEDS] if game.timed == timed else ():
            engine, twin = game.open(seed), replace(game, timed=False).open(seed)
            bar = engine.opening.frames[-1] != twin.opening.frames[-1]
            yield played_at_random(engine, seed), bar


def report(tallies: dict[str, Tally], pairs: list[tuple[int | None, int]]) -> None:
    for name, tally in tallies.items():
        counts = tally.counts
        print(
            f"{name}: found {counts['found']} of {counts['timer']} timer-only steps; "
            f"hid {counts['hidden']} of {counts['real']} real changes "
            f"and masked part of {counts['clipped']}; "
            f"{1e6 * tally.seconds / counts['steps']:.0f} us a step"
        )
    estimate, truth = np.array([pair for pair in pairs if pair[0] is not None]).T
    error = abs(estimate - truth)
    print(
        f"actions left: estimated at {len(truth) / len(pairs):.1%} of {len(pairs)} steps; "
        f"median error {np.median(error):.0f}; "
        f"{np.mean(error <= np.maximum(2, truth / 10)):.1%} within 10% or 2 actions; "
        f"{np.mean(error[truth <= 10] <= 2):.1%} within 2 over a life's last 10"
    )


def main() -> None:
    tallies, pairs = measure(recorded())
    for name, timed in (("practice games", True), ("practice games with no bar", False)):
        for run in practice_runs(timed):
            tallies[name].add(run)
    report(tallies, pairs)
    if any(tally.found < MIN_FOUND or tally.hidden > MAX_HIDDEN for tally in tallies.values()):
        raise SystemExit(f"missed: at least {MIN_FOUND:.0%} found, at most {MAX_HIDDEN:.2%} hidden")


if __name__ == "__main__":
    main()
