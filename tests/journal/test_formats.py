"""A stored run of each released format. Never regenerate one: add a folder for a new format."""

import json
import shutil
from pathlib import Path

import pytest

from blindplay.games import practice
from blindplay.journal.run import FORMAT, Run
from blindplay.llm.transcript import transcript
from blindplay.settings.run import stored_settings
from tests.support.commands import blindplay
from tests.support.model_server import ModelServer, call, in_order

FORMATS = Path(__file__).with_name("formats")
# Each format's actions on each level, score and tokens.
EXPECTED = {1: ([3, 2, 5], 58.7407, 16_021), 2: ([2, 2, 3], 100, 36_060)}


@pytest.fixture(params=range(1, FORMAT + 1))
def stored(request, tmp_path):
    return shutil.copytree(FORMATS / str(request.param), tmp_path / "run")


@pytest.mark.req("LOG-5")
def test_every_stored_field_is_still_read(stored):
    run = Run.open(stored)
    log = run.log(run.info.games[0])
    events = list(log.events())
    for line, event in zip(log.path.read_text().splitlines(), events, strict=True):
        assert json.loads(line).items() <= event.model_dump(mode="json", exclude_unset=True).items()
    assert len({event.type for event in events}) >= 14
    assert "The lone cell is the exit." in transcript(events)[1].text
    settings = stored_settings(run.info.settings).model_dump(mode="json")
    assert run.info.settings.items() <= settings.items()


@pytest.mark.req("LOG-5")
def test_every_command_still_takes_it(stored, tmp_path):
    [game] = blindplay("score", stored, "--json").json["games"]
    actions, score, tokens = EXPECTED[Run.open(stored).info.format]
    assert (game["level_actions"], game["stop_reason"]) == (actions, "win")
    assert (game["score"], game["tokens"]) == (pytest.approx(score, abs=1e-4), tokens)
    commands = [["verify"], ["inspect"], ["view", "--html", tmp_path / "run.html"]]
    commands += [
        ["export", "--format", kind, "--out", tmp_path / kind]
        for kind in ("recording", "gif", "dataset")
    ]
    for name, *flags in commands:
        ran = blindplay(name, stored, *flags)
        assert ran.status == 0, ran.err


@pytest.fixture
def arms(tmp_path):
    """An experiment of format 1. Its second arm was killed in mid-call, and its third never made.

    That player defined `go`, `root` and `far`; then another `root` in a call that failed before
    it, and another `far` whose default is a variable.
    """
    return shutil.copytree(FORMATS / "1-arms", tmp_path / "arms")


@pytest.mark.req("LOG-5", "RUN-10")
@pytest.mark.parametrize("command", ["resume", "fork"])
def test_a_killed_run_of_format_1_gets_its_working_functions_back(arms, tmp_path, command):
    run = out = arms / "killed"
    assert "it was cut short" in blindplay("verify", run).out
    rest = list(map(str, practice.find("maze-mini").solution(0)[2]))
    probe = "print(root(49), [name in globals() for name in ('steps', 'far')])"
    script = in_order(call(probe), call(f"go({rest})"))
    flags = []
    if command == "fork":
        flags = ["--level", 2, "--out", out := tmp_path / "fork"]
        script = in_order(call(probe), call("go(['right', 'right'])"), call(f"go({rest})"))
    with ModelServer(script) as server:
        ran = blindplay(command, run, "--base-url", server.url, "--json", *flags)
    assert ran.json["score"] == 100 and server.requests[1].news.startswith("7.0 [False, False]")
    told = server.requests[-1].text
    assert told.count("was restarted") == 1 and "defined them: math, time, go, root." in told
    assert Run.open(out).info.format == 2 and blindplay("verify", out).status == 0
    assert Run.open(run).info.format == (1 if command == "fork" else 2)


@pytest.mark.req("LOG-5", "RUN-11")
def test_one_resume_finishes_the_arms_of_format_1(arms, tmp_path):
    with ModelServer(in_order(call("act('left')"))) as server:
        flags = "--base-url", server.url, "--max-actions", 6, "--json"
        assert list(blindplay("resume", arms, *flags).json["arms"]) == ["random", "killed"]
        again = blindplay("resume", arms, *flags).json
    assert again["complete"] and again["arms"]["killed"]["games"][0]["actions"] == 6


@pytest.mark.req("LOG-5", "RUN-11")
def test_with_their_file_it_also_plays_the_arm_that_was_never_begun(arms, tmp_path):
    (config := tmp_path / "arms.toml").write_text(
        "model = 'scripted'\npictures = false\n"
        "[arms.random]\nagent = 'random'\n[arms.killed]\n[arms.digits]\nboard = 'digits'"
    )
    with ModelServer(in_order(call("act('left')"))) as server:
        flags = "--base-url", server.url, "--max-actions", 5, "--config", config, "--json"
        result = blindplay("resume", arms, *flags).json
    assert result["complete"] and set(result["arms"]) == {"random", "killed", "digits"}
    assert [game["game_id"] for game in result["arms"]["digits"]["games"]] == ["maze-mini"]
