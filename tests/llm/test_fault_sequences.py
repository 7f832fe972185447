"""Whatever a server does, `resume` on a healthy one goes on with all that was paid for."""

import random
import re

import pytest

from blindplay.journal.game_events import Acted
from blindplay.journal.model_events import Compacted, Replied, Trimmed
from blindplay.journal.run import Run
from tests.support.commands import blindplay
from tests.support.model_server import DROP, ModelServer, Raw, call, delta, events, fault, say

ACTIONS = 12
MOVES = ("up", "down", "left", "right")
FAULTS = (
    *(fault(status) for status in (400, 401, 402, 404, 408, 409, 418, 422, 429, 500, 501, 503)),
    fault(400, "You have reached your specified API usage limits."),
    fault(403, "Your input was flagged by moderation."),
    fault(500, "error parsing tool call"),
    Raw({"error": {"code": 400, "message": "something else"}}),
    Raw(b"<html>Bad gateway</html>", 502),
    Raw(b'{"choices": [{"mess'),
    DROP,
    events(delta(content="```python\nact('space')\n```"), done=False),
    say(None),
    call("act('space')", finish_reason="content_filter"),
    call("act('space')", finish_reason="length"),
)
OVERFLOW = fault(400, "prompt is too long")


class Server:
    """Its nth sound reply plays the nth move, and is marked so."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.faults = (*FAULTS, *[OVERFLOW] * 2 * (seed % 3 == 0))
        self.healthy = self.overflowed = False
        self.paid = 0
        self.burst = []

    def __call__(self, seen):
        if not self.healthy and self.paid == ACTIONS - 2:  # leave the healthy server some work
            return fault(503)
        if not self.healthy and not self.burst and self.random.random() < 0.4:
            self.burst = [self.random.choice(self.faults)] * self.random.choice((1, 1, 2, 3, 30))
        if not self.healthy and self.burst:
            self.overflowed |= self.burst[0] is OVERFLOW
            return self.burst.pop()
        if seen.wants_summary:
            return say("A summary.")
        self.paid += 1
        return call(f"act({MOVES[self.paid % 4]!r})  # paid {self.paid}")


@pytest.mark.req("LLM-5", "AGT-5", "RUN-5")
@pytest.mark.parametrize(
    "seed", [*range(3), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(3, 60))]
)
def test_no_paid_turn_is_lost_and_no_action_is_played_twice(seed, tmp_path):
    script, out = Server(seed), tmp_path / "run"
    settings = f'sandbox = "none"\nretry_seconds = 0.02\nmax_actions = {ACTIONS}\n'
    (tmp_path / "s.toml").write_text(settings + "max_idle_turns = 1000")
    with ModelServer(script) as server:
        flags = "--model", "scripted", "--base-url", server.url, "--config", tmp_path / "s.toml"
        blindplay("play", "maze", *flags, "--out", out)
        script.burst = []
        blindplay("resume", out)
        script.healthy = True
        [game] = blindplay("resume", out, "--json").json["games"]
    run = Run.open(out)
    journal = list(run.log(run.info.games[0]).events())
    assert game["stop_reason"] == "max_actions"
    played = [event.action for event in journal if isinstance(event, Acted)]
    assert played == [MOVES[n % 4] for n in range(1, ACTIONS + 1)] and script.paid == ACTIONS
    if not script.overflowed:
        assert not any(isinstance(event, Trimmed | Compacted) for event in journal)
    losses = [i for i, event in enumerate(journal) if isinstance(event, Trimmed | Compacted)]
    since = [event for event in journal[max(losses, default=0) :] if isinstance(event, Replied)]
    owed = re.findall(r"paid \d+", str([reply.calls for reply in since]))[:-1]
    assert set(owed) <= set(re.findall(r"paid \d+", str(server.requests[-1].messages)))
