import pytest

from blindplay.journal.model_events import Compacted, Replied
from blindplay.journal.workspace_events import Alerted
from blindplay.llm import client
from tests.support.kernels import require
from tests.support.model_server import DROP, call, fault, in_order, say, text_of, tool_call
from tests.support.players import play

ARROWS = ("up", "down", "left", "right")
# It is told no colour: what moves is the player, and the other lone cell is the exit.
FIND_PLAYER = """
for arrow in obs.actions:
    [step] = act(arrow)
    if step.effect == "board":
        break
colours, counts = np.unique(step.before, return_counts=True)
lone = [colour for colour in colours[counts == 1] if (step.before[:8, :8] == colour).any()]
player = next(c for c in lone if step.after[step.before == c][0] != c)
exit_ = next(c for c in lone if c != player)
floor = step.after[step.before == player][0]
"""
SEARCH = """
from collections import deque
moves = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
start = tuple(np.argwhere(obs.grid == player)[0])
queue, plans = deque([start]), {start: []}
while obs.grid[cell := queue.popleft()] != exit_:
    for name, (down, right) in moves.items():
        near = cell[0] + down, cell[1] + right
        if near not in plans and obs.grid[near] in (floor, exit_):
            plans[near] = plans[cell] + [name]
            queue.append(near)
act(plans[cell])
"""


def results(seen):
    return [text_of(message) for message in seen.messages if message["role"] == "tool"]


@pytest.mark.req("LLM-1")
@pytest.mark.parametrize("seed", [0, 1])
def test_a_scripted_model_wins_by_searching_in_the_sandbox(seed, tmp_path):
    require("auto")
    script = in_order(call(FIND_PLAYER), call(SEARCH))
    played = play(tmp_path, script, "maze-mini", sandbox="auto", seed=seed)
    assert played.reason == "win"
    assert played.session.spent.level_actions[1:] == list(played.session.spent.baselines[1:])


@pytest.mark.req("AGT-2")
def test_every_call_is_answered_in_order_and_only_sound_ones_run(tmp_path):
    calls = [
        tool_call('{"code": "act(\'up\')"}'),
        tool_call('{"code": "act(\'down\')"}'),
        tool_call('{"direction": "left"}', name="act"),
        tool_call('{"code": "act(\'left\')'),
        tool_call('{"code": "act(\'right\')"}'),
        tool_call("{\"code\": \"act('left', 'left')\"}"),
    ]
    script = in_order(say(None, "length", tool_calls=calls), call(*["act('up')"] * 50), say("Hm."))
    played = play(tmp_path, script, model={"max_idle_turns": 1})
    assert played.actions == ["up", "down"] + ["up"] * 8
    expected = [
        "Played",
        "Played",
        """{"code": "act('left')"}""",
        "JSON",
        "earlier call",
        "length limit",
    ]
    for words, result in zip(expected, results(played.requests[1]), strict=True):
        assert words in result
    answers = played.requests[1].messages[3:9]
    assert [answer["tool_call_id"] for answer in answers] == [each["id"] for each in calls]
    assert "too many calls" in results(played.requests[2])[-1]


@pytest.mark.req("AGT-2")
def test_a_call_written_for_a_board_that_is_gone_is_not_run(tmp_path):
    script = in_order(call("act(['up'] * 500)", "act('reset')"), say("Hm."))
    played = play(tmp_path, script, model={"max_idle_turns": 1})
    assert played.session.obs.state == "dead"
    assert "earlier call" in results(played.requests[1])[1]


@pytest.mark.req("AGT-2")
def test_the_calls_after_one_that_failed_are_not_run(tmp_path):
    script = in_order(
        call("act('up')", "plan = search_()", "act('down')", "1"), call("act('left')")
    )
    played = play(tmp_path, script, max_actions=2)
    assert played.actions == ["up", "left"]
    assert all(
        "earlier call in this reply failed" in each for each in results(played.requests[1])[2:]
    )


@pytest.mark.req("AGT-2")
@pytest.mark.slow
def test_a_model_that_never_acts_is_told_so_and_its_game_ends(tmp_path):
    claim = say("I called python with act('up'), and the player moved.")
    script = in_order(say(None, reasoning="Hm."), say(None, "length", reasoning="Hm, "), claim)
    played = play(tmp_path, script)
    assert (played.reason, played.actions) == ("stalled", [])
    turns = [seen for seen in played.requests if not seen.is_second_opinion]
    assert len(turns) == 40
    for seen, words in zip(turns[1:], ["empty", "length limit", "no call"], strict=False):
        assert words in seen.news and "nothing was run" in seen.news


@pytest.mark.slow
def test_study_between_actions_does_not_stall_a_game(tmp_path):
    def script(seen):
        return call("act('up')" if seen.number % 3 == 2 else "print(1)")

    played = play(tmp_path, script, model={"max_idle_turns": 3}, max_actions=3)
    assert played.reason == "max_actions"


@pytest.mark.req("AGT-5", "LLM-2")
def test_no_retry_plays_an_action_twice(tmp_path, monkeypatch):
    monkeypatch.setattr(client, "FIRST_PAUSE", 0.001)
    faults = [DROP, fault(429), fault(500, "bad: sk-secret"), fault(400, "prompt is too long")]
    moves = iter(ARROWS * 2)

    def script(seen):
        if seen.number % 2 and faults:
            return faults.pop(0)
        return say("Summary.") if seen.wants_summary else call(f"act({next(moves)!r})")

    played = play(tmp_path, script, model={"api_key": "sk-secret"}, max_actions=8)
    assert played.actions == list(ARROWS * 2) and not faults
    assert "sk-secret" not in played.session.journal.log.path.read_text()


@pytest.mark.req("AGT-2")
def test_a_crash_in_the_models_code_is_shown_to_it(tmp_path):
    script = in_order(call("def plan(): return 1 / 0\nplan()"), call("act('up')"))
    assert "ZeroDivisionError" in play(tmp_path, script, max_actions=1).requests[1].news


@pytest.mark.req("ALR-1")
@pytest.mark.parametrize("a_turn", ["['up'] * 500", "['up', 'down'] * 4"])
def test_a_model_that_chases_the_bar_is_alerted_by_its_second_death(a_turn, tmp_path):
    def script(seen):
        if seen.text.count("Died on") == 2 or seen.is_second_opinion:
            return say("Hm.")
        code = f"act('reset' if obs.state == 'dead' else {a_turn})"
        return call(code, text="The goal must be to empty the bar.")

    played = play(tmp_path, script, model={"max_idle_turns": 1})
    assert sum(step.outcome == "death" for step in played.session.history) == 2
    alerts = [alert.text for alert in played.events(Alerted) if "timer" in alert.text]
    assert alerts and alerts[0] in played.requests[-1].text


@pytest.mark.req("AGT-7")
@pytest.mark.parametrize("concludes", [True, False])
@pytest.mark.slow
def test_a_stuck_model_gets_one_second_opinion_that_cannot_act(concludes, tmp_path):
    def script(seen):
        if not seen.is_second_opinion:
            code = "act('reset' if obs.state == 'dead' else ['up'] * 500)"
            return call(code, reasoning="My private theory.")
        if (concludes and seen.turn) or "No calls are left" in seen.news:
            return say("Try going right.")
        return call("print('steps:', len(history))\nact('right')")

    played = play(tmp_path, script, max_actions=600)
    aside = [seen for seen in played.requests if seen.is_second_opinion]
    assert [seen.turn for seen in aside] == list(range(2 if concludes else 5))
    assert "private theory" not in str(aside[-1].body) and "right" not in played.actions
    advice = next(reply for reply in played.events(Replied) if reply.purpose != "turn")
    assert f"steps: {advice.actions_used}" in aside[1].news
    before, after = played.requests[aside[0].number - 1], played.requests[aside[-1].number + 1]
    assert after.messages[: len(before.messages)] == before.messages
    assert "Try going right." in after.news and not played.events(Compacted)
