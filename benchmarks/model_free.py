"""Levels, RHAE and speed of the agents that need no model.

python -m benchmarks.model_free public     the public games, in ENVIRONMENTS_DIR
python -m benchmarks.model_free bar        the practice games, with the timer bar and without
"""

import argparse
import importlib
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from benchmarks.recorded import games_dir
from blindplay.agents.explorer import Explorer
from blindplay.agents.frame_change import FrameChangeAgent
from blindplay.agents.random import RandomAgent
from blindplay.games.catalogue import GameSource, find_games
from blindplay.games.disguise import disguised
from tests.support.players import play_out
from tests.support.sessions import open_env

AGENTS = {"random": RandomAgent, "frame-change": FrameChangeAgent, "explorer": Explorer}


@dataclass(frozen=True)
class Arm:
    agent: str
    label: str
    games: Sequence[GameSource]
    disguise: bool = False


@dataclass(frozen=True)
class Play:
    seed: int
    levels: int
    score: float
    actions: int
    idle: int  # actions that changed nothing, or only the timer bar
    seconds: float  # of CPU time, with the game's and the journal's


def play(arm: Arm, game: GameSource, seed: int, max_actions: int) -> Play:
    engine = disguised(game.open(seed), seed) if arm.disguise else game.open(seed)
    with tempfile.TemporaryDirectory() as folder:
        env = open_env(Path(folder), game.game_id, seed, engine, max_actions=max_actions)
        began = time.process_time()
        play_out(AGENTS[arm.agent](), env)
        seconds = time.process_time() - began
    summary, idle = env.session.spent, sum(step.effect != "board" for step in env.history)
    return Play(seed, summary.levels_completed, summary.score or 0, summary.actions, idle, seconds)


def arms(table: str, names: Sequence[str]) -> list[Arm]:
    if table == "public":
        games = find_games(names, games_dir())
        plain = [Arm(agent, agent, games) for agent in AGENTS]
        return [*plain, Arm("explorer", "explorer, disguised", games, disguise=True)]
    timed = find_games(names, None)
    untimed = find_games([f"{game.game_id}-nobar" for game in timed], None)
    return [
        Arm(agent, f"{agent}, bar {bar}", games)
        for agent in AGENTS
        for bar, games in (("off", untimed), ("on", timed))
    ]


def print_table(plays: dict[str, list[Play]], seeds: Sequence[int]) -> None:
    def speed(plays: list[Play]) -> float:
        return sum(p.actions for p in plays) / sum(p.seconds for p in plays)

    print("| agent | levels | RHAE | idle actions | actions a second | against the first row |")
    print("| --- | --- | --- | --- | --- | --- |")
    first = speed(next(iter(plays.values())))
    for label, own in plays.items():
        levels = [sum(p.levels for p in own if p.seed == seed) for seed in seeds]
        scores = [fmean(p.score for p in own if p.seed == seed) for seed in seeds]
        print(
            f"| {label} | {fmean(levels):.1f} ({', '.join(map(str, levels))}) "
            f"| {fmean(scores):.2f} ({', '.join(f'{score:.2f}' for score in scores)}) "
            f"| {sum(p.idle for p in own) / sum(p.actions for p in own):.0%} "
            f"| {speed(own):,.0f} | {speed(own) / first:.0%} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("table", choices=["public", "bar"], nargs="?", default="public")
    parser.add_argument("--agents", nargs="+", choices=AGENTS, default=AGENTS)
    parser.add_argument("--games", nargs="+", default=[], help="default: all")
    parser.add_argument("--seeds", type=int, nargs="+", default=[11, 12, 13])
    parser.add_argument("--max-actions", type=int, default=2000)
    args = parser.parse_args()
    importlib.import_module("scipy.ndimage")  # or the explorer's first game would pay for it
    chosen = [arm for arm in arms(args.table, args.games) if arm.agent in args.agents]
    plays: defaultdict[str, list[Play]] = defaultdict(list)
    for seed in args.seeds:
        # Agents take turns on each game, so that a busy machine slows them alike.
        for games in zip(*(arm.games for arm in chosen), strict=True):
            for arm, game in zip(chosen, games, strict=True):
                result = play(arm, game, seed, args.max_actions)
                plays[arm.label].append(result)
                print(arm.label, game.game_id, result, sep="\t", file=sys.stderr)
    print_table(plays, args.seeds)


if __name__ == "__main__":
    main()
