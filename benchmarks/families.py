"""Whether the generated games are winnable, deterministic, quick, and too hard for `random`."""

import argparse
import hashlib
import time
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from blindplay.agents.random import RandomAgent
from blindplay.games import practice
from blindplay.games.practice.course import build_course
from tests.support.players import play_out
from tests.support.sessions import open_env


def fingerprint(game: practice.PracticeGame, seed: int) -> str | None:
    """A digest of every frame of the solver's play, or None if that play does not win."""
    engine = game.open(seed)
    response = engine.opening
    digest = hashlib.sha256(response.frames.tobytes())
    for level, plan in enumerate(game.solution(seed)):
        for action in plan:
            if (response.state, response.levels_completed) != ("playing", level):
                return None
            response = engine.send(action)
            digest.update(response.frames.tobytes())
    return digest.hexdigest()[:12] if response.state == "won" else None


def random_score(game: practice.PracticeGame, seed: int) -> float:
    with TemporaryDirectory() as folder:
        env = open_env(Path(folder), game.game_id, seed)
        play_out(RandomAgent(), env)
    score = env.session.spent.score
    assert score is not None
    return score


def check(game: practice.PracticeGame, seeds: range, random_seeds: range) -> bool:
    """Print one family's line, and return whether it meets the targets."""
    won = repeated = actions = 0
    opening = playing = 0.0
    for seed in seeds:
        began = time.process_time()
        game.open(seed)
        opened = time.process_time()
        first = fingerprint(game, seed)
        opening, playing = opening + opened - began, playing + time.process_time() - opened
        actions += sum(map(len, game.solution(seed)))
        build_course.cache_clear()
        won += first is not None
        repeated += first == fingerprint(game, seed)
    scores = [random_score(game, seed) for seed in random_seeds]
    print(
        f"| {game.game_id} | {won}/{len(seeds)} | {repeated}/{len(seeds)} "
        f"| {mean(scores):.2f} | {max(scores):.2f} "
        f"| {1000 * opening / len(seeds):.0f} | {1000 * playing / actions:.2f} |",
        flush=True,
    )
    return won == repeated == len(seeds) and mean(scores) < 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=200, help="test seeds to solve")
    parser.add_argument("--random-seeds", type=int, default=30, help="test seeds for `random`")
    options = parser.parse_args()
    seeds, random_seeds = (practice.TEST_SEEDS[:n] for n in (options.seeds, options.random_seeds))
    practice.games()[0].open(0)  # so that no timing includes importing arcengine
    print("| family | won | repeated | random, mean | random, best | open, ms | action, ms |")
    print("| --- " * 7 + "|")
    missed = [game.game_id for game in practice.games() if not check(game, seeds, random_seeds)]
    if missed:
        raise SystemExit(f"targets missed by {', '.join(missed)}")


if __name__ == "__main__":
    main()
