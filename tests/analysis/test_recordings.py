"""Recordings as other agents write and store them."""

import gzip
import json
import logging

import pytest
from arcengine import FrameData, GameAction

from blindplay.core.actions import NAMES
from blindplay.games.toolkit import import_toolkit
from blindplay.journal import recording_file
from blindplay.viewer.library import Library
from tests.support.commands import blindplay
from tests.support.corridor import WIN, write_corridor

pytestmark = pytest.mark.req("SCORE-8")


def line(data):
    return json.dumps({"timestamp": "2026-01-01T00:00:00+00:00", "data": data}) + "\n"


@pytest.fixture
def games_dir(tmp_path):
    return write_corridor(tmp_path / "games")


@pytest.fixture
def record(games_dir, tmp_path):
    """Play on the toolkit, and keep what ARC-AGI-3-Agents keeps: no action, and no opening."""
    toolkit = import_toolkit()

    def record(actions):
        offline, log = toolkit.OperationMode.OFFLINE, logging.getLogger("toolkit")
        arcade = toolkit.Arcade(operation_mode=offline, environments_dir=str(games_dir), logger=log)
        game, path = arcade.make("corr"), tmp_path / "recordings/corr.agent.id.recording.jsonl"
        path.parent.mkdir()
        with path.open("w") as file:
            for action in actions:
                raw = game.step(GameAction.from_id(NAMES.index(action)))
                frames = [grid.tolist() for grid in raw.frame]
                kept = FrameData(**raw.model_dump(exclude={"action_input", "frame"}), frame=frames)
                file.write(line({"tokens": 9}) + line(json.loads(kept.model_dump_json())))
            file.write(line(None))
        return path, arcade.get_scorecard()

    return record


def test_thirteen_lines_of_id_0_are_thirteen_actions(tmp_path):
    games_dir = write_corridor(tmp_path / "games", baseline_actions=[5, 5])
    frames = [
        FrameData(
            game_id="corr-v1",
            frame=[[[number] * 64] * 64],
            state="NOT_FINISHED",
            levels_completed=number >= 10,
            win_levels=2,
        )
        for number in range(1, 14)
    ]
    path = tmp_path / "x.recording.jsonl"
    path.write_text("".join(line(frame.model_dump(mode="json")) for frame in frames))
    (game,) = blindplay("score", path, "--games-dir", games_dir, "--json").json["games"]
    assert (round(game["score"], 2), game["level_actions"]) == (8.33, [10, 3])


@pytest.mark.parametrize(
    "actions",
    [
        ["left", "left", *WIN],
        ["reset", "left", *WIN],  # as the model agents begin
        ["up", "left", "reset", *WIN[:3], "reset", *WIN[:2]],
        ["left", *WIN[:4], "reset", "left"],  # a restart
        ["left", *WIN, "left", "reset", *WIN],
    ],
)
def test_a_recording_without_actions_scores_as_the_toolkit_scored_it(record, games_dir, actions):
    path, card = record(actions)
    best = max(card.environments[0].runs, key=lambda run: run.score)
    (game,) = blindplay("score", path, "--games-dir", games_dir, "--json").json["games"]
    assert (game["score"], game["level_actions"]) == (pytest.approx(best.score), best.level_actions)


def test_nothing_is_claimed_that_the_recording_does_not_hold(record):
    path, _ = record(["right", "left", "up", "reset", *["left"] * 30, "up", "reset"] * 2)
    steps = blindplay("inspect", path, "--json").json["steps"]
    assert [(step["action"], step["effect"]) for step in steps[:4]] == [
        ("unknown", "unknown"),
        ("unknown", "none"),
        ("unknown", "board"),
        ("reset", "board"),
    ]
    assert "the board before it was not recorded" in blindplay("inspect", path).out
    library = Library(path)
    notes = " ".join(mark.label for mark in library.get("games/001-corr-v1")["marks"])
    assert "which actions were played" in notes and "opening board was not recorded" in notes
    first = library.get("games/001-corr-v1/steps/0")["steps"][1]
    assert (first["action"], first["effect"]) == ("unknown", "board")
    for command in ("verify", "export"):
        assert "is not a run" in blindplay(command, path).err


def test_unknown_actions_are_not_taken_for_repeats(record):
    path, _ = record([*["left"] * 14, "up", "reset", *["space"] * 14, "up", "reset"] * 3)
    steps = blindplay("inspect", path, "--json").json["steps"]
    assert {alert["kind"] for step in steps for alert in step["alerts"]} == {"death"}


@pytest.mark.parametrize(
    "stray",
    [b"", b"not json\n", b'{"messages": []}\n', b'{"action_input": 1, "data": [1]}\n', b"\xff\xfe"],
)
def test_packed_recordings_are_read_and_strays_skipped(record, games_dir, stray):
    path, _ = record(WIN)
    packed = path.with_name(f"{path.name}.gz")
    packed.write_bytes(gzip.compress(path.read_bytes()))
    path.with_name("a-log.jsonl").write_bytes(stray)
    named = (path.parent, "--games-dir", games_dir, "--json")
    assert len(blindplay("score", *named).json["games"]) == 1
    path.unlink()
    scored, inspected = blindplay("score", *named), blindplay("inspect", path.parent, "--json")
    assert (scored.json["score"], len(inspected.json["steps"])) == (100, 6)
    for ran in (scored, inspected, blindplay("compare", path.parent, *named)):
        assert ran.json and "Skipped" in ran.err and "a-log.jsonl" in ran.err


def test_a_damaged_recording_is_no_stray(record):
    path, _ = record(WIN)
    path.with_name("cut.jsonl.gz").write_bytes(gzip.compress(path.read_bytes())[:-30])
    ran = blindplay("score", path.parent)
    assert ran.status == 2 and "cut.jsonl.gz cannot be unpacked" in ran.err


@pytest.mark.req("LOG-7")
@pytest.mark.parametrize(
    ("filling", "limit"), [(b" ", "64 MB"), (b"\n", "1,000,000 lines"), (b" " * 1023 + b"\n", "GB")]
)
@pytest.mark.slow
def test_a_file_that_unpacks_without_end_is_refused(tmp_path, monkeypatch, filling, limit):
    monkeypatch.setattr(recording_file, "MAX_UNPACKED", 2**27)
    megabyte = gzip.compress(filling * (2**20 // len(filling)))
    (tmp_path / "x.jsonl.gz").write_bytes(megabyte * 200)
    ran = blindplay("score", tmp_path / "x.jsonl.gz")
    assert ran.status == 2 and "over the limit" in ran.err and limit in ran.err


@pytest.mark.parametrize("ended", ["GAME_OVER", "WIN"])
def test_not_started_reads_as_the_end_that_it_stands_for(record, games_dir, ended):
    path, card = record(["up", "reset", *WIN])
    path.write_text(path.read_text().replace(ended, "NOT_STARTED"))
    (game,) = blindplay("score", path, "--games-dir", games_dir, "--json").json["games"]
    assert (game["score"], game["stop_reason"]) == (pytest.approx(card.score), "win")
