"""Whether any action is applied twice when the API's replies are lost.

    python -m benchmarks.dropped_replies [--games 16] [--actions 150] [--share 0.05]

The explorer plays practice games on the toolkit's own server on loopback, behind a proxy that
drops a share of all replies. What reached each game's engine is then held against the journal.
In the last row of each mode the proxy also drops requests, and holds replies past the timeout.
A client that simply asks again is measured the same way, to show that the count can fail.
"""

import argparse
import os
import random
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import cycle, islice
from pathlib import Path
from unittest.mock import patch

from blindplay.games import practice
from blindplay.journal.run import Run
from blindplay.online import connection, engine
from tests.support.api_server import DROP_REPLY, DROP_REQUEST, KEY, ApiServer, FlakyProxy, Mishap
from tests.support.commands import blindplay
from tests.support.practice import write_game

TIMEOUT = 3.0  # seconds
MIXED = (DROP_REPLY, DROP_REPLY, DROP_REQUEST, Mishap(reply_delay=TIMEOUT + 0.5))


@dataclass
class Outcome:
    dropped: int
    applied: int = 0
    twice: int = 0  # actions that the server applied beyond the steps in the journal
    untrue: int = 0  # games whose journal does not fit what the server applied
    ends: Counter = field(default_factory=Counter)


def fits(steps, applied):
    """Whether the server applied just these steps, in order, given that unknown ones may be out."""
    places = {0}
    for action, fate in steps:
        taken = {n + 1 for n in places if applied[n : n + 1] == [action]}
        places = {"refused": places, "unknown": places | taken}.get(fate, taken)
    return len(applied) in places


def recorded_steps(log):
    fate = None
    for event in log.events():
        if event.type in ("send", "unanswered"):
            fate = getattr(event, "fate", None)
        elif event.type == "step":
            yield event.action, fate


def measure(folder, mode, games, actions, share=0.05, seed=0, mishaps=(DROP_REPLY,)):
    for number, game in enumerate(islice(cycle(practice.games()), games)):
        write_game(folder / "games", game.game_id, number, f"g{number:03}-v1")
    rng = random.Random(seed)

    def rule(_):
        return rng.choice(mishaps) if rng.random() < share else None

    variables = {"ARC_API_KEY": KEY, "BLINDPLAY_API_REQUESTS_PER_MINUTE": "60000"}
    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, variables))
        server = stack.enter_context(ApiServer(folder / "games"))
        proxy = stack.enter_context(FlakyProxy(server, rule))
        flags = ("--api-url", proxy.url, "--max-actions", actions, "--out", folder / "run")
        blindplay("play", mode, *flags)
    outcome = Outcome(sum(bool(request.mishap) for request in proxy.requests))
    run = Run.open(folder / "run")
    for entry in run.info.games:
        steps, applied = list(recorded_steps(run.log(entry))), server.applied[entry.game_id]
        outcome.applied += len(applied)
        outcome.twice += (Counter(applied) - Counter(action for action, _ in steps)).total()
        outcome.untrue += not fits(steps, applied)
        outcome.ends[list(run.log(entry).events())[-1].reason] += 1
    return outcome


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--games", type=int, default=16)
    parser.add_argument("--actions", type=int, default=150)
    parser.add_argument("--share", type=float, default=0.05)
    options = parser.parse_args()

    def row(label, mode, **more):
        with tempfile.TemporaryDirectory() as folder:
            got = measure(Path(folder), mode, options.games, options.actions, options.share, **more)
        print(
            f"{label}: {got.applied:,} actions applied, {got.dropped} mishaps, {got.twice} applied "
            f"twice, {got.untrue} journals untrue; ends: {dict(got.ends)}",
            flush=True,
        )
        return got.twice + got.untrue

    faults = 0
    for mode in ("online", "competition"):
        faults += row(f"{mode}, dropped replies", f"--{mode}")
        with patch.object(connection, "REPLY_SECONDS", TIMEOUT):
            faults += row(f"{mode}, mixed", f"--{mode}", mishaps=MIXED, seed=1)
    with patch.object(engine.OnlineEngine, "_settle", lambda *_: None):
        row("asking again, dropped replies", "--online")
    return faults > 0


if __name__ == "__main__":
    sys.exit(main())
