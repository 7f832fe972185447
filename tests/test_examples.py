"""The examples, run as a user runs them, against a scripted server."""

import ast
import json
import subprocess
import sys
from pathlib import Path

import pytest

import blindplay
from blindplay.games import practice
from tests.support import commands
from tests.support.model_server import ModelServer, call, say, tool_call

pytestmark = pytest.mark.req("ENV-5")

EXAMPLES = Path(__file__).parents[1] / "examples"


def run(example, script, folder, *flags):
    with ModelServer(script) as server:
        command = [sys.executable, EXAMPLES / example, "--model", "m", "--base-url", server.url]
        done = subprocess.run([*command, *flags], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout, server.requests


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.name)
def test_an_example_is_short_and_on_public_names(path):
    source = path.read_text(encoding="utf-8")
    used = {
        node.attr
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) == "blindplay"
    }
    assert used and used <= {*blindplay.__all__} and len(source.splitlines()) < 60


@pytest.mark.slow
def test_the_ablation_sends_the_changed_brief_and_compares_the_arms(tmp_path):
    plans = blindplay.solution("maze-mini", 0)

    def script(seen):
        predicts = "say what you expect it to change" in seen.messages[0]["content"]
        return call(f"act({list(map(str, plans[seen.turn])) if predicts else ['up'] * 99})")

    flags = "--games", "maze-mini", "--passes", "1", "--max-actions", str(sum(map(len, plans)))
    out, _ = run("prompt_ablation.py", script, tmp_path, *flags)
    assert "default: score 0.0" in out and "predict: score 100.0" in out
    assert "brief.txt" in out.partition("predict: score")[2]


@pytest.mark.slow
def test_the_own_agent_wins_with_a_fresh_context_on_each_level(tmp_path):
    plans = blindplay.solution("maze-mini", 0)
    replies = ["Hm.", *(f"```python\nact({list(map(str, plan))})\n```" for plan in plans)]
    flags = "--games", "maze-mini", "--out", "run"
    replies = iter(replies)

    def script(seen):
        return say(next(replies) if "64x64" in seen.text else "A reply to a probe.")

    out, requests = run("own_agent.py", script, tmp_path, *flags)
    requests = [seen for seen in requests if "64x64" in seen.text]
    assert "win" in out and "Score 100.0" in out
    assert [seen.turn for seen in requests] == [0, 1] + [0] * (len(plans) - 1)
    assert commands.blindplay("verify", tmp_path / "run", "--json").json["score"] == 100


@pytest.mark.verifiers
def test_verifiers_evaluates_games_that_are_won_given_up_and_botched(tmp_path):
    pytest.importorskip("verifiers", reason="the verifiers package is not installed")
    won, _, botched, *_ = blindplay.TEST_SEEDS
    seeds, plans = {}, practice.find("maze-mini").solution(won)
    for seed in (won, botched):
        with blindplay.Env("maze-mini", seed=seed, pictures=False) as env:
            seeds[env.reset().text] = seed

    def script(seen):
        seed = seeds.get(seen.messages[1]["content"])
        if seed == won:
            return call(f"act({list(map(str, plans[seen.turn]))})")
        if not seen.turn:
            return call("act(obs.actions[0])")
        return say(None, tool_calls=[tool_call("{")]) if seed == botched else say("I give up.")

    out, requests = run("verifiers_env.py", script, tmp_path)
    assert json.loads(out.rpartition("Rewards:")[2]) == [len(plans) + 1.2, 0, 0.2, *[0] * 5]
    assert requests[0].messages[0]["content"] == env.brief
    assert requests[0].body["tools"] == env.tools
    assert len(requests) == len(plans) + 30 + 6 * 2
