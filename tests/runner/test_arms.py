"""An experiment is one thing."""

import signal
import threading
from pathlib import Path

import pytest

import blindplay as bp
from blindplay.journal.run import open_experiment
from tests.support.commands import blindplay, start_blindplay, wait_until
from tests.support.model_server import NAME, ModelServer, in_order, say

pytestmark = pytest.mark.req("RUN-11")

ARMS = "[arms.a]\ntemperature = 0.1\n[arms.b]\ntemperature = 0.2\n"
LEFT = say("ACTION: left")


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


class Waits:
    def play(self, env):
        env.act("left")
        wait_until(lambda: env.stop_reason, 600)


def command(server, settings):
    model = f"agent = 'transductive'\nmodel = '{NAME}'\nbase_url = '{server.url}'\n"
    Path("my.toml").write_text(f"games = ['maze-mini']\npictures = false\n{model}{settings}")
    return "play", "--config", "my.toml", "--out", "runs", "--json"


def reasons(arms):
    return {name: {game["stop_reason"] for game in arm.games} for name, arm in arms.items()}


def test_all_arms_are_laid_out_first_and_take_turns_one_game_at_a_time():
    laid_out = []
    with ModelServer(lambda _: laid_out.append(len(open_experiment(Path("runs")))) or LEFT) as s:
        assert blindplay(*command(s, f"concurrency = 1\npasses = 3\nmax_actions = 1\n{ARMS}")).json
    assert [seen.body["temperature"] for seen in s.requests] == [0.1, 0.2] * 3
    assert laid_out == [2] * 6


def test_arms_play_at_the_same_time():
    both = threading.Barrier(2, timeout=60)
    with ModelServer(lambda _: (both.wait(), LEFT)[1]) as server:
        assert blindplay(*command(server, f"max_actions = 2\n{ARMS}")).json["complete"]
    assert len(server.requests) == 4 and not both.broken


def test_arms_on_one_server_share_its_request_limit():
    slot, crowded = threading.Lock(), []

    def script(_):
        if slot.acquire(blocking=False):
            server.closing.wait(0.03)
            slot.release()
        else:
            crowded.append(True)
        return LEFT

    with ModelServer(script) as server:
        blindplay(*command(server, f"max_requests = 1\npasses = 2\nmax_actions = 3\n{ARMS}"))
    assert len(server.requests) == 12 and not crowded


@pytest.mark.slow
def test_ctrl_c_stops_all_arms_and_one_resume_finishes_them():
    free = "".join(
        f"[arms.{name}]\nagent = 'tests.runner.test_arms:Waits'\nmodel = ''\nbase_url = ''\n"
        for name in "cd"
    )
    root = Path(__file__).parents[2]
    with ModelServer(in_order(LEFT), delay=1) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(root))
        with start_blindplay(*command(server, f"concurrency = 2\n{ARMS}{free}")) as run:
            journals = lambda: Path("runs").glob("*/games/*/events.jsonl")  # noqa: E731
            wait_until(lambda: sum('"step"' in each.read_text() for each in journals()) == 4)
            run.send_signal(signal.SIGINT)
            run.communicate(timeout=120)
        assert reasons(bp.load("runs")) == {name: {"interrupted"} for name in "abcd"}
        assert reasons(bp.resume("runs", max_actions=1)) == {n: {"max_actions"} for n in "abcd"}


@pytest.mark.slow
def test_arms_take_turns_on_a_cluster():
    distributed = pytest.importorskip("distributed")
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        ModelServer(in_order(LEFT)) as server,
        distributed.LocalCluster(n_workers=1, threads_per_worker=1, **loopback) as cluster,
    ):
        flags = command(server, f"passes = 4\nmax_actions = 1\n{ARMS}")
        assert blindplay(*flags, "--cluster", cluster.scheduler_address).json["complete"]
    assert [seen.body["temperature"] for seen in server.requests] == [0.1, 0.2] * 4
