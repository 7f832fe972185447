from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from blindplay.core.errors import UserError
from blindplay.journal import frames
from blindplay.journal.game_events import Acted, Ended, Started
from blindplay.journal.model_events import Replied, ToolCall, Usage
from blindplay.journal.rewards import Terms, Weights, reward_terms
from blindplay.journal.workspace_events import Called, Returned
from blindplay.settings.run import load_settings

BOARD = {
    "frames": frames.pack(np.zeros((1, 64, 64), np.uint8)),
    "state": "playing",
    "levels": 3,
    "available": ("up",),
}
CALL = ToolCall(id="a", code="...")
STOPS = ("max_actions", "max_turns", "max_tokens", "gave_up", "stalled", "closed", "idle")


def turn(actions=0, wins=False, ok=True, words=0):
    return actions, wins, ok, words


def journal(*turns, stop="max_turns"):
    events = [Started(**BOARD, levels_completed=0, baselines=(4, 4, 4))]
    events.append(Returned(output="", report="the opening"))
    won = 0
    for actions, wins, ok, words in turns:
        events += [Replied(reasoning="x" * words, calls=(CALL,)), Called(code="...")]
        for number in range(1, actions + 1):
            won += wins and number == actions
            events.append(Acted(**BOARD, levels_completed=won, action="up", effect="board"))
        events.append(Returned(output="", report="", ok=ok))
    return [*events, Ended(reason=stop)]


def reward(*turns, stop="max_turns"):
    return Weights().total(reward_terms(journal(*turns, stop=stop)))


def test_each_term():
    events = journal(turn(4, wins=True, words=2000), turn(8, wins=True, ok=False, words=6000))
    assert astuple(reward_terms(events)) == pytest.approx((2, (1 + 2 / 4) / 6, 0.5, 0.5))
    assert Weights().total(reward_terms(events)) == pytest.approx(2 + 0.25 + 0.1 + 0.025)
    assert reward_terms([]) == Terms(0, 0, 0, 0)


def test_a_missing_or_unreadable_call_did_not_run_and_a_summary_is_no_turn():
    unread = Replied(calls=(CALL.model_copy(update={"problem": "bad arguments"}),))
    others = [Replied(), unread, Replied(purpose="summary", text="x" * 9000)]
    terms = reward_terms([*journal(turn(1))[:-1], *others])
    assert (terms.code, terms.reasoning) == (1 / 3, 1)


def test_hidden_reasoning_counts():
    hidden = Replied(calls=(CALL,), usage=Usage(reasoning_tokens=8000))
    assert reward_terms([*journal(turn(1))[:-1], hidden]).reasoning == 0.25


words, stops = st.integers(0, 100_000), st.sampled_from(STOPS)
fruitless = st.lists(st.tuples(st.integers(0, 5), st.just(False), st.booleans(), words), max_size=6)


@pytest.mark.req("REW-2")
@given(fruitless, fruitless, st.integers(0, 1), words, stops, stops)
def test_the_clumsiest_extra_level_outranks_any_play_without_it(
    tidy, clumsy, levels, words, tidy_stop, clumsy_stop
):
    start = [turn(4, wins=True)] * levels
    win = turn(60, wins=True, ok=False, words=words)
    assert reward(*start, *clumsy, win, stop=clumsy_stop) > reward(*start, *tidy, stop=tidy_stop)


@pytest.mark.req("REW-2")
def test_idling_harmless_code_and_quitting_earn_less_than_a_failed_try():
    idling = Weights().total(reward_terms([*journal()[:-1], *[Replied()] * 20]))
    harmless = reward(*[turn()] * 20)
    quitting = [reward(turn(1), stop=stop) for stop in ("gave_up", "stalled", "closed", "idle")]
    assert {idling, harmless, *quitting} == {0}
    assert reward(turn(5, ok=False, words=50_000)) > 0


@pytest.mark.req("REW-2")
def test_quitting_after_a_level_is_worse_than_trying_the_next():
    first = turn(4, wins=True)
    assert reward(first, stop="gave_up") < reward(first, turn(50, ok=False, words=50_000))


def test_weights_are_settings(tmp_path, monkeypatch):
    terms = Terms(levels=2, efficiency=0.25, code=1, reasoning=1)
    (config := tmp_path / "a.toml").write_text("[rewards]\nlevels = 3\ncode = 0")
    assert load_settings(config).rewards.total(terms) == pytest.approx(6.3)
    monkeypatch.setenv("BLINDPLAY_REWARDS", " Score_Only ")
    assert load_settings().rewards.total(terms) == 0.25


@pytest.mark.parametrize(
    ("value", "cause"),
    [('"best"', "shaped or score-only"), ("{level = 1}", "level"), ("{code = nan}", "finite")],
)
def test_bad_weights_are_refused(tmp_path, value, cause):
    (config := tmp_path / "a.toml").write_text(f"rewards = {value}")
    with pytest.raises(UserError, match=cause):
        load_settings(config)
