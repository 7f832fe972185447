import json
import os
import random
import resource
import shutil

import pytest

from benchmarks import cluster, kills
from blindplay.journal.run import Run
from blindplay.runner.halt import Halt
from tests.support.commands import blindplay, start_blindplay
from tests.support.model_server import NAME


@pytest.fixture(scope="module", params=["model", "explorer"])
def unbroken(request, tmp_path_factory):
    """A command, and the run that it gives when nothing goes wrong."""
    with kills.scripted_server() as server, pytest.MonkeyPatch.context() as patch:
        patch.delenv("ENVIRONMENTS_DIR", raising=False)
        command = kills.play_command(server if request.param == "model" else None)
        yield command, kills.play_unbroken(command, tmp_path_factory.mktemp("unbroken"))


@pytest.mark.req("RUN-5")
@pytest.mark.slow
def test_a_run_that_is_killed_again_and_again_plays_the_same(unbroken, tmp_path):
    command, whole = unbroken
    assert kills.play_with_kills(command, tmp_path, whole, random.Random(0), kills=3) >= 2
    assert kills.is_whole(tmp_path, whole)


@pytest.mark.req("RUN-5")
@pytest.mark.slow
def test_a_full_disk_stops_the_run_and_loses_no_action(unbroken, tmp_path):
    command, whole = unbroken
    room = (kills.journal_bytes(whole) // 5, resource.RLIM_INFINITY)
    with start_blindplay(
        *(*command, "--out", tmp_path),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, room),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},  # the limit would cut those files too
    ) as run:
        _, err = run.communicate(timeout=300)
    assert run.returncode == 1 and "blindplay resume" in err and "Traceback" not in err
    assert blindplay("resume", tmp_path).status == 0
    assert kills.is_whole(tmp_path, whole)


@pytest.mark.req("RUN-5")
@pytest.mark.parametrize("reason", ["interrupted", "aborted", "run_tokens"])
@pytest.mark.parametrize("actions", [4, 6], ids=["inside a call", "at a call's end"])
@pytest.mark.slow
def test_a_halt_loses_none_of_a_calls_plan(tmp_path, monkeypatch, reason, actions):
    whole, halted = tmp_path / "whole", tmp_path / "halted"

    def halt_after_some_actions(_):
        played = sum(len(game[0]) for game in kills.what_was_played(halted))
        return reason if played >= actions else None

    with kills.scripted_server() as server:
        command = "play", "maze", "--max-actions", 12, "--model", NAME, "--base-url", server.url
        assert blindplay(*command, "--out", whole).status == 0
        with monkeypatch.context() as patch:
            patch.setattr(Halt, "__call__", halt_after_some_actions)
            [game] = json.loads(blindplay(*command, "--out", halted, "--json").out)["games"]
        assert (game["stop_reason"], game["actions"]) == (reason, actions)
        assert blindplay("verify", halted).status == 0
        assert blindplay("resume", halted).status == 0
    assert kills.is_whole(halted, whole)
    [journal] = halted.glob("games/*/events.jsonl")
    assert f"over ({reason})" not in journal.read_text()  # the model would believe it


@pytest.mark.req("RUN-9")
@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_local_result(unbroken, tmp_path):
    pytest.importorskip("distributed")
    command, local = unbroken
    cluster.play_losing_a_worker(command, tmp_path, kills.journal_bytes(local) / 5)
    assert cluster.games_taken_over(tmp_path)
    assert cluster.scores(tmp_path) == cluster.scores(local)
    assert kills.is_whole(tmp_path, local)


@pytest.mark.req("RUN-5")
def test_a_torn_line_is_played_again_and_a_changed_game_is_named(tmp_path):
    whole, torn, changed = tmp_path / "whole", tmp_path / "torn", tmp_path / "changed"
    assert blindplay("play", "maze", "--max-actions", 40, "--out", whole).status == 0
    for copy in (torn, changed):
        run = Run.open(shutil.copytree(whole, copy))
        journal = run.log(run.info.games[0]).path
        journal.write_bytes(journal.read_bytes()[: journal.stat().st_size // 2])
    info = changed / "run.json"
    info.write_text(info.read_text().replace('"seed": 0', '"seed": 1'))

    assert blindplay("resume", torn).status == 0
    assert kills.is_whole(torn, whole)
    refused = blindplay("resume", changed)
    assert refused.status == 1 and "no longer plays as recorded" in refused.err


@pytest.mark.req("RUN-5")
def test_an_agent_that_cannot_retrace_its_steps_goes_on_from_where_they_end(tmp_path):
    flags = "--agent", "tests.support.agents:Capricious", "--max-actions", 12, "--out", tmp_path
    assert blindplay("play", "lights", *flags).status == 0
    [(before, _)] = kills.what_was_played(tmp_path)
    [journal] = tmp_path.glob("games/*/events.jsonl")
    journal.write_text("".join(journal.read_text().splitlines(keepends=True)[:7]))
    assert blindplay("resume", tmp_path).status == 0
    [(after, _)] = kills.what_was_played(tmp_path)
    assert after[:6] == before[:6] and after != before and len(after) == 12
