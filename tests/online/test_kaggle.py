import ast
import json
import time
import zipfile

import nbformat
import pytest

from blindplay.core.errors import RunError, UserError
from blindplay.journal.run import Run
from blindplay.kaggle import player, wheels
from blindplay.online import connection
from blindplay.sandbox import backends
from blindplay.settings.run import Settings
from tests.support.api_server import Mishap, nth
from tests.support.commands import blindplay
from tests.support.corridor import WIN
from tests.support.model_server import ModelServer, call, fault, in_order
from tests.support.online import events
from tests.support.practice import write_game

MODEL = ("--model", "small", "--base-url", "http://127.0.0.1:1/v1")


@pytest.fixture
def build(tmp_path, monkeypatch):
    """Without the downloads, which test_notebook.py makes."""
    monkeypatch.setattr(wheels, "download", lambda *_: None)
    return lambda *flags: blindplay("kaggle", "--user", "me", "--out", tmp_path / "sub", *flags)


def plan_of(folder):
    notebook = nbformat.read(folder / "notebook/submission.ipynb", 4)
    nbformat.validate(notebook)
    code = ast.parse("\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code"))
    [plan] = [node.value for node in code.body if isinstance(node, ast.AnnAssign)]
    return ast.literal_eval(plan)


@pytest.mark.req("KAG-1")
def test_the_metadata_ties_notebook_wheels_and_model_together(build, tmp_path):
    attached = ("--attach", "you/vllm", "--attach", "lab/small/transformers/fp8/1")
    assert build(*MODEL, "--server", "serve", *attached).status == 0
    kernel = json.loads((tmp_path / "sub/notebook/kernel-metadata.json").read_text())
    dataset = json.loads((tmp_path / "sub/dataset/dataset-metadata.json").read_text())
    assert kernel["dataset_sources"] == [dataset["id"], "you/vllm"]
    assert kernel["model_sources"] == ["lab/small/transformers/fp8/1"]
    assert (kernel["id"], kernel["enable_gpu"], kernel["enable_internet"]) == (
        "me/blindplay",
        True,
        False,
    )
    plan = plan_of(tmp_path / "sub")
    assert plan["seconds"] == 9 * 3600 - 600
    with zipfile.ZipFile(tmp_path / "sub/dataset" / plan["wheel"]) as wheel:
        assert "blindplay/prompts/brief.txt" in wheel.namelist()


@pytest.mark.req("KAG-1")
def test_a_failed_download_leaves_nothing(build, tmp_path, monkeypatch):
    def fail(*_):
        raise RunError("no network")

    monkeypatch.setattr(wheels, "download", fail)
    assert (build().status, list(tmp_path.iterdir())) == (1, [])


@pytest.mark.req("KAG-1")
def test_the_wheels_are_the_versions_in_use_with_the_sandbox_and_the_fast_search():
    wanted = list(wheels.requirements())
    assert "arc-agi==0.9.9" in wanted
    assert all(any(name in line for line in wanted) for name in ("landlock", "numba"))
    assert not any(word in line for line in wanted for word in (";", "distributed", "torch"))


@pytest.mark.req("KAG-1")
def test_settings_and_commands_stay_text(build, tmp_path, monkeypatch):
    monkeypatch.setenv("ENVIRONMENTS_DIR", "/home/me/games")
    config = tmp_path / "night.toml"
    config.write_bytes("\ufeffTags = 'a, b'\r\n[extra_body]\r\ntop_k = 20\r\n".encode())
    command = "cd \"$HOME\" && serve '''\n# %% \\ {} é\n!%%x " + "long words " * 30
    assert build(*MODEL, "--server", command, "--config", config).status == 0
    plan = plan_of(tmp_path / "sub")
    settings = Settings.model_validate(plan["settings"])
    assert plan["server"] == command
    assert (settings.name, settings.tags, settings.extra_body) == (
        "small",
        ("a", "b"),
        {"top_k": 20},
    )
    assert settings.games_dir is None


@pytest.mark.req("CLI-6")
@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--model", "openai:large"], "no internet"),
        (["--model", "small", "--base-url", "http://me:secret@127.0.0.1:1"], "no secret"),
        (["--model", "small"], "--base-url"),
        (["--server", "serve"], "needs a model"),
        (["--agent", "tests.support.agents:Right"], "--include"),
        (["--name", "My Notebook"], "name"),
        (["--hours", "nan"], "hours"),
        (["--python", "3.11"], "python"),
    ],
)
def test_what_cannot_work_on_kaggle_is_refused_here(build, tmp_path, flags, said):
    ran = build(*flags)
    assert (ran.status, said in ran.err, list(tmp_path.iterdir())) == (2, True, [])


def job(api, model=None, **fields):
    served = {"model": "scripted", "base_url": model.url, "retry_seconds": 0} if model else {}
    settings = {"api_requests_per_minute": 600_000, "max_actions": 6, "pictures": False}
    defaults = {
        "settings": settings | served | fields.pop("settings", {}),
        "without_sandbox": "explorer",
        "model_is_down": False,
        "gateway": api.proxy.url,
        "deadline": time.time() + 600,
        "run": api.run,
    }
    return player.Job(**defaults | fields)


@pytest.mark.req("KAG-3")
def test_the_player_closes_the_scorecard_before_the_deadline(api):
    api = api(forced=True)
    settings = {"agent": "tests.support.agents:Dawdler", "max_actions": 2000}
    assert player.attempt(job(api, settings=settings, deadline=time.time() + 1))
    assert (events(api.run, "end")[0].reason, len(api.server.closed)) == ("run_seconds", 1)


@pytest.mark.req("KAG-3")
def test_the_scorecard_is_closed_when_every_attempt_has_failed(api, monkeypatch):
    monkeypatch.setattr(connection, "RETRY_SECONDS", 0.05)
    api = api(nth("ACTION", range(1, 999), Mishap(False, answer=429, retry_after=0)), forced=True)
    assert not player.attempt(job(api))
    assert not api.server.closed
    assert player.attempt(job(api, only_close=True))
    assert len(api.server.closed) == 1


@pytest.mark.req("KAG-3")
@pytest.mark.parametrize("death", [fault(503), fault(404, "model not found")])
def test_the_explorer_takes_over_mid_game_and_frees_the_seat(tmp_path, death):
    games = [write_game(tmp_path / "games", "maze-mini", n, f"m{n}-v1") for n in range(2)]
    config = tmp_path / "one-seat.toml"
    config.write_text("retry_seconds = 0\ncached_games = 1\npictures = false")
    with ModelServer(in_order(call(text="ACTION: up"), death)) as model:
        flags = ("--agent", "transductive", "--model", "scripted", "--base-url", model.url)
        flags += ("--games-dir", tmp_path / "games", "--config", config, "--max-actions", 8)
        result = blindplay("play", *games, *flags, "--fallback", "--out", tmp_path / "r", "--json")
    notes = sorted(game["note"].partition(":")[0] for game in result.json["games"])
    assert notes == [f"the explorer took over after {count} actions" for count in (0, 1)]
    assert all(game["actions"] > 1 for game in result.json["games"])


@pytest.mark.req("KAG-3")
def test_the_explorer_plays_if_the_server_never_started(api):
    api = api(forced=True)
    with ModelServer(in_order(fault(503))) as model:
        assert player.attempt(job(api, model, model_is_down=True))
    assert (Run.open(api.run).info.settings["agent"], model.requests) == ("explorer", [])


@pytest.mark.req("BOX-1")
@pytest.mark.parametrize(
    ("choice", "agent", "label"),
    [
        ("explorer", "explorer", None),
        ("transductive", "transductive", None),
        ("unsandboxed", "inductive", "none"),
    ],
)
def test_a_machine_without_a_sandbox(api, monkeypatch, choice, agent, label):
    def choose(setting):
        if setting != "none":
            raise UserError("Cannot sandbox the player's code")
        return setting

    monkeypatch.setattr(backends, "choose", choose)
    api = api(forced=True)
    with ModelServer(in_order(call("act('right', 'right')", text="ACTION: right"))) as model:
        assert player.attempt(job(api, model, without_sandbox=choice))
    info = Run.open(api.run).info
    assert (info.settings["agent"], info.sandbox) == (agent, label)
    assert (api.server.applied["corr-v1"] == WIN) == (agent != "explorer")
