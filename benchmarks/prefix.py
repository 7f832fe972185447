"""How much of each prompt repeats the one before it, over a long scripted game.

    python -m benchmarks.prefix [--turns 300] [--window 65536]

The real agent, sandbox and client play a practice game against a scripted server on loopback,
which measures what arrives. Sizes are in the characters of the tools and messages as JSON, with
each picture counted as `PICTURE` characters.
"""

import argparse
import json
import os
import random
import re
import sys
import tempfile
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

from blindplay.agents.inductive import InductiveAgent
from blindplay.llm.client import connect
from tests.support.model_server import ModelServer, call, fault, say
from tests.support.players import play_out
from tests.support.sessions import open_env

TARGET = 0.95
PICTURE = 1200  # the server counts a picture as 300 tokens, of four characters each
THOUGHT = "The blue block may be the player, and the ring its goal; one more move will tell. "


@dataclass
class Meter:
    """A model that thinks at random length and wanders, and a server that keeps count."""

    window: int
    rng: random.Random = field(default_factory=lambda: random.Random(0))
    last: str = ""
    sent: int = 0
    repeated: int = 0
    compactions: int = 0
    overflows: int = 0

    def __call__(self, seen):
        prompt = json.dumps([seen.body["tools"], *seen.messages])
        prompt = re.sub(r"data:image[^\"]*", _stand_in, prompt)
        self.sent += len(prompt)
        self.repeated += len(os.path.commonprefix([self.last, prompt]))  # noqa: RUF071
        self.last = prompt
        if seen.tokens + seen.body["max_tokens"] > self.window:
            self.overflows += 1
            return fault(400, f"This model's maximum context length is {self.window} tokens.")
        self.compactions += seen.wants_summary
        if seen.wants_summary or seen.is_second_opinion:
            return say(THOUGHT * 30)
        arrow = self.rng.choice(["up", "down", "left", "right"])
        code = f"act('reset' if obs.state == 'dead' else {arrow!r})"
        return call(code, reasoning=THOUGHT * self.rng.randint(2, 38))

    @property
    def share(self):
        return self.repeated / self.sent


def _stand_in(picture):
    return sha256(picture[0].encode()).hexdigest().ljust(PICTURE)


def measure(folder, turns=300, window=65_536):
    meter = Meter(window)
    with ModelServer(meter, window, keep=False) as server:
        env = open_env(folder, model=connect(server.settings()), max_actions=turns)
        play_out(InductiveAgent(), env)
    assert len(env.history) == turns
    return meter


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--turns", type=int, default=300)
    parser.add_argument("--window", type=int, default=65_536)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        meter = measure(Path(folder), options.turns, options.window)
    print(
        f"{options.turns} turns, window {options.window:,}: {meter.share:.1%} of the prompt "
        f"repeats (target {TARGET:.0%}); {meter.compactions} compactions, "
        f"{meter.overflows} overflows"
    )
    return meter.share < TARGET


if __name__ == "__main__":
    sys.exit(main())
