"""Budgets and settings, across `play`, arms and `resume`."""

import json
import shlex
import shutil
from pathlib import Path

import pytest

from blindplay.games.toolkit import import_toolkit
from blindplay.journal.run import Run
from blindplay.runner.halt import Halt
from blindplay.viewer.library import Library
from tests.support.commands import blindplay, wait_until
from tests.support.corridor import write_corridor
from tests.support.model_server import NAME, ModelServer, call, in_order
from tests.support.runs import edited_info, edited_journal

PRICES = "prices = { input = 1000, output = 0 }\n"  # a dollar a reply
ARMS = "[arms.a]\n[arms.b]\nboard = 'digits'\n[arms.c]\npictures = false\n"


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def server():
    usage = {"prompt_tokens": 1000, "completion_tokens": 10}
    with ModelServer(in_order(call("act('left')", usage=usage)), delay=0.15) as server:
        yield server


@pytest.fixture
def play(server):
    def play(settings, *flags):
        model = f"model = '{NAME}'\nbase_url = '{server.url}'\n"
        Path("my.toml").write_text(f"games = ['maze']\n{model}{settings}")
        return blindplay("play", "--config", "my.toml", "--out", "my run", "--json", *flags)

    return play


def resume(*flags, run="my run"):
    return blindplay("resume", run, "--json", *flags)


def ends(ran):
    return [(game["stop_reason"], game["actions"]) for game in ran.json["games"]]


def advice(ran):
    """The last command that was printed, as a shell would split it."""
    return shlex.split(ran.err.rpartition(": blindplay ")[2].splitlines()[0])


@pytest.mark.req("CLI-12")
def test_a_priced_model_stops_at_20_dollars_and_the_printed_command_raises_that(play, server):
    ran = play("prices = { input = 11000, output = 0 }")
    [game] = ran.json["games"]
    assert ran.err.startswith("Spending stops at $20 ")
    assert (game["stop_reason"], ran.json["complete"]) == ("run_cost", False)
    assert 20 <= game["cost"] < 40
    paid = len(server.requests)
    assert ends(resume())[0][0] == "run_cost" and len(server.requests) == paid
    assert advice(ran) == ["resume", "my run", "--run-cost", "40"]
    assert blindplay(*advice(ran), "--json").json["games"][0]["cost"] >= 40
    assert "Spending stops at $40 " in resume().err


@pytest.mark.req("CLI-12")
def test_the_default_cap_refuses_no_unpriced_model(play):
    ran = play("max_actions = 3")
    assert ends(ran) == [("max_actions", 3)] and "$" not in ran.err


@pytest.mark.req("CLI-12")
@pytest.mark.slow
def test_a_cost_budget_goes_on_once_prices_are_given(play):
    assert play("run_cost = 2").status == 2
    Path("prices.toml").write_text(PRICES)
    assert ends(resume("--config", "prices.toml"))[0][0] == "run_cost"


@pytest.mark.req("CLI-12")
@pytest.mark.parametrize("budget", ["run_cost = 1", "run_tokens = 1000", "run_seconds = 0.01"])
@pytest.mark.slow
def test_arms_share_one_cap(play, server, budget):
    result = play(f"{PRICES}{budget}\n{ARMS}").json
    games = [arm["games"][0] for arm in result["arms"].values()]
    assert [game["stop_reason"] for game in games] == [budget.split()[0]] * 3
    assert all(game["tokens"] <= 2020 for game in games) and not result["complete"]


@pytest.mark.req("CLI-11", "CLI-12")
@pytest.mark.slow
def test_an_experiment_resumes_under_one_raised_cap(play, server):
    ran = play(f"{PRICES}run_cost = 1\nmax_actions = 3\n{ARMS}")
    paid = len(server.requests)
    assert ends(resume("--config", "my.toml", run="my run/b"))[0][0] == "run_cost"
    assert len(server.requests) == paid
    assert advice(ran) == ["resume", str(Path("my run").resolve()), "--run-cost", "2"]
    result = resume("--config", "my.toml", "--run-cost", 50).json
    assert result["complete"] and list(result["arms"]) == ["a", "b", "c"]


@pytest.mark.req("CLI-12")
def test_an_arms_own_cap_is_for_that_arm(play):
    arms = play(f"{PRICES}[arms.a]\nrun_cost = 1\n[arms.b]\nrun_cost = 1").json["arms"]
    assert all(arm["games"][0]["cost"] >= 1 for arm in arms.values())


@pytest.mark.req("CLI-11")
@pytest.mark.parametrize("source", ["flag", "variable", "file"])
@pytest.mark.slow
def test_a_budget_is_obeyed_on_resume_and_holds(play, monkeypatch, source):
    play(f"{PRICES}max_actions = 1")
    Path("more.toml").write_text("run_cost = 2")
    flags = {"flag": ["--run-cost", 2], "file": ["--config", "more.toml"]}.get(source, [])
    with monkeypatch.context() as patch:
        if source == "variable":
            patch.setenv("BLINDPLAY_RUN_COST", "2")
        [(reason, actions)] = ends(resume("--max-actions", 15, *flags))
    assert reason == "run_cost" and ends(resume()) == [(reason, actions)]


@pytest.mark.req("CLI-11")
@pytest.mark.parametrize(
    ("budget", "low", "high"),
    [("max_actions", 1, 3), ("max_tokens", 1500, 3500), ("max_cost", 1.5, 3.5)],
)
@pytest.mark.slow
def test_a_game_that_met_its_own_budget_is_extended(play, server, budget, low, high):
    [(reason, before)] = ends(play(f"{PRICES}{budget} = {low}"))
    assert ends(resume()) == [(budget, before)] and reason == budget
    [(reason, after)] = ends(resume(f"--{budget.replace('_', '-')}", high))
    assert reason == budget and after > before
    assert any("budget has been raised" in seen.text for seen in server.requests)
    assert blindplay("verify", "my run").status == 0


@pytest.mark.req("CLI-11", "CLI-4")
@pytest.mark.parametrize(
    ("budget", "flags"), [("max_seconds", ["--max-seconds", 2]), ("run_seconds", [])]
)
@pytest.mark.slow
def test_a_model_free_agent_that_ran_out_of_time_plays_on(budget, flags):
    games = write_corridor("games")
    import_toolkit()  # now, or its import would use the time up
    agent = "--agent", "tests.support.agents:Dawdler", "--concurrency", 1, "--passes", 2
    limit = f"--{budget.replace('_', '-')}", 1
    before = ends(
        blindplay("play", "--games-dir", games, *agent, *limit, "--out", "my run", "--json")
    )
    after = ends(resume(*flags))
    assert [reason for reason, _ in before + after] == [budget] * 4
    assert all(late > early for (_, early), (_, late) in zip(before, after, strict=True))


@pytest.mark.req("CLI-11")
def test_verify_holds_a_run_to_the_limits_that_it_had():
    blindplay("play", "maze", "--max-actions", 5, "--out", "my run")
    assert ends(resume("--max-actions", 9)) == ends(resume("--max-actions", 2))
    assert blindplay("verify", "my run").status == 0
    with edited_info(Run.open(Path("my run"))) as info:
        info["resumes"][1]["replaced"]["max_actions"] = 8
    assert "past the limit of 8" in blindplay("verify", "my run").out


@pytest.mark.req("CLI-11")
@pytest.mark.slow
def test_any_other_setting_is_obeyed_or_refused(play, server, monkeypatch):
    play("max_actions = 1")
    monkeypatch.setenv("BLINDPLAY_MODEL", NAME)
    monkeypatch.setenv("BLINDPLAY_TEMPERATURE", "0.25")
    assert ends(resume("--config", "my.toml", "--max-actions", 2)) == [("max_actions", 2)]
    assert server.requests[-1].body["temperature"] == 0.25
    for name, value in [("MODEL", "other"), ("SEED", "1"), ("GAMES", "push"), ("PICTURES", "0")]:
        with monkeypatch.context() as patch:
            patch.setenv(f"BLINDPLAY_{name}", value)
            ran = resume("--max-actions", 3)
        assert ran.status == 2 and f"BLINDPLAY_{name}" in ran.err
    Path("arms.toml").write_text(ARMS)
    assert "has the arms a, b, c" in resume("--config", "arms.toml").err
    assert ends(resume()) == [("max_actions", 2)]


@pytest.mark.req("CLI-11")
@pytest.mark.slow
def test_an_arms_own_keys_beat_the_environment_on_resume_too(monkeypatch):
    monkeypatch.setenv("BLINDPLAY_AGENT", "explorer")
    Path("my.toml").write_text("max_actions = 2\n[arms.a]\n[arms.b]\nagent = 'random'")
    blindplay("play", "maze", "--config", "my.toml", "--out", "my run")
    assert ends(resume("--max-actions", 3, run="my run/b")) == [("max_actions", 3)]


@pytest.mark.req("CLI-11")
@pytest.mark.slow
def test_mcp_obeys_or_refuses_settings_for_a_run_that_it_picks_up(monkeypatch):
    served = []
    monkeypatch.setattr(
        "blindplay.frontends.mcp_server.serve", lambda run: served.append(run.settings)
    )
    blindplay("open", "maze-mini", "--out", "run")
    blindplay("close", "run")
    wait_until(lambda: not Path("run/shell.sock").exists())
    assert blindplay("mcp", "--out", "run", "--seed", 1).status == 2
    blindplay("mcp", "--out", "run", "--max-actions", 7)
    blindplay("mcp", "--out", "run")
    assert [settings.max_actions for settings in served] == [7, 7]


@pytest.mark.req("CLI-11", "LOG-5")
def test_a_run_of_the_first_release_resumes_with_a_new_budget():
    shutil.copytree(Path(__file__).parents[1] / "journal/formats/1", "my run")
    with ModelServer(in_order(call("1"))) as server:
        ran = resume("--base-url", server.url, "--run-cost", 3)
    assert ends(ran) == [("win", 10)] and "$3 " in ran.err
    assert blindplay("verify", "my run").status == 0


@pytest.mark.req("CLI-11")
@pytest.mark.slow
def test_verify_gives_the_weakest_sandbox(play):
    play("max_actions = 1")
    first = blindplay("verify", "my run", "--json").json
    resume("--max-actions", 2, "--sandbox", "none")
    resume("--max-actions", 3, "--sandbox", "auto")
    last = blindplay("verify", "my run", "--json").json
    assert first["sandbox"] != "none" and "no_sandbox" not in first["caveats"]
    assert last["sandbox"] == "none" and "no_sandbox" in last["caveats"]
    assert [each.sandbox for each in Run.open(Path("my run")).info.resumes] == [
        "none",
        first["sandbox"],
    ]


@pytest.mark.req("SCORE-7")
def test_an_interrupted_run_counts_unplayed_games_as_0_and_gets_no_verdict(monkeypatch):
    command = "play", "maze-mini", "--passes", 8, "--max-actions", 60, "--concurrency", 1, "--json"
    whole = blindplay(*command, "--out", "whole").json
    with monkeypatch.context() as patch:
        second = Path("my run/games/002-maze-mini/events.jsonl")
        patch.setattr(Halt, "__call__", lambda _: "interrupted" if second.exists() else None)
        cut = json.loads(blindplay(*command, "--out", "my run").out)
    assert (whole["complete"], cut["complete"]) == (True, False)
    assert 0 < cut["score"] == pytest.approx(whole["games"][0]["score"] / 8)
    assert blindplay("score", "my run", "--json").json == cut
    assert "Incomplete: 7 of 8" in blindplay("score", "my run").out
    overview = Library(Path("my run")).get("overview")
    assert (overview["score"], overview["complete"]) == (cut["score"], False)
    compared = blindplay("compare", "whole", "my run", "--json").json
    assert compared["runs"][1]["score"]["value"] == pytest.approx(cut["score"])
    assert compared["differences"][0]["verdict"] is None

    assert resume().json == whole
    with edited_journal(Run.open(Path("whole"))) as events:
        events[-1]["reason"] = "model_unavailable"
    said = blindplay("compare", "whole", "my run").out
    assert "no verdict while games of whole have" in said and "noise" not in said
