"""Whether the moves that reports tell are the true ones, on the practice games.

python -m benchmarks.moves [--seeds N] [--first SEED] [--wrong]

A told move is one thing's path through a batch of 1 to 50 actions. It is right if a true mover
started there, and made exactly those moves on exactly those actions until the batch ended (or
until the report says that it lost sight of it). Recall counts the true paths told in full.
"""

import argparse
import time
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from random import Random
from typing import Any, NamedTuple

from blindplay.core.actions import RESET, Action, click
from blindplay.core.steps import Step, advance, first_observation
from blindplay.games import practice
from blindplay.games.engine import Baselines
from blindplay.games.local import LocalEngine, perform
from blindplay.games.practice.families.match import CURSOR_ROW, PITCH
from blindplay.perception.grids import Box, Point
from blindplay.perception.shifts import shift_of
from blindplay.perception.story import Story, Track
from blindplay.perception.timer import TimerBar
from blindplay.perception.tracking import Tracker

MIN_RIGHT, MIN_RECALL = 0.99, 0.95
LONGEST_BATCH = 50


class Truth(NamedTuple):
    """Each mover's tile, and where the screen shows the tiles."""

    movers: dict[str, Point]
    tile: int
    origin: Point

    def box(self, tile: Point) -> Box:
        top, left = (start + at * self.tile for start, at in zip(self.origin, tile, strict=True))
        return Box(top, left, top + self.tile - 1, left + self.tile - 1)


def truth(game: Any) -> Truth:
    state, puzzle, screen = game._shown, game._level.puzzle, game._level.screen
    pieces = getattr(state, "boxes", getattr(state, "cells", ()))
    movers = {f"piece {number}": cell for number, cell in enumerate(pieces)}
    if hasattr(state, "player"):
        movers["player"] = state.player
    if hasattr(state, "cursor"):
        movers["cursor"] = (CURSOR_ROW, PITCH * state.cursor + 2)
    if getattr(state, "selected", None) is not None:
        movers["marker"] = state.cells[state.selected]
    movers |= {name: cell for cell, name in puzzle.pieces(state) if name.startswith("key")}
    tile, height = screen._tile, screen._height
    scroll = (puzzle.focus(state) - height // tile // 2) * tile
    scroll = max(0, min(scroll, len(screen._ground) - height))
    return Truth(movers, tile, (screen._top - scroll, screen._left))


def batches(
    game: practice.PracticeGame, seed: int
) -> Iterator[tuple[list[Step], list[Truth], TimerBar]]:
    """Stretches of one life, with the truth before and after each step.

    Each level is played at random for a while, restarted, and then solved.
    """
    rng, arc = Random(seed), game.on_arcengine(seed)
    engine = LocalEngine(arc, perform(arc, RESET), Baselines((), "solver"))
    obs, timer = first_observation(engine.opening), TimerBar()
    for plan in game.solution(seed):
        level, steps, truths = obs.level, [], [truth(arc)]
        script: list[Action | None] = [None] * rng.randint(1, 60) + [RESET, *plan]
        size = rng.randint(1, rng.choice((5, LONGEST_BATCH)))
        for action in script:
            if obs.level != level or obs.state == "won":
                break
            if action is None and obs.state == "dead":
                continue
            step, obs = advance(obs, a := action or _random(rng, obs.actions, arc), engine.send(a))
            step = step.with_effect(timer.observe(step))
            ended = step.outcome or step.action == RESET
            if not ended:
                steps.append(step)
                truths.append(truth(arc))
            if ended or len(steps) == size:
                if steps:
                    yield steps, truths, timer
                steps, truths = [], [truth(arc)]
                size = rng.randint(1, rng.choice((5, LONGEST_BATCH)))


def _random(rng: Random, legal: tuple[str, ...], game: Any) -> Action:
    name = rng.choice([name for name in legal if name != RESET])
    if name != "click":
        return Action(name)
    cells = [move for move in game._level.puzzle.moves(game._shown) if not isinstance(move, str)]
    return click(*game._level.screen.centre_of(rng.choice(cells)))


def true_paths(truths: list[Truth]) -> dict[str, dict[int, Point]]:
    paths: dict[str, dict[int, Point]] = {}
    for number, (before, after) in enumerate(pairwise(truths)):
        for name, (row, col) in before.movers.items():
            to = after.movers.get(name, (row, col))
            if to != (row, col):
                offset = (to[0] - row) * before.tile, (to[1] - col) * before.tile
                paths.setdefault(name, {})[number] = offset
    return paths


def movers_of(track: Track, truths: list[Truth]) -> list[str]:
    """The true movers that a track is about. It may be several that went side by side."""
    names, covered = [], []
    for name, path in true_paths(truths).items():
        seen = {n: offset for n, offset in path.items() if track.lost is None or n < track.lost}
        if seen == track.moves:
            names.append(name)
            covered.append(truths[-1].box(truths[min(path)].movers[name]))
    start = track.start
    corners = [Box(*corner, *corner) for corner in (start[:2], start[2:])]
    if not all(any(_overlap(box, start) and box.holds(c) for box in covered) for c in corners):
        rows = [box for box in covered if start.holds(box)]
        if len(rows) < 2:
            return []
    return [name for name, box in zip(names, covered, strict=True) if _overlap(box, start)]


def _overlap(a: Box, b: Box) -> bool:
    return a.top <= b.bottom and b.top <= a.bottom and a.left <= b.right and b.left <= a.right


def judge(story: Story, truths: list[Truth]) -> Counter[str]:
    tally, told = Counter[str](), set[str]()
    for track in story.tracks:
        names = movers_of(track, truths)
        tally["told"] += 1
        tally["right"] += bool(names)
        told.update(name for name in names if true_paths(truths)[name] == track.moves)
    tally["true"] = len(true_paths(truths))
    tally["found"] = len(told)
    return tally


def measure(game: practice.PracticeGame, seeds: range, show_wrong: bool = False) -> Counter[str]:
    tally = Counter[str]()
    for seed in seeds:
        tracker = Tracker()
        for steps, truths, timer in batches(game, seed):
            began = time.process_time_ns()
            story = tracker.follow(
                steps, [shift_of(step, timer.mask) for step in steps], timer.mask
            )
            tally["ns"] += time.process_time_ns() - began
            tally["steps"] += len(steps)
            tally += (verdict := judge(story, truths))
            if show_wrong and (verdict["right"], verdict["found"]) != (
                verdict["told"],
                verdict["true"],
            ):
                print(game.game_id, f"seed {seed}, history[{steps[0].index}:{steps[-1].index + 1}]")
                print("  true", true_paths(truths))
                for track in story.tracks:
                    print("  told", track.old, track.start, track.moves, track.lost)
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", help="practice games; by default all, full size")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first", type=int, default=practice.TEST_SEEDS[0])
    parser.add_argument("--wrong", action="store_true", help="print each batch that was mistold")
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.seeds)
    named = [game for game in practice.variants() if game.game_id in arguments.games]
    rows = {
        game.game_id: measure(game, seeds, arguments.wrong) for game in named or practice.games()
    }
    rows["all"] = total = sum(rows.values(), Counter[str]())
    for name, tally in rows.items():
        print(
            f"{name:12} right {tally['right']} of {tally['told']} told, "
            f"found {tally['found']} of {tally['true']} true, "
            f"{tally['ns'] / tally['steps'] / 1e6:.2f} ms a step"
        )
    right, recall = total["right"] / total["told"], total["found"] / total["true"]
    print(f"right {right:.2%} (target {MIN_RIGHT:.0%}), recall {recall:.2%}")
    if right < MIN_RIGHT or recall < MIN_RECALL:
        raise SystemExit("the moves that are told miss their target")


if __name__ == "__main__":
    main()
