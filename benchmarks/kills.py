"""Runs that are killed and resumed, against unbroken ones: `python -m benchmarks.kills`.

Each run is sent SIGKILL several times, when its journals reach seeded random sizes, and resumed
after each. Two runs in three have a scripted model, with compactions; the third is the explorer's.
"""

import argparse
import random
import re
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

from blindplay.journal.game_events import Acted
from blindplay.journal.model_events import Replied
from blindplay.journal.run import Run
from tests.support.commands import blindplay, blindplay_process, start_blindplay, wait_until
from tests.support.model_server import NAME, ModelServer
from tests.support.wanderer import wanderer

GAMES = ("maze", "lights")
KILLS_A_RUN = 5


def scripted_server():
    return ModelServer(wanderer, window=12_000, delay=0.01, keep=False)


def play_command(server=None):
    if server is None:
        return ["play", *GAMES, "--max-actions", 600]
    return ["play", *GAMES, "--max-actions", 120, "--model", NAME, "--base-url", server.url]


def what_was_played(folder):
    """Each game's actions and paid calls. A game's number depends on who asked first."""
    run, games = Run.open(folder), []
    for entry in run.info.games:
        events = list(run.log(entry).events())
        calls = [call.code for e in events if isinstance(e, Replied) for call in e.calls]
        actions = [event.action for event in events if isinstance(event, Acted)]
        games.append((actions, [re.sub(r"game \d+", "", code) for code in calls]))
    return games


def journal_bytes(folder):
    return sum(path.stat().st_size for path in folder.glob("games/*/events.jsonl"))


def play_unbroken(command, folder):
    ran = blindplay_process(*command, "--out", folder)
    assert ran.status == 0, ran.err
    return folder


def play_with_kills(command, folder, unbroken, dice, kills):
    """Returns how many of the kills met a process that was still playing."""
    landed, arguments = 0, [*command, "--out", folder]
    for share in sorted(dice.uniform(0, 0.9) for _ in range(kills)):
        size = max(share * journal_bytes(unbroken), journal_bytes(folder))
        with start_blindplay(*arguments) as run:
            wait_until(lambda: journal_bytes(folder) > size or run.poll() is not None)  # noqa: B023
            time.sleep(dice.uniform(0, 0.02))
            landed += run.poll() is None
            run.kill()
        arguments = ["resume", folder]
    ran = blindplay_process(*arguments)
    assert ran.status == 0, ran.err
    return landed


def is_whole(folder, unbroken):
    same = what_was_played(folder) == what_was_played(unbroken)
    return same and blindplay("verify", folder).status == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    wanted = parser.parse_args().kills
    root = Path(tempfile.mkdtemp(prefix="kills-"))  # kept, so that a failure can be read
    kills = whole = 0
    with scripted_server() as server:
        commands = [play_command(server), play_command()]
        unbroken = [play_unbroken(each, root / f"unbroken-{i}") for i, each in enumerate(commands)]
        for runs in count(1):
            kind, folder = runs % 3 == 0, root / f"killed-{runs}"
            now = min(KILLS_A_RUN, wanted - kills)
            kills += play_with_kills(
                commands[kind], folder, unbroken[kind], random.Random(runs), now
            )
            whole += is_whole(folder, unbroken[kind])
            if kills == wanted:
                break
    print(f"{kills} kills: {whole} of {runs} runs verify and equal the unbroken one (in {root})")
    return whole < runs


if __name__ == "__main__":
    sys.exit(main())
