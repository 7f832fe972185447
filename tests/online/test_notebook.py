"""The built notebook, run by Jupyter. Its gateway is always ours, on loopback."""

import os
import shlex
import signal
import socket
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from blindplay.journal.run import Run
from blindplay.journal.summary import summarise_run
from tests.support.api_server import ApiServer, FlakyProxy, Mishap, nth
from tests.support.commands import blindplay
from tests.support.practice import write_game

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def submission(tmp_path_factory):
    """It downloads the wheels."""
    folder = tmp_path_factory.mktemp("built")
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    (folder / "quick.toml").write_text("retry_seconds = 1\nmax_actions = 30")
    serve = shlex.join([sys.executable, "-m", "tests.support.dying_model", str(port)])
    ran = blindplay(
        *("kaggle", "--user", "me", "--config", folder / "quick.toml", "--out", folder / "sub"),
        *("--model", "scripted", "--base-url", f"http://127.0.0.1:{port}/v1"),
        *("--server", f"cd {shlex.quote(str(ROOT))} && {serve}"),
        *("--python", f"{sys.version_info.major}.{sys.version_info.minor}"),
    )
    assert ran.status == 0, ran.err
    return folder / "sub"


class Kaggle:
    def __init__(self, folder, submission, server, proxy):
        self.folder, self.server, self.proxy = folder, server, proxy
        self._notebook = nbformat.read(submission / "notebook/submission.ipynb", 4)
        for name in ("input/datasets/me", "working", "tmp"):
            (folder / name).mkdir(parents=True)
        (folder / "input/datasets/me/blindplay-wheels").symlink_to(submission / "dataset")

    def execute(self, **variables):
        """Returns what the notebook printed."""
        variables |= {
            "SUBMISSION_GATEWAY": self.proxy.url,
            "SUBMISSION_ROOT": str(self.folder),
            "TMPDIR": str(self.folder / "tmp"),
        }
        client = NotebookClient(self._notebook, timeout=900, startup_timeout=300)
        client.execute(env=os.environ | variables, cwd=str(self.folder / "working"))
        return "".join(output.get("text", "") for output in self._notebook.cells[-1].outputs)

    @property
    def run(self):
        [path] = self.folder.glob("tmp/blindplay-*/run")
        return Run.open(path)

    def player_pid(self):
        [job] = self.folder.glob("tmp/blindplay-*/job.json")
        for path in Path("/proc").glob("[0-9]*/cmdline"):
            try:
                if bytes(job) in path.read_bytes():
                    return int(path.parent.name)
            except OSError:  # it has just ended
                continue
        raise AssertionError("no player is running")


@pytest.fixture
def kaggle(tmp_path, submission, monkeypatch):
    monkeypatch.delenv("KAGGLE_IS_COMPETITION_RERUN", raising=False)
    for seed, name in enumerate(("maze-mini", "ice-mini", "push-mini")):
        write_game(tmp_path / "games", name, seed)
    with ApiServer(tmp_path / "games", competition=True) as server, FlakyProxy(server) as proxy:
        yield Kaggle(tmp_path / "kaggle", submission, server, proxy)


@pytest.mark.req("KAG-1", "KAG-3")
def test_a_rerun_outlives_a_late_gateway_a_dying_model_and_a_killed_player(kaggle):
    def kill_the_player(request):
        if request in kaggle.proxy.sent("ACTION")[19:20]:
            os.kill(kaggle.player_pid(), signal.SIGKILL)

    kaggle.proxy.rules += [nth("games", [1, 2], Mishap(arrives=False, answer=503)), kill_the_player]
    said = kaggle.execute(KAGGLE_IS_COMPETITION_RERUN="1", REPLIES="5")
    [card] = kaggle.server.closed
    games = summarise_run(kaggle.run)
    assert said.count("Sandbox: ") == 2, said
    assert (kaggle.run.info.settings["agent"], len(games)) == ("inductive", 3)
    assert sum(game.tokens for game in games) > 0
    assert {game.stop_reason for game in games} <= {"win", "max_actions", "lost_reply"}, said
    assert "the explorer took over" in said
    assert all(len(kaggle.server.applied[game.game_id]) <= game.actions for game in games)
    assert card.total_levels_completed > 0
    assert {r.headers["x-api-key"] for r in kaggle.proxy.requests} == {"test-key-123"}
    assert list((kaggle.folder / "working").iterdir()) == []


@pytest.mark.req("KAG-3")
def test_a_rerun_whose_server_never_starts(kaggle):
    said = kaggle.execute(KAGGLE_IS_COMPETITION_RERUN="1", REPLIES="0")
    assert "out of GPU memory" in said
    assert kaggle.run.info.settings["agent"] == "explorer"
    assert kaggle.server.closed[0].total_levels_completed > 0


def test_outside_a_rerun_it_writes_the_placeholder_and_rehearses(kaggle):
    import pandas

    said = kaggle.execute(REPLIES="1000")
    [placeholder] = (kaggle.folder / "working").iterdir()
    assert placeholder.name == "submission.parquet"
    assert list(pandas.read_parquet(placeholder)) == ["row_id", "game_id", "end_of_game", "score"]
    assert ("The inductive agent played" in said, "took over" in said) == (True, False), said
    assert kaggle.proxy.requests == []
