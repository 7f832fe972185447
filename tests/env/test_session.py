import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from benchmarks import kills
from blindplay import Action, Refused, Stop, click
from blindplay.core.errors import RunError
from blindplay.journal.log import steps
from tests.support.commands import blindplay
from tests.support.corridor import WIN, corridor_session, write_corridor
from tests.support.corridor_game import PAINT, PLAYER


@pytest.fixture
def session(tmp_path):
    return corridor_session(tmp_path)


def play(session, *actions):
    return [session.act(action) for action in actions]


@pytest.mark.req("GAME-2")
@pytest.mark.parametrize("before", [[], ["right", "right"], ["right", "right", "left", "reset"]])
def test_a_reset_that_would_restart_the_game_is_refused_for_free(session, before):
    play(session, *before)
    level = session.obs.level
    assert "reset" not in session.obs.actions
    with pytest.raises(Refused, match="whole game"):
        session.act("reset")
    assert (session.obs.level, session.obs.actions_used) == (level, len(before))


@pytest.mark.req("GAME-2")
def test_a_reset_keeps_the_level_even_when_the_game_has_reloaded_it_unseen(session):
    play(session, "right", "right", "space", "reset")
    assert (session.obs.level, session.obs.actions_used) == (2, 4)


@pytest.mark.req("GAME-4")
def test_only_reset_follows_a_death(session):
    assert play(session, "right", "right", "up")[-1].outcome == "death"
    assert (session.obs.state, session.obs.actions) == ("dead", ("reset",))
    with pytest.raises(Refused, match="only reset"):
        session.act("right")
    session.act("reset")
    assert (session.obs.state, session.obs.level, session.obs.actions_used) == ("playing", 2, 4)


@pytest.mark.req("GAME-4")
def test_play_stops_at_the_win(session):
    assert play(session, *WIN)[-1].outcome == "win"
    assert (session.obs.level, session.obs.levels_completed) == (3, 3)
    with pytest.raises(Stop, match="win"):
        session.act("reset")


@pytest.mark.req("GAME-4")
@pytest.mark.parametrize(
    "action", ["down", "jump", "click", "ACTION1", 4, None, click(64, 0), click(0, -1)]
)
def test_an_illegal_action_is_never_sent(session, action):
    with pytest.raises(Refused):
        session.act(action)
    assert session.history == []
    assert list(steps(session.journal.log.events())) == []


@pytest.mark.req("REP-5")
def test_the_winning_frame_is_apart_from_the_next_level(session):
    step = play(session, "right", "right")[-1]
    assert (step.outcome, step.level, len(step.frames)) == ("level", 1, 1)
    assert (step.after[0, 0], step.after[30, 28]) == (1, PLAYER)
    assert (step.next_level[0, 0], step.next_level[30, 20]) == (2, PLAYER)
    assert np.array_equal(session.obs.grid, step.next_level)


def test_history_survives_a_game_that_redraws_its_arrays(session):
    first = session.act("right")
    play(session, "right", "left", "left")
    assert (first.before[30, 20], first.after[30, 24], first.after[0, 0]) == (PLAYER, PLAYER, 1)
    with pytest.raises(ValueError, match="read-only"):
        first.after[0, 0] = 0


def test_clicks_are_row_then_column_and_do_not_cross_between_threads(tmp_path):
    sessions = [corridor_session(tmp_path / str(row)) for row in range(6)]

    def paint(row):
        for col in np.arange(60):
            sessions[row].act(click(np.int8(row), col))
        return np.argwhere(sessions[row].obs.grid == PAINT).tolist()

    with ThreadPoolExecutor(6) as pool:
        painted = list(pool.map(paint, range(6)))
    assert painted == [[[row, col] for col in range(60)] for row in range(6)]


def test_an_action_is_its_spelling_and_survives_pickling():
    action = pickle.loads(pickle.dumps(Action(" Click( 3,4 ) ")))
    assert (action, action.name, action.row, action.col) == ("click(3, 4)", "click", 3, 4)
    with pytest.raises(Refused, match="whole numbers"):
        click(1.5, 2)


def test_an_action_on_which_the_game_raises_is_free_and_changes_nothing(session):
    assert play(session, "right", "undo")[-1].effect == "none"
    assert "failed on undo (ZeroDivisionError)" in session.take_notices()[0]
    assert play(session, "right")[0].outcome == "level"
    assert session.obs.actions_used == len(session.history) == 2
    with pytest.raises(RunError, match="200 in a row"):
        play(session, *["undo"] * 200)


@pytest.mark.parametrize("agent", ["random", "frame-change", "explorer"])
def test_model_free_agents_play_on_resume_and_verify_in_a_game_that_raises(tmp_path, agent):
    games, run = ("--games-dir", write_corridor(tmp_path / "games")), tmp_path / "run"
    flags = "--agent", agent, "--max-actions", 60, "--out", run
    assert blindplay("play", "corr", *games, *flags).status == 0
    whole = kills.what_was_played(run)
    [journal] = run.glob("games/*/events.jsonl")
    assert "a bug in the game" not in journal.read_text()
    journal.write_text("".join(journal.read_text().splitlines(keepends=True)[:-3]))
    assert blindplay("resume", run).status == 0
    assert kills.what_was_played(run) == whole
    assert blindplay("verify", run, *games).status == 0


def test_an_agent_may_act_from_several_threads(session):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(session.act, [click(0, col) for col in range(60)]))
    assert [step.index for step in session.history] == list(range(60))


@pytest.mark.req("LOG-1")
def test_the_journal_rebuilds_the_history(session):
    play(session, "left", click(1, 2), "up", "reset", *WIN)
    rebuilt = [step for step, _ in steps(session.journal.log.events())]
    assert list(map(repr, rebuilt)) == list(map(repr, session.history))
    for ours, theirs in zip(rebuilt, session.history, strict=True):
        assert np.array_equal(ours.frames, theirs.frames)
        assert np.array_equal(ours.before, theirs.before)


@pytest.mark.req("RUN-5")
def test_a_resume_notices_a_game_that_has_changed(session, tmp_path):
    play(session, "left", "right")
    session.journal.close()
    path = session.journal.log.path
    path.write_text(path.read_text().replace('"action":"right"', '"action":"left"'))
    with pytest.raises(RunError, match="differs at step 1"):
        corridor_session(tmp_path).catch_up()
