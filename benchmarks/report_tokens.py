"""The tokens in the reports of winning play, by SmolLM3's tokenizer.

    uv run --with 'tokenizers<1' python -m benchmarks.report_tokens [PUBLIC_GAME ...]

A practice game is played by its solver: three actions, and then a level a call, or six actions a
call where the view scrolls. A public game (with ENVIRONMENTS_DIR set) is its best recorded run,
of which only the opening and the reports that win a level are counted.
"""

import sys
from itertools import groupby, islice

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from benchmarks.recorded import recorded_runs
from blindplay.core.palette import LETTERS
from blindplay.core.steps import advance, first_observation
from blindplay.env.report import Reporter
from blindplay.games import practice
from blindplay.perception.text import text
from blindplay.perception.timer import TimerBar

SEEDS = range(10, 13)
PROBE, SCROLLING_BATCH = 3, 6


def reports(engine, calls):
    """Each report, with the board if it is a level's first."""
    obs, timer = first_observation(engine.opening), TimerBar()
    reporter = Reporter(timer, LETTERS, False)
    yield reporter.opening(obs), obs.grid
    for actions in calls:
        steps, level = [], obs.level
        for action in actions:
            step, obs = advance(obs, action, engine.send(action))
            steps.append(step.with_effect(timer.observe(step)))
            reporter.observe(steps[-1])
        yield reporter.turn(steps, obs, []), obs.grid if obs.level != level else None


def solver_calls(game, seed):
    plans = game.solution(seed)
    plans[:1] = plans[0][:PROBE], plans[0][PROBE:]
    size = SCROLLING_BATCH if game.game_id == "shaft" else max(map(len, plans))
    return [plan[at : at + size] for plan in plans for at in range(0, len(plan), size)]


def recorded_calls(run):
    actions = iter(run.actions)
    return [list(islice(actions, len(list(turn)))) for _, turn in groupby(run.turns)]


def main():
    tokenizer = Tokenizer.from_file(hf_hub_download("HuggingFaceTB/SmolLM3-3B", "tokenizer.json"))

    def line(name, played):
        tokens = sum(len(tokenizer.encode(report).ids) for report, _ in played)
        cells = sum(len(tokenizer.encode(text(grid)).ids) for _, grid in played if grid is not None)
        print(f"{name}: {tokens} tokens; its levels' first boards, cell by cell, take {cells}")

    for game in practice.games():
        plays = (reports(game.open(seed), solver_calls(game, seed)) for seed in SEEDS)
        line(game.game_id, [report for play in plays for report in play])
    for name in sys.argv[1:]:
        runs = (run for run in recorded_runs() if run.game_id.startswith(name))
        best = max(runs, key=lambda run: (run.levels_completed, -len(run.actions)))
        played = reports(best.open(), recorded_calls(best))
        line(name, [(report, grid) for report, grid in played if grid is not None])


if __name__ == "__main__":
    main()
