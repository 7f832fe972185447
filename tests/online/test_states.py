"""The API's specification has NOT_STARTED, for a game that has ended and needs a reset."""

import pytest

from tests.support import api_server
from tests.support.api_server import DROP_REPLY, nth
from tests.support.corridor import WIN
from tests.support.online import events, fates, first_game, play_script

pytestmark = pytest.mark.req("API-1")
SCRIPT = ["up", "reset", *WIN]


def respell(monkeypatch, route, *states):
    forward = api_server._Relay._forward

    def respelt(relay, *request):
        status, cookies, body = forward(relay, *request)
        for state in states if route in relay.path else ():
            body = body.replace(f'"{state}"'.encode(), b'"NOT_STARTED"')
        return status, cookies, body

    monkeypatch.setattr(api_server._Relay, "_forward", respelt)


@pytest.mark.parametrize("rules", [(), ("ACTION", 1, DROP_REPLY), ("ACTION", 7, DROP_REPLY)])
def test_not_started_is_a_death_or_a_win(api, monkeypatch, rules):
    respell(monkeypatch, "/api/", "GAME_OVER", "WIN")
    api = api(*[nth(*rules)] if rules else [])
    ran = play_script(api, SCRIPT, "--online")
    assert api.server.applied["corr-v1"] == SCRIPT
    assert [step.state for step in events(api.run, "step")] == ["dead", *["playing"] * 6, "won"]
    assert fates(api.run) == ["applied"] * bool(rules)
    assert ran.json["scorecard"]["score"] > 0


def test_a_game_that_has_just_been_reset_is_playing(api, monkeypatch):
    respell(monkeypatch, "RESET", "NOT_FINISHED")
    assert first_game(play_script(api(), SCRIPT, "--online"))["stop_reason"] == "win"
