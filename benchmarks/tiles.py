"""Whether printed maps use a game's own tiles, and how long choosing them takes.

python -m benchmarks.tiles              on the practice games, which know their tiles
python -m benchmarks.tiles --read GAME  that game's boards, to read
"""

import argparse
import time
from collections import Counter
from statistics import median

from blindplay.core.palette import LETTERS
from blindplay.core.steps import advance, first_observation
from blindplay.games import practice
from blindplay.games.practice.course import build_course
from blindplay.perception.board_printer import BoardPrinter
from blindplay.perception.timer import TimerBar

SEEDS = range(20, 25)


def boards(game, seed):
    """Each level's first board as printed, its tiling, and the CPU seconds that both took."""
    engine, printer, timer = game.open(seed), BoardPrinter(LETTERS), TimerBar()
    obs = first_observation(engine.opening)
    began = time.process_time()
    words = printer.opening(obs.level, obs.grid)
    for plan in game.solution(seed):
        yield words, printer.tiling, time.process_time() - began
        for action in plan:
            step, obs = advance(obs, action, engine.send(action))
            timer.observe(step)
            began = time.process_time()
            printer.observe(step, timer.mask)
        words = printer.news(obs.grid, timer.mask)


def verdict(tiling, screen):
    centre, below = screen.centre_of((0, 0)), screen.centre_of((1, 0))
    if tiling is None:
        return "no map"
    if tiling.pitch[0] != below[0] - centre[0]:
        return "another pitch"
    return "right" if tiling.to_cell(*tiling.to_tile(*centre)) == centre else "another offset"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--read", metavar="GAME", type=practice.find)
    if game := parser.parse_args().read:
        print(*(words for words, _, _ in boards(game, SEEDS[0])), sep="\n\n")
        return
    seconds = []
    for game in practice.games():
        verdicts = Counter()
        for seed in SEEDS:
            levels = build_course(game.family, seed, game.mini).levels
            for level, (_, tiling, took) in zip(levels, boards(game, seed), strict=True):
                verdicts[verdict(tiling, level.screen)] += 1
                seconds.append(took)
        print(game.game_id, dict(verdicts))
    print(f"a new board takes {1000 * median(seconds):.0f} ms (median of {len(seconds)})")


if __name__ == "__main__":
    main()
