"""What the harness adds to an action: `python -m benchmarks.acting`.

The recorded runs are played, run by run, on the bare toolkit and through `act` in the sandbox,
with the journal, the timer bar, alerts and reports: in batches as long as `act` plays, and then
with one call for each recorded turn, of under three actions on average.
Then one long game shows whether a step grows dearer as the history grows.
"""

import argparse
import logging
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

from benchmarks.recorded import RecordedRun, games_dir, recorded_runs
from blindplay.core.actions import NAMES, Action
from blindplay.core.steps import Response
from blindplay.env.env import Env
from blindplay.env.session import Session
from blindplay.games import practice
from blindplay.games.engine import Engine, action_data
from blindplay.games.toolkit import import_toolkit
from tests.support.sessions import open_env

WAYS = {
    "in long batches": {"by_turn": False, "pictures": True},
    "a call a turn, pictures off": {"by_turn": True, "pictures": False},
    "a call a turn, with its picture": {"by_turn": True, "pictures": True},
}
WANDER = """
import random
def wander(n):
    for _ in range(n):
        act(random.choice([a for a in obs.actions if a != "reset"] or ["reset"]))
random.seed(0)
"""


class Treadmill:
    """A practice game that starts over in place of any level's end, so the board stays alike."""

    baselines = None

    def __init__(self) -> None:
        self._game = practice.find("maze")
        self._engine = self._game.open(0)
        self.opening = self._engine.opening

    def send(self, action: Action) -> Response:
        response = self._engine.send(action)
        if response.levels_completed:
            self._engine = self._game.open(0)
            return self.opening
        return response


@contextmanager
def workspace_on(engine: Engine, pictures: bool = True) -> Iterator[tuple[Env, Session]]:
    settings = {"sandbox": "auto", "pictures": pictures, "max_actions": 10**6}
    with (
        tempfile.TemporaryDirectory() as folder,
        open_env(Path(folder), engine=engine, **settings) as env,
    ):
        env.reset()
        env.step("pass")  # like the toolkit's `make`, starting up is not counted
        yield env, env.session


def through_the_workspace(run: RecordedRun, by_turn: bool, pictures: bool) -> float:
    turns = groupby(zip(run.turns, run.actions, strict=True), key=lambda pair: by_turn and pair[0])
    batches = [[str(action) for _, action in pairs] for _, pairs in turns]
    with workspace_on(run.open(), pictures) as (env, session):
        began = time.perf_counter()
        for batch in batches:
            end = len(session.history) + len(batch)
            while (left := end - len(session.history)) > 0:  # a batch stops at a level's end
                env.step(f"act({batch[-left:]})")
        seconds = time.perf_counter() - began
    assert session.spent.level_actions == run.level_actions
    return seconds


def on_the_toolkit(arcade, run: RecordedRun) -> float:
    from arcengine import GameAction

    game = arcade.make(run.game_id)
    moves = [(GameAction.from_id(NAMES.index(a.name)), action_data(a)) for a in run.actions]
    began = time.perf_counter()
    for move, data in moves:
        game.step(move, data)
    return time.perf_counter() - began


def growth() -> float:
    """Two games take turns, one 1,000 actions in and one 10,000, so that they share any noise."""
    with workspace_on(Treadmill()) as (short, _), workspace_on(Treadmill()) as (long, _):
        for env, actions in ((short, 1_000), (long, 10_000)):
            env.step(WANDER)
            for _ in range(actions // 10):
                env.step("wander(10)")
        seconds = {short: 0.0, long: 0.0}
        for _ in range(150):
            for env in seconds:
                began = time.perf_counter()
                env.step("wander(3)")
                seconds[env] += time.perf_counter() - began
    return seconds[long] / seconds[short]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, help="take every n-th recorded run")
    runs = recorded_runs()[:: parser.parse_args().every]
    toolkit = import_toolkit()
    arcade = toolkit.Arcade(
        operation_mode=toolkit.OperationMode.OFFLINE,
        environments_dir=str(games_dir()),
        logger=logging.getLogger("toolkit"),
    )
    bare, seconds = 0.0, dict.fromkeys(WAYS, 0.0)
    through_the_workspace(runs[0], by_turn=True, pictures=True)  # libraries load on first use
    for run in runs:
        bare += on_the_toolkit(arcade, run)
        for name, way in WAYS.items():
            seconds[name] += through_the_workspace(run, **way)
    print(f"{sum(len(run.actions) for run in runs):,} actions; the bare toolkit took {bare:.1f} s")
    for name in WAYS:
        print(f"{name}: {seconds[name] / bare:.2f} times that")
    print(f"a step at 10,000 actions costs {growth():.2f} times one at 1,000")


if __name__ == "__main__":
    main()
