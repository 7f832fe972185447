"""The space that a run takes, as a share of its official recordings, on the public games.

    python -m benchmarks.journal_size [--actions 300] [--model-actions 40]

A run's size is every file of a game's folder, pictures included. The recordings are in the
toolkit's own spelling and hold no reasoning. The model is a script that thinks for `--thought`
characters a turn, and plays three actions a turn, as the recorded model runs did (2.75).
"""

import argparse
import random
import sys
import tempfile
import uuid
from pathlib import Path

from benchmarks.recorded import games_dir
from blindplay.journal.official import recording_lines
from blindplay.runner.play import start
from blindplay.settings.run import Settings
from tests.support.model_server import NAME, ModelServer, call, say

TARGET = 0.1
WANDER = """import random
random.seed({seed})
for _ in range({actions}):
    name = random.choice([name for name in obs.actions if name != "reset"] or ["reset"])
    act(click(random.randrange(64), random.randrange(64)) if name == "click" else name)
"""


def sizes(run):
    """For each play, its bytes here and as an official recording."""
    result = {}
    for entry in run.info.games:
        log = run.log(entry)
        ours = sum(path.stat().st_size for path in log.folder.rglob("*") if path.is_file())
        lines = recording_lines(log.events(), entry, str(uuid.uuid4()))
        result[entry.game_id] = ours, sum(map(len, lines))
    return result


def scripted_model(thought, actions_a_turn):
    def answer(seen):
        words = "".join(random.choices("abcdefgh ", k=thought))
        if seen.wants_summary or seen.is_second_opinion:
            return say(words)
        return call(WANDER.format(seed=seen.number, actions=actions_a_turn), reasoning=words)

    return answer


def report(label, run):
    measured = sizes(run)
    ours, official = map(sum, zip(*measured.values(), strict=True))
    worst, game = max((one / other, game) for game, (one, other) in measured.items())
    events = sum(run.log(entry).path.stat().st_size for entry in run.info.games)
    print(
        f"{label}: {ours / 1e6:.1f} MB against {official / 1e6:.0f} MB, {ours / official:.1%} "
        f"(target {TARGET:.0%}); without pictures {events / official:.1%}; "
        f"the largest share is {worst:.1%}, on {game}",
        flush=True,
    )
    return ours / official


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--actions", type=int, default=300)
    parser.add_argument("--model-actions", type=int, default=40)
    parser.add_argument("--actions-a-turn", type=int, default=3)
    parser.add_argument("--thought", type=int, default=2000)
    options = parser.parse_args()
    common = {"games_dir": games_dir(), "concurrency": 1}
    script = scripted_model(options.thought, options.actions_a_turn)
    with tempfile.TemporaryDirectory() as folder, ModelServer(script, keep=False) as server:
        model = {"model": NAME, "base_url": server.url, "pictures": True}
        arms = {
            "explorer": Settings(max_actions=options.actions, **common),
            "scripted model": Settings(max_actions=options.model_actions, **model, **common),
        }
        shares = [report(name, start(arm, Path(folder, name))) for name, arm in arms.items()]
    return max(shares) > TARGET


if __name__ == "__main__":
    sys.exit(main())
