import json
import shutil

import pytest

from blindplay.journal.run import Run
from tests.support.commands import blindplay
from tests.support.corridor import write_corridor
from tests.support.runs import edited_journal

RIGHT = ("--agent", "tests.support.agents:Right")


def write_version(games_dir, folder, month, baseline, **metadata):
    """The corridor as `corr-v1`, in a colour of its own."""
    date = f"2026-{month:02}-01T00:00:00Z"
    draft = games_dir.with_name("draft")
    write_corridor(draft, date_downloaded=date, baseline_actions=[baseline] * 3, **metadata)
    source = draft / "corr/v1/corridor.py"
    source.write_text(source.read_text() + f"\nPLAYER = {month + 5}\n")
    shutil.move(source.parent, games_dir / "corr" / folder)


@pytest.fixture
def games_dir(tmp_path):
    (tmp_path / "games/corr").mkdir(parents=True)
    return tmp_path / "games"


@pytest.mark.req("GAME-11")
@pytest.mark.parametrize(("old", "new"), [("a", "b"), ("b", "a")])
def test_every_command_takes_the_latest_download_of_an_id(games_dir, tmp_path, old, new):
    write_version(games_dir, old, month=1, baseline=2)
    write_version(games_dir, new, month=2, baseline=1)
    run, named = tmp_path / "run", ("--games-dir", games_dir, "--json")
    rows = blindplay("games", *named).json
    assert [(row["folder"][-1], row["used"]) for row in rows] == [(new, True), (old, False)]
    assert len(set(blindplay("games", *named[:2]).out.splitlines()[1:3])) == 2
    assert blindplay("play", *RIGHT, *named, "--out", run).json["score"] == 25
    assert blindplay("verify", run, *named).json["score"] == 25
    recording = blindplay("export", run).out.strip()
    assert blindplay("score", recording, *named).json["score"] == 25


@pytest.mark.req("GAME-11")
@pytest.mark.slow
def test_a_run_keeps_the_version_that_it_played(games_dir, tmp_path):
    write_version(games_dir, "a", month=1, baseline=2)
    run = tmp_path / "run"
    blindplay("play", *RIGHT, "--games-dir", games_dir, "--passes", 2, "--out", run)
    first, second = sorted(run.rglob("events.jsonl"))
    first.write_text("".join(first.read_text().splitlines(keepends=True)[:3]))
    second.unlink()
    write_version(games_dir, "b", month=2, baseline=1)
    with (games_dir / "corr/a/corridor.py").open("a") as source:
        source.write("# mended\n")
    assert blindplay("resume", run, "--json").json["score"] == 100
    assert blindplay("verify", run, "--json").json["score"] == 100
    shutil.rmtree(games_dir / "corr/a")
    refused = blindplay("verify", run)
    assert refused.status == 2 and "of the folder corr/a" in refused.err
    write_version(games_dir, "moved", month=1, baseline=2)
    assert blindplay("verify", run, "--json").json["score"] == 100


@pytest.mark.parametrize(
    ("said", "label"), [({}, "metadata"), ({"baseline_source": "human"}, "human")]
)
def test_baselines_are_human_only_where_the_game_says_so(games_dir, tmp_path, said, label):
    write_version(games_dir, "63be02fb", month=1, baseline=2, **said)
    run, named = tmp_path / "run", ("--games-dir", games_dir, "--json")
    assert blindplay("games", *named).json[0]["baselines"] == label
    played = blindplay("play", *RIGHT, *named, "--out", run)
    assert json.loads(played.out)["games"][0]["baseline_source"] == label
    with edited_journal(Run.open(run)) as events:
        events[0]["baseline_source"] = "human"
    assert blindplay("verify", run, *named).json["games"][0]["baseline_source"] == label
