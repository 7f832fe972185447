import json
from pathlib import Path

import pytest
from PIL import Image

from benchmarks.journal_size import sizes
from benchmarks.recorded import recorded_runs
from blindplay.games import practice
from blindplay.games.disguise import Disguise
from tests.analysis.test_score import on_the_toolkit
from tests.support.commands import blindplay
from tests.support.corridor import write_corridor
from tests.support.runs import edited_journal, scripted_run

ACTIONS = ["click(1, 2)", "up", "reset", "right", "reset", "left", *["right"] * 6]


@pytest.fixture
def games_dir(tmp_path):
    return write_corridor(write_corridor(tmp_path / "games", "corridor"), "hall-v1")


@pytest.fixture
def run(tmp_path, games_dir):
    scripts = {"corridor": ACTIONS, "hall-v1": ["left"]}
    return scripted_run(tmp_path / "run", scripts, ["corridor", "hall"], games_dir=games_dir)


def export(run, *flags):
    ran = blindplay("export", run.path, *flags)
    assert ran.status == 0, ran.err
    return [Path(line) for line in ran.out.splitlines()]


def spelling(path):
    """The file's very text, without what differs between any two plays."""
    lines = []
    for line in path.read_text().splitlines():
        stored = json.loads(line)
        lines.append(line.replace(stored["timestamp"], "").replace(stored["data"]["guid"], ""))
    return lines


def without_animation(line):
    data = json.loads(line)["data"]
    assert len(data["frame"]) > 1
    return data | {"frame": data["frame"][-1]}


def scores(*arguments):
    games = blindplay("score", *arguments, "--json").json["games"]
    keys = ("game_id", "seed", "score", "level_actions", "baseline_source")
    return sorted([game[key] for key in keys] for game in games)


@pytest.mark.req("OUT-1")
@pytest.mark.parametrize("disguise", [None, 2])
def test_a_recording_is_what_the_toolkit_writes(tmp_path, games_dir, disguise):
    shown = ACTIONS if disguise is None else list(map(Disguise.from_seed(disguise).action, ACTIONS))
    run = scripted_run(tmp_path / "r", shown, ["corridor"], games_dir=games_dir, disguise=disguise)
    on_the_toolkit(games_dir, {"corridor": ACTIONS}, tmp_path / "theirs")
    [theirs], [ours] = (tmp_path / "theirs").rglob("*.jsonl"), export(run)
    assert spelling(ours) == spelling(theirs)
    assert len(ours.name) == len(theirs.name) and ours.name.startswith("corridor-")


@pytest.mark.slow
@pytest.mark.req("OUT-1")
def test_recordings_of_the_public_games(tmp_path, public_games, shared_data):
    best = sorted(recorded_runs(), key=lambda recorded: recorded.score)
    plays = {recorded.game_id: recorded.actions[:20] for recorded in best}
    run = scripted_run(tmp_path / "run", plays, list(plays), games_dir=public_games)
    ours = export(run)
    assert scores(ours[0].parent) == scores(run.path)
    played = {
        entry.game_id: [e.action for e in run.log(entry).events() if e.type == "step"]
        for entry in run.info.games
    }
    on_the_toolkit(public_games, played, tmp_path / "theirs")
    for game_id, path in zip(plays, ours, strict=True):
        [theirs] = (tmp_path / "theirs").rglob(f"{game_id}-*.jsonl")
        for a, b in zip(spelling(path), spelling(theirs), strict=True):
            # The toolkit seeds no generator, so it draws a random animation otherwise.
            assert a == b or without_animation(a) == without_animation(b)
    assert "random_animation" not in blindplay("verify", run.path, "--json").json["caveats"]


@pytest.mark.req("OUT-1")
def test_recordings_score_as_their_run(run, games_dir):
    export(run)
    folder = export(run)[0].parent  # exporting again adds no second copy
    assert scores(folder, "--games-dir", games_dir) == scores(run.path)
    assert scores(run.path)[0][3] == [8, 2, 2]


@pytest.mark.req("OUT-1")
def test_practice_recordings_score_with_no_games_folder(tmp_path):
    def win(seed):
        return [action for plan in practice.find("maze-mini").solution(seed) for action in plan]

    run = scripted_run(tmp_path / "run", win, ["maze-mini"], seed=3, passes=2)
    assert scores(*export(run)) == scores(run.path)
    assert [game[2] for game in scores(run.path)] == [100, 100]


def test_gifs_by_game_and_by_score(run, tmp_path):
    [won] = export(run, "--format", "GIF", "--min-score", 1, "--out", tmp_path / "won.gif")
    [lost] = export(run, "--format", "gif", "--game", "HALL")
    with Image.open(won) as long, Image.open(lost) as short:
        assert (long.n_frames > len(ACTIONS), short.n_frames) == (True, 2)


def test_a_dataset(run):
    assert "nothing to export" in blindplay("export", run.path, "--format", "dataset").err
    with edited_journal(run) as events:
        events[1:1] = [
            {"type": "prompt", "role": "system", "text": "Play."},
            {"type": "prompt", "role": "user", "text": "A board."},
            {"type": "reply", "text": "Right, then."},
        ]
    [path] = export(run, "--format", "dataset")
    [row] = map(json.loads, path.read_text().splitlines())
    assert (row["game_id"], row["messages"][-1]["content"]) == ("corridor", "Right, then.")


@pytest.mark.req("LOG-4")
def test_refusals_lose_nothing(run, tmp_path):
    journal = run.log(run.info.games[0]).path
    before = journal.read_bytes()
    for flags, words in [
        (["--game", "corridor", "--out", journal], "exists already"),
        (["--out", tmp_path / "both.jsonl"], "do not fit in one file"),
        (["--game", "nope"], "no game 'nope'"),
        (["--game", "hall", "--min-score", 5], "lower --min-score"),
    ]:
        ran = blindplay("export", run.path, *flags)
        assert ran.status == 2 and words in ran.err
    assert journal.read_bytes() == before
    with edited_journal(run) as events:
        events[3]["frames"] = "AAAA"
    for kind in ("recording", "gif"):
        ran = blindplay("export", run.path, "--format", kind, "--out", tmp_path / "out")
        assert ran.status == 2 and "damaged frames" in ran.err
    assert not list((tmp_path / "out").iterdir())


def test_a_run_is_a_tenth_of_its_recording(tmp_path):
    run = scripted_run(tmp_path, ["left", "right"] * 15, ["maze-nobar"])
    [(ours, official)] = sizes(run).values()
    assert official == export(run)[0].stat().st_size
    assert ours <= official / 10
