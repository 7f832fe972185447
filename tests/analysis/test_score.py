import json
import logging

import pytest

from benchmarks.recorded import recorded_runs
from blindplay.core.actions import NAMES, Action
from blindplay.core.rhae import game_score, level_scores
from blindplay.games.toolkit import import_toolkit
from blindplay.journal.game_events import Acted
from blindplay.journal.run import Run
from tests.support.commands import blindplay
from tests.support.corridor import WIN, write_corridor
from tests.support.sessions import open_session


def on_the_toolkit(games_dir, plays, recordings=None):
    """Play action lists on the bare toolkit, offline, and return its scorecard."""
    toolkit = import_toolkit()
    from arcengine import GameAction

    arcade = toolkit.Arcade(
        operation_mode=toolkit.OperationMode.OFFLINE,
        environments_dir=str(games_dir),
        recordings_dir=str(recordings),
        logger=logging.getLogger("toolkit"),
    )
    for game_id, actions in plays.items():
        game = arcade.make(game_id, save_recording=recordings is not None)
        for action in map(Action, actions):
            data = {"x": action.col, "y": action.row} if action.position else None
            game.step(GameAction.from_id(NAMES.index(action.name)), data)
    return arcade.get_scorecard()


@pytest.fixture
def games_dir(tmp_path):
    return write_corridor(tmp_path / "games")


@pytest.fixture
def record(games_dir, tmp_path):
    def record(*actions):
        card = on_the_toolkit(games_dir, {"corr": actions}, tmp_path / "recordings")
        return next((tmp_path / "recordings").rglob("*.jsonl")), card

    return record


@pytest.mark.req("SCORE-1")
def test_the_toolkits_scoring_cases(shared_data):
    cases = json.loads((shared_data / "rhae-cases.json").read_text())["cases"]
    assert len(cases) == 14
    for case in cases:
        given = case["baseline_actions"], case["level_actions"], case["levels_completed"]
        assert level_scores(*given) == pytest.approx(case["expected_level_scores"], abs=1e-9)
        assert game_score(*given) == pytest.approx(case["expected_game_score"], abs=1e-9)


@pytest.mark.slow
@pytest.mark.req("SCORE-1")
def test_every_public_game_plays_and_scores_as_the_toolkit_does(public_games, tmp_path):
    ours = blindplay("play", "--max-actions", 400, "--out", tmp_path / "run", "--json").json
    run = Run.open(tmp_path / "run")
    plays = {
        entry.game_id: [e.action for e in run.log(entry).events() if isinstance(e, Acted)]
        for entry in run.info.games
    }
    card = on_the_toolkit(public_games, plays)
    assert len(ours["games"]) == 25
    assert ours["score"] == pytest.approx(card.score) and card.score > 0
    for game in ours["games"]:
        (theirs,) = card.find_environment(game["game_id"]).runs
        assert game["level_actions"] == theirs.level_actions
        assert game["score"] == pytest.approx(theirs.score)


@pytest.mark.slow
@pytest.mark.req("SCORE-1")
def test_recorded_runs_replay_to_their_scores(public_games, shared_data, tmp_path):
    runs = recorded_runs()
    assert len(runs) == 184
    for number, run in enumerate(runs):
        session = open_session(tmp_path / str(number), engine=run.open(), max_actions=10**6)
        for action in run.actions:
            session.act(action)
        session.journal.close()
        assert session.spent.level_actions == run.level_actions
        assert session.spent.score == pytest.approx(run.score, abs=1e-9)


@pytest.mark.req("SCORE-1")
@pytest.mark.parametrize(
    "actions",
    [
        ["left", "click(3, 4)", *WIN],
        ["right", "right", "up", "right", "left", "reset", "right", "right"],  # ignored when dead
        ["left", "left", "reset", "reset", "right", "right"],  # the second reset starts afresh
        ["left", *WIN[:4], "reset", "left"],  # the earlier play is the better
        [*WIN[:5], "left", "right", "right", "reset", *WIN],  # a second play after the win
    ],
)
def test_a_recording_scores_as_the_toolkit_scored_it(record, games_dir, actions):
    path, card = record(*actions)
    best = max(card.environments[0].runs, key=lambda run: run.score)
    (game,) = blindplay("score", path, "--games-dir", games_dir, "--json").json["games"]
    assert game["score"] == pytest.approx(best.score)
    assert (game["game_id"], game["level_actions"]) == ("corr-v1", best.level_actions)
    (inspected,) = blindplay("inspect", path, "--json").out.splitlines()
    assert len(json.loads(inspected)["steps"]) == len(actions)


def edited(path, change):
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    for line in lines:
        change(line["data"])
    return "".join(json.dumps(line) + "\n" for line in lines)


def integer_ids(data):
    name = data["action_input"]["id"]
    data["action_input"]["id"] = 0 if name == "RESET" else int(name[-1])


def obsolete_fields(data):
    data["score"] = data.pop("levels_completed")
    del data["win_levels"], data["full_reset"]


SUMMARY = json.dumps({"timestamp": "2026-01-01T00:00:00Z", "data": {"won": 1, "cards": {}}})
RESAVED = {
    "integer ids": lambda path: edited(path, integer_ids),
    "obsolete fields": lambda path: edited(path, obsolete_fields),
    "empty frames": lambda path: edited(path, lambda data: data.update(frame=[])),
    "no frames": lambda path: edited(path, lambda data: data.pop("frame")),
    "a summary": lambda path: path.read_text() + SUMMARY,
    "a torn line": lambda path: path.read_text() + SUMMARY[:20],
    "windows": lambda path: "\ufeff" + path.read_text().replace("\n", "\r\n\r\n"),
    "lower case": lambda path: path.read_text().lower(),
}


@pytest.mark.req("SCORE-8")
@pytest.mark.parametrize("form", RESAVED)
def test_every_form_of_a_recording_gives_the_same_score(record, games_dir, form):
    path, _ = record("left", "left", "right", "right", "up", "left", "reset", "right", "right")
    path.write_text(RESAVED[form](path), newline="")
    (game,) = blindplay("score", path.parent, "--games-dir", games_dir, "--json").json["games"]
    assert (game["level_actions"], game["score"]) == ([4, 4, 0], 12.5)


@pytest.mark.req("CLI-6")
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "holds no action"),
        (b"\n\nhello\n", "line 3, is not JSON"),
        (b"[1]\n", "line 1, is not a recorded action"),
        (b'{"data": {"action_input": {"id": 9}, "state": "WIN", "score": 0}}', "action_input.id"),
        (
            b'{"data": {"action_input": {"id": 0}, "state": "WIN", "score": 0, "frame": [[[1]]]}}',
            "64x64",
        ),
        ("{}".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_file_that_is_no_recording_is_refused(tmp_path, content, cause):
    (tmp_path / "odd.jsonl").write_bytes(content)
    ran = blindplay("score", tmp_path / "odd.jsonl")
    assert ran.status == 2
    assert "odd.jsonl" in ran.err and cause in ran.err


@pytest.mark.req("SCORE-3")
@pytest.mark.parametrize(
    ("baselines", "note"),
    [(None, "no baselines"), ([], "no baselines"), ([2, 2], "2 baselines for 3 levels")],
)
def test_unusable_baselines_give_null_and_a_note(games_dir, tmp_path, baselines, note):
    write_corridor(games_dir, "else-v1", baseline_actions=baselines)
    on_the_toolkit(games_dir, {"corr": WIN, "else": WIN}, tmp_path / "both")
    scored = blindplay("score", tmp_path / "both", "--games-dir", games_dir, "--json").json
    assert [(game["score"], game["note"]) for game in scored["games"]] == [
        (100, None),
        (None, note),
    ]
    assert scored["score"] == 100


def test_inspect_judges_each_step_from_the_past_alone(tmp_path):
    blindplay("play", "maze", "--agent", "random", "--max-actions", 500, "--out", tmp_path / "run")
    whole = json.loads(blindplay("inspect", tmp_path / "run", "--json").out)["steps"]
    assert len(whole) == 500
    assert {"board", "timer"} <= {step["effect"] for step in whole}
    assert any(step["alerts"] for step in whole)
    (journal,) = (tmp_path / "run").rglob("events.jsonl")
    journal.write_text("".join(journal.read_text().splitlines(keepends=True)[:101]))
    assert json.loads(blindplay("inspect", tmp_path / "run", "--json").out)["steps"] == whole[:100]
    assert "only the timer bar moved" in blindplay("inspect", tmp_path / "run").out
