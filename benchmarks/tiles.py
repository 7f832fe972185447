"""How often `tiles` guesses a board's pitch: `python -m benchmarks.tiles`.

The practice games know their own pitch, and the guess was not tuned on them. For the public games
(with ENVIRONMENTS_DIR set) it lists the guess on each first board, and after eight moves.
"""

import os
from collections import Counter
from itertools import cycle, islice

from benchmarks.recorded import games_dir
from blindplay.core.actions import ARROWS, Action
from blindplay.core.steps import advance, first_observation
from blindplay.games import practice
from blindplay.games.catalogue import find_games
from blindplay.games.practice.course import build_course
from blindplay.perception.lattice import guess_lattice

SEEDS = range(5)


def guesses(game, seed):
    engine = game.open(seed)
    obs, steps = first_observation(engine.opening), []
    board = obs.grid
    for action in map(Action, islice(cycle(ARROWS), 8)):
        if action in obs.actions:
            step, obs = advance(obs, action, engine.send(action))
            steps.append(step)
    return [guess_lattice(board, steps=seen).pitch[0] for seen in ([], steps)]


def true_pitch(game, seed):
    screen = build_course(game.family, seed, game.mini).levels[0].screen
    return screen.centre_of((1, 0))[0] - screen.centre_of((0, 0))[0]


if __name__ == "__main__":
    verdicts = Counter(), Counter()
    for game in practice.games():
        for seed in SEEDS:
            truth = true_pitch(game, seed)
            for counts, guess in zip(verdicts, guesses(game, seed), strict=True):
                counts["right" if guess == truth else "no guess" if guess == 1 else "wrong"] += 1
    print("practice, from the board:", dict(verdicts[0]))
    print("practice, with moves too:", dict(verdicts[1]))
    if os.environ.get("ENVIRONMENTS_DIR"):
        for game in find_games([], games_dir()):
            print(game.game_id, *guesses(game, 0))
