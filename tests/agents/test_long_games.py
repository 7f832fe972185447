from itertools import pairwise

import pytest

from benchmarks import prefix
from blindplay.agents.inductive import InductiveAgent
from blindplay.journal.model_events import Compacted, Replied
from blindplay.llm.client import connect
from blindplay.llm.settings import ModelSettings
from blindplay.llm.transcript import transcript
from tests.support.llama import llama_server
from tests.support.model_server import call, say, text_of
from tests.support.players import play, play_out
from tests.support.sessions import open_env

SET_UP = """
def route(): pass
open("notes.md", "w").write("Violet is the player.")
open("map.json", "w").write("[]")
goal("reach the maroon ring", evidence="it looks like an exit")
"""
WINDOW = 10_000


@pytest.fixture(scope="module")
def compacted(tmp_path_factory):
    def script(seen):
        if seen.wants_summary:  # the second time it ignores the question
            first = "Doors need keys" not in seen.text
            return (
                say("Doors need keys.\n```python\nact('up')\n```") if first else call("act('up')")
            )
        if seen.number == 0:
            return call(SET_UP)
        code = f"print('steps:', len(history)); act({['right', 'left'][seen.number % 2]!r})"
        return call(code, reasoning_content="Thinking. " * 200)

    return play(tmp_path_factory.mktemp("long"), script, window=WINDOW, max_actions=22)


@pytest.mark.req("CTX-1", "CTX-3")
def test_requests_only_grow_until_a_summary_and_always_fit(compacted):
    assert len(compacted.events(Compacted)) >= 2
    for before, after in pairwise(compacted.requests):
        assert after.body["tools"] == before.body["tools"]
        assert after.tokens + after.body["max_tokens"] <= WINDOW
        if before.wants_summary and not after.wants_summary:
            assert after.messages[0] == before.messages[0] and after.turn == 0
        else:
            assert after.messages[: len(before.messages)] == before.messages
    assert any("reasoning_content" in message for message in compacted.requests[2].messages)


@pytest.mark.req("CTX-4")
def test_what_matters_outlives_every_compaction(compacted):
    assert "up" not in compacted.actions  # nothing in a summary is run
    for summary, after in pairwise(compacted.requests[:-1]):
        if not summary.wants_summary or after.wants_summary:
            continue
        first, second = compacted.requests[summary.number + 1 :][:2]
        kept = ["Doors need keys", "maroon ring", "Violet is the", "route", "map.json", "Level 1"]
        assert [words for words in kept if words not in first.news] == []
        assert summary.pictures > first.pictures == 1
        assert f"steps: {compacted.events(Replied)[summary.number].actions_used}" in second.news


@pytest.mark.req("LOG-1")
def test_the_journal_yields_every_request_that_was_sent(compacted):
    events = compacted.events()
    replies = [index for index, event in enumerate(events) if isinstance(event, Replied)]
    for index, seen in zip(replies, compacted.requests, strict=True):
        prompts = [m.text for m in transcript(events[:index]) if not isinstance(m, Replied)]
        sent = [text_of(message) for message in seen.messages if message["role"] != "assistant"]
        assert prompts == list(filter(None, sent))


@pytest.mark.req("CTX-1")
@pytest.mark.slow
def test_95_percent_of_the_prompt_repeats_over_300_turns(tmp_path):
    meter = prefix.measure(tmp_path)
    assert meter.compactions >= 2 and meter.overflows == 0
    assert meter.share >= 0.95


@pytest.mark.req("LLM-1")
@pytest.mark.llama
def test_real_turns_against_llama_server_reuse_its_cache(tmp_path):
    """A script plays the first turns, so that the little model has calls to imitate."""
    arrows = ["left", "right", "left"]
    opening = play(
        tmp_path,
        lambda seen: call(f"act({arrows[seen.number]!r})"),
        max_actions=3,
    )
    tokens = opening.session.spent.tokens + 6000
    with llama_server(context=4096) as url:
        settings = ModelSettings(name="smollm2", base_url=url, max_output_tokens=48, temperature=0)
        model = connect(settings)
        assert model.traits.window == 4096
        env = open_env(tmp_path, model=model, player=settings, max_tokens=tokens)
        session = env.session
        assert play_out(InductiveAgent(), env) == "max_tokens"
    replies = [event for event in session.journal.log.events() if isinstance(event, Replied)][3:]
    print(
        "cached of input tokens:",
        *(f"{r.usage.cached_tokens}/{r.usage.input_tokens}" for r in replies),
    )
    assert len(replies) >= 3 and not any(reply.usage.estimated for reply in replies)
    assert any(reply.calls for reply in replies) and len(session.history) > 3
    for before, after in pairwise(replies):
        assert after.usage.cached_tokens >= before.usage.input_tokens - 1
