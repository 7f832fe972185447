import pytest

from blindplay.agents.transductive import TransductiveAgent, chosen_action
from blindplay.core.errors import Refused
from blindplay.journal.model_events import Replied
from tests.support.model_server import in_order, say
from tests.support.players import play


@pytest.mark.parametrize(
    ("text", "action"),
    [
        ("Not left.\nACTION: up\nThen down.", "up"),
        ("**Action**: `click(12, 40)`", "click(12, 40)"),
        ("action: click(row=3, col=4)", "click(3, 4)"),
        ("Left is blocked, so go down.", "down"),
        ("ACTION: left?</think>right", "right"),
    ],
)
def test_the_action_is_read_from_the_reply(text, action):
    assert chosen_action(Replied(text=text)) == action


@pytest.mark.parametrize("reply", [Replied(text="An update."), Replied(text="up or", cut_off=True)])
def test_a_reply_that_chose_nothing_plays_nothing(reply):
    with pytest.raises(Refused):
        chosen_action(reply)


def test_each_request_stands_alone_and_illegal_actions_cost_nothing(tmp_path):
    answers = ["My secret note. ACTION: right", "ACTION: click(99, 1)", "ACTION: LEFT"]
    played = play(tmp_path, in_order(*map(say, answers)), agent=TransductiveAgent, max_actions=2)
    assert played.actions == ["right", "left"]
    for seen in played.requests:
        assert (len(seen.messages), seen.pictures) == (2, 1)
        assert "tools" not in seen.body and "secret" not in seen.text
    assert "right: the board changed" in played.requests[1].news
    assert "played nothing" in played.requests[2].news


def test_digits_without_pictures_and_play_after_a_death(tmp_path):
    view = {"board": "digits", "pictures": False}
    played = play(
        tmp_path, in_order(say("up")), "maze-mini", TransductiveAgent, max_actions=40, **view
    )
    assert "reset" in played.actions and played.reason == "max_actions"
    assert "9 blue" in played.requests[0].text and not played.requests[0].pictures


def test_a_model_that_names_no_action_stalls(tmp_path):
    played = play(
        tmp_path, in_order(say("Hm.")), agent=TransductiveAgent, model={"max_idle_turns": 3}
    )
    assert (played.reason, len(played.requests)) == ("stalled", 3)
