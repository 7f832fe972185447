import os
import signal
import threading

import pytest

from benchmarks.dropped_replies import measure
from blindplay.online import connection, engine
from tests.support.api_server import DROP_REPLY, DROP_REQUEST, Mishap, nth
from tests.support.commands import blindplay, start_blindplay, wait_until
from tests.support.corridor import WIN
from tests.support.model_server import ModelServer, call, in_order
from tests.support.online import events, fates, first_game, play_script

MODES = ("--online", "--competition")


@pytest.mark.req("API-7")
@pytest.mark.parametrize("mishap", [DROP_REPLY, Mishap(answer=502), Mishap(answer=b"<html>")])
@pytest.mark.parametrize("number", [1, 2, 6])  # a move, a level's last, and the win
def test_the_scorecard_tells_that_an_action_was_applied(api, mishap, number):
    api = api(nth("ACTION", number, mishap))
    game = first_game(api.play("--online"))
    assert (game["stop_reason"], game["level_actions"]) == ("win", [2, 2, 2])
    assert (api.server.applied["corr-v1"], fates(api.run)) == (WIN, ["applied"])
    assert len(events(api.run, "step")[number - 1].response().frames) == 0
    assert blindplay("verify", api.run, "--games-dir", api.games_dir).status == 0


@pytest.mark.req("API-7")
def test_a_request_that_never_arrived_is_sent_again(api):
    api = api(nth("ACTION", 2, DROP_REQUEST))
    assert first_game(api.play("--online"))["level_actions"] == [2, 2, 2]
    assert (api.server.applied["corr-v1"], fates(api.run)) == (WIN, ["not applied"])


@pytest.mark.req("API-7")
@pytest.mark.slow
def test_a_request_that_may_still_be_on_its_way_is_not_sent_again(api, monkeypatch):
    monkeypatch.setattr(connection, "REPLY_SECONDS", 1)
    gate = threading.Event()
    api = api(lambda request: "ACTION6" in request.path and not gate.wait())
    play_script(api, ["click(1, 1)", "left"], "--online")
    gate.set()
    assert (len(api.proxy.sent("ACTION6")), fates(api.run)) == (1, ["unknown"])


@pytest.mark.req("API-7")
@pytest.mark.parametrize(("mode", "forced"), [("--competition", False), ("--online", True)])
@pytest.mark.parametrize(("mishap", "sent"), [(DROP_REPLY, 6), (DROP_REQUEST, 7)])
def test_with_no_scorecard_to_read_play_goes_on_unsure(api, mode, forced, mishap, sent):
    api = api(nth("ACTION", 2, mishap), forced=forced)
    game = first_game(api.play(mode))
    assert (game["stop_reason"], game["actions"]) == ("win", sent)
    assert (api.server.applied["corr-v1"], fates(api.run)) == (WIN, ["unknown"])


@pytest.mark.req("API-7")
def test_the_scorecard_shows_only_the_first_death(api):
    api = api(nth("ACTION", [1, 2], DROP_REPLY))
    play_script(api, ["up", "reset", "right", "right"], "--online")
    assert [step.state for step in events(api.run, "step")] == ["dead", *["playing"] * 3]


@pytest.mark.req("API-7")
def test_an_unseen_death_shows_in_the_next_action_which_is_free(api):
    api = api(nth("ACTION", 1, DROP_REPLY))
    result = play_script(api, ["up", "left", "reset", *WIN], "--competition").json
    assert (result["games"][0]["stop_reason"], fates(api.run)) == ("win", ["unknown", "refused"])
    assert api.server.closed[0].total_actions == 8
    assert blindplay("verify", api.run, "--games-dir", api.games_dir).status == 0


@pytest.mark.req("API-7")
def test_lost_replies_without_end_stop_the_game(api):
    api = api(nth("ACTION", range(1, 99), DROP_REPLY))
    game = first_game(api.play("--competition", agent="Dawdler"))
    assert (game["stop_reason"], game["actions"]) == ("api_unavailable", engine.MAX_UNSEEN)


@pytest.mark.req("API-7")
def test_the_model_is_told_of_a_lost_reply_and_its_plan_stops(api):
    api = api(nth("ACTION", 1, DROP_REPLY))
    with ModelServer(in_order(call("act('right', 'left', 'left')"), call("act('right')"))) as model:
        flags = ("--model", "scripted", "--base-url", model.url, "--sandbox", "none")
        assert api.play("--competition", *flags, agent=None).status == 0
    assert "reply was lost" in model.requests[1].news
    assert api.server.applied["corr-v1"] == WIN


@pytest.mark.req("API-7")
@pytest.mark.parametrize("mode", MODES)
def test_a_reset_whose_reply_was_lost_does_not_wipe_the_game(api, mode):
    api = api(nth("RESET", 2, DROP_REPLY))
    script = [*WIN[:2], "up", "reset", *WIN[2:]]
    assert first_game(play_script(api, script, mode))["stop_reason"] == "win"
    assert api.server.applied["corr-v1"] == script


@pytest.mark.req("API-7")
@pytest.mark.parametrize("after", ["reset", "left"])
def test_a_game_that_may_be_won_is_never_reset(api, after):
    api = api(nth("ACTION", 6, DROP_REPLY))
    assert (
        first_game(play_script(api, [*WIN, after], "--competition"))["stop_reason"] == "lost_reply"
    )
    assert (len(api.proxy.sent("RESET")), api.server.closed[0].score) == (1, 100)


@pytest.mark.req("API-7")
def test_play_goes_on_after_a_reset_was_held_back(api):
    api = api(nth("ACTION", 5, DROP_REPLY))
    assert (
        first_game(play_script(api, [*WIN[:5], "reset"], "--competition"))["levels_completed"] == 3
    )
    assert api.server.applied["corr-v1"] == WIN


@pytest.mark.req("API-7")
@pytest.mark.parametrize(
    ("mode", "mishap", "reason"),
    [
        ("--online", DROP_REPLY, "win"),
        ("--competition", DROP_REQUEST, "win"),
        ("--competition", DROP_REPLY, "lost_reply"),
    ],
)
def test_a_lost_opening(api, mode, mishap, reason):
    api = api(nth("RESET", 1, mishap))
    assert first_game(api.play(mode))["stop_reason"] == reason
    assert api.server.closed[0].score == (100 if reason == "win" else 0)


@pytest.mark.req("API-7")
def test_a_reset_that_the_server_turns_into_a_restart_ends_the_game(api):
    api = api()
    game = first_game(play_script(api, [*WIN[:2], "space", "reset", "right"], "--online"))
    assert (game["stop_reason"], game["levels_completed"]) == ("reset_failed", 1)
    assert api.server.closed[0].score == pytest.approx(100 / 6)


@pytest.mark.req("API-7")
def test_a_reset_that_competition_mode_only_charges_is_a_step_with_no_effect(api):
    api = api()
    game = first_game(play_script(api, [*WIN[:2], "space", "reset", *WIN[2:]], "--competition"))
    assert events(api.run, "step")[3].effect == "none"
    assert game["level_actions"] == api.server.closed[0].environments[0].runs[0].level_actions


@pytest.mark.req("API-7")
def test_a_game_that_breaks_on_the_server_fails_alone(api):
    api = api()
    game = first_game(play_script(api, ["undo"], "--online"))
    assert (game["stop_reason"], game["actions"]) == ("error", 0)
    assert "the game failed on undo" in game["note"]


@pytest.mark.parametrize(
    ("mode", "mishap", "fate"),
    [
        ("--online", Mishap(reply_delay=20), "applied"),
        pytest.param(
            "--online",
            Mishap(False, reply_delay=20, answer=503),
            "not applied",
            marks=pytest.mark.slow,
        ),
        pytest.param("--competition", Mishap(reply_delay=20), "unknown", marks=pytest.mark.slow),
    ],
)
@pytest.mark.slow
def test_a_kill_with_an_action_under_way(api, mode, mishap, fate):
    api = api(nth("ACTION", 3, mishap))
    flags = ("--agent", "tests.support.agents:Right", "--api-url", api.proxy.url, "--out", api.run)
    with start_blindplay("play", mode, *flags) as process:
        wait_until(lambda: len(api.proxy.sent("ACTION")) == 3)
        wait_until(lambda: len(api.server.applied["corr-v1"]) == 2 + mishap.arrives)
        os.killpg(process.pid, signal.SIGKILL)
    assert first_game(api.resume())["level_actions"] == [2, 2, 2]
    assert (api.server.applied["corr-v1"], fates(api.run)) == (WIN, [fate])
    assert blindplay("verify", api.run, "--games-dir", api.games_dir).status == 0


@pytest.mark.req("API-7")
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.slow
def test_no_action_is_applied_twice_with_one_reply_in_twenty_dropped(tmp_path, mode):
    outcome = measure(tmp_path, mode, games=2, actions=50, seed=1)
    assert outcome.dropped > 0
    assert (outcome.twice, outcome.untrue) == (0, 0)
