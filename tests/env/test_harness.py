"""The user's own prompts, helpers and observers, and what can be turned off."""

import shutil

import pytest

from blindplay import Env
from blindplay.journal.run import Run
from blindplay.prompts import DEFAULTS
from tests.support.commands import blindplay
from tests.support.model_server import ModelServer, call, say, text_of

HELPER = '''
import os
from dataclasses import dataclass

@dataclass
class Plan:
    """Some moves."""
    moves: list

def twice(action, _times=2):
    """Play an action twice.

    This part is only for `help`.
    """
    return act([action] * _times)

def peek(path):
    return os.path.exists(path)

def _private():
    pass
'''
OBSERVERS = """
class Counter:
    turns = 0
    def report(self, turn):
        self.turns += bool(turn.code)
        return f"{turn.report}\\nCall {self.turns}, of {len(turn.steps)} steps."

class Terse:
    def report(self, turn):
        return "Moved." if turn.steps else None

class Broken:
    def report(self, turn):
        return turn.nothing
"""


def play(tmp_path, settings, script=lambda _: call("act('up')"), command="play", actions=2):
    (tmp_path / "s.toml").write_text(settings)
    with ModelServer(script) as server:
        flags = "--base-url", server.url, "--max-actions", actions
        new = "maze", "--model", "m", "--config", tmp_path / "s.toml", "--out"
        ran = blindplay(command, *(new if command == "play" else ()), tmp_path / "run", *flags)
    return ran, server.requests


@pytest.mark.req("ENV-2")
def test_an_edited_prompt_is_sent_stored_and_kept_for_a_resume(tmp_path):
    folder = tmp_path / "mine"
    assert blindplay("prompts", folder).status == 0
    assert {path.name for path in folder.iterdir()} == set(DEFAULTS)
    (folder / "brief.txt").unlink()
    (folder / "Brief.TXT").write_bytes(b"\xef\xbb\xbfWin.\r\nColours: {{ colours }}\r\n")
    (folder / "README.md").write_text("{{ my notes")
    assert "Kept your" in blindplay("prompts", folder).out
    _, requests = play(tmp_path, 'prompts_dir = "mine"')
    brief = requests[0].messages[0]["content"]
    assert brief.startswith("Win.\nColours: 0=W white")
    harness = Run.open(tmp_path / "run").info.harness
    assert list(harness.prompts) == ["brief.txt"] and harness.brief == brief
    shutil.rmtree(folder)
    _, requests = play(tmp_path, "", command="resume", actions=3)
    assert requests[0].messages[0]["content"] == brief


@pytest.mark.req("ENV-6")
@pytest.mark.parametrize(
    ("name", "content", "setting", "cause"),
    [
        ("brief.txt", "One.\n{% if %}", 'prompts_dir = "."', "brief.txt, line 2"),
        ("advice.txt", "{{ advise }}", 'prompts_dir = "."', "its variables are: advice"),
        ("tool.txt", "{{ settings.api_key }}", 'prompts_dir = "."', "tool.txt cannot be filled"),
        (
            "tool.txt",
            "{{ ''.__class__.__mro__ }}",
            'prompts_dir = "."',
            "tool.txt cannot be filled",
        ),
        ("breif.txt", "Win.", 'prompts_dir = "."', "did you mean brief.txt"),
        ("brief.md", "Win.", 'prompts_dir = "."', "did you mean brief.txt"),
        ("brief.txt", "Café".encode("cp1252"), 'prompts_dir = "."', "not UTF-8"),
        ("a.py", "", 'prompts_dir = "nowhere"', "not a folder"),
        ("a.py", "def f(:", 'helpers = ["a.py"]', "a.py is not valid Python"),
        ("a.py", "\nimport requests_", 'helpers = "a.py"', "a.py failed at line 2: ModuleNotFound"),
        ("a.py", "act('up')", 'helpers = ["a.py"]', "may only define"),
        ("a.py", "", 'helpers = ["b.py"]', "b.py"),
        ("a.py", OBSERVERS, 'observers = ["a.py:Broken"]', "a.py:Broken failed"),
        ("a.py", OBSERVERS, 'observers = ["a.py:Missing"]', "cannot load the observer"),
    ],
)
def test_a_broken_part_is_named_before_any_token_is_spent(name, content, setting, cause, tmp_path):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    ran, requests = play(tmp_path, setting)
    assert ran.status == 2 and cause in ran.err, ran.err
    assert not requests and not (tmp_path / "run").exists()


@pytest.mark.req("ENV-2")
def test_helpers_are_listed_run_in_the_sandbox_and_outlive_their_file(tmp_path):
    (helper := tmp_path / "mine.py").write_text(HELPER)
    with Env("maze", out=tmp_path / "run", helpers=[helper]) as env:
        listed = "Plan: Some moves.\ntwice(action, _times=2): Play an action twice.\npeek(path)\n"
        assert listed in env.tool_description and "_private" not in env.tool_description
        assert env.step(f"plan = Plan([twice]); peek({str(helper)!r})").text == "False"
        assert "only for `help`" in env.step("help(twice)").text
    helper.unlink()
    with Env("maze", out=tmp_path / "run") as env:
        assert env.step("isinstance(plan, Plan)").text == "True"
        env.step("plan.moves[0](obs.actions[0])")
        assert len(env.history) == 2


@pytest.mark.req("ENV-2")
@pytest.mark.slow
def test_observers_add_to_or_replace_the_report_also_after_a_resume(tmp_path):
    (tmp_path / "mine.py").write_text(OBSERVERS)
    _, requests = play(tmp_path, 'observers = ["mine.py:Terse", "mine.py:Counter"]')
    assert "Level 1" in requests[0].news and requests[1].news == "Moved.\nCall 1, of 1 steps."
    _, requests = play(tmp_path, "", command="resume", actions=4)
    assert "Call 3, of 1 steps." in requests[-1].news


def stuck(seen):
    if seen.is_second_opinion:
        return say(f"Advice from {seen.body['model']}.")
    return call("act('reset' if obs.state == 'dead' else ['up'] * 500)")


@pytest.mark.req("ENV-2")
@pytest.mark.parametrize(
    ("setting", "alerted", "adviser"),
    [
        ("alerts = false", False, None),
        ("second_opinion = false", True, None),
        ('second_opinion_model = "wise"', True, "wise"),
    ],
)
@pytest.mark.slow
def test_alerts_and_the_second_opinion_follow_their_settings(setting, alerted, adviser, tmp_path):
    _, requests = play(tmp_path, setting, stuck, actions=400)
    run = Run.open(tmp_path / "run")
    assert any(event.type == "alert" for event in run.log(run.info.games[0]).events()) == alerted
    asked = [seen.body["model"] for seen in requests if seen.is_second_opinion]
    assert asked == [adviser] * bool(adviser)
    assert ("Advice from wise." in requests[-1].text) == bool(adviser)


@pytest.mark.req("LLM-2")
def test_the_players_key_does_not_go_to_the_advisers_server(tmp_path):
    with ModelServer(stuck) as other:
        settings = f'api_key = "sk-only-mine"\nsecond_opinion_base_url = "{other.url}"'
        _, requests = play(tmp_path, settings, stuck, actions=400)
    [seen] = other.requests
    assert "sk-only-mine" in str(requests[0].headers) and "sk-only-mine" not in str(seen.headers)
    assert "not the player" in text_of(seen.messages[1])
