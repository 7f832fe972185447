"""Memory over one very long game: `python -m benchmarks.memory`.

A scripted model plays one action a turn, through compactions. The harness and its sandbox each
keep the history, so its frames are counted twice.
"""

import argparse
import tempfile
from pathlib import Path

import psutil

from benchmarks.competition import memory
from blindplay.journal.log import steps
from blindplay.journal.run import Run
from tests.support.commands import start_blindplay
from tests.support.model_server import NAME, ModelServer
from tests.support.wanderer import place, wanderer


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=10_000)
    turns = parser.parse_args().turns
    marks, sizes = range(turns // 10, turns + 1, turns // 10), {}

    def script(seen):
        if not seen.is_second_opinion and (turn := place(seen)[1]) in marks:
            sizes[turn] = memory(psutil.Process(run.pid))
        return wanderer(seen, actions=1)

    with tempfile.TemporaryDirectory() as out, ModelServer(script, 16_384, keep=False) as server:
        flags = ["--model", NAME, "--base-url", server.url, "--max-actions", turns + 1]
        with start_blindplay("play", "push", *flags, "--out", out) as run:
            _, err = run.communicate()
        assert run.returncode == 0, err
        stored = Run.open(Path(out))
        frames = [
            step.frames.nbytes for step, _ in steps(stored.log(stored.info.games[0]).events())
        ]
    beside = {turn: size - 2 * sum(frames[:turn]) for turn, size in sizes.items()}
    for turn, size in sizes.items():
        print(f"turn {turn:6}: {size / 1e6:4.0f} MB, {beside[turn] / 1e6:4.0f} without the frames")
    print(f"without the frames, the last is {beside[turns] / beside[marks[0]]:.2f} times the first")


if __name__ == "__main__":
    main()
