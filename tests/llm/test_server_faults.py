import json
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest

from blindplay.core.errors import Stop, UserError
from blindplay.journal.model_events import Prompted, Replied
from blindplay.llm import client
from blindplay.llm.model import ModelRefused, ModelUnavailable, Request
from tests.support.model_server import (
    DROP,
    ModelServer,
    Raw,
    call,
    delta,
    events,
    fault,
    in_order,
    say,
)


def request(text="Play.", **fields):
    messages = Prompted(role="system", text="The brief."), Prompted(role="user", text=text)
    return Request(messages, 100, **fields)


@pytest.fixture
def pauses(monkeypatch):
    """The pauses asked for, which pass at once on a clock of the test's own."""
    asked = []

    async def sleep(seconds):
        asked.append(seconds)

    monkeypatch.setattr(client, "FIRST_PAUSE", 0.5)
    monkeypatch.setattr(client, "sleep", sleep)
    monkeypatch.setattr(client, "monotonic", lambda: 1 + sum(asked))
    return asked


@pytest.mark.req("LLM-3")
@pytest.mark.parametrize(
    "failure",
    [
        *(fault(status) for status in (408, 500, 502, 503, 529)),
        fault(429, "Too many tokens per minute: reduce the context length"),
        DROP,
        Raw(b"<html>Bad gateway</html>", 502, {"Content-Type": "text/html"}),
        Raw(b"<html>Welcome</html>", 200, {"Content-Type": "text/html"}),
        Raw(b'{"choices": [{"mess'),
        Raw(b"{", headers={"Content-Length": 500, "Connection": "close"}),
        Raw(b""),
        Raw(b"\xff\xfe\xfa"),
        Raw([]),
        Raw({"choices": []}),
        Raw({"choices": [None]}),
        Raw({"error": {"message": "Provider returned error", "code": 502}}),
        fault(400, "Rate limit exceeded, please wait"),
        events(delta(content="Half a rep"), done=False),
        events(delta(content="Half a rep"), {"error": {"message": "The engine died"}}),
        events(delta("abort", content="Half a rep")),
        say(None),
        say(" \n"),
    ],
)
def test_a_passing_fault_is_retried_and_noted(failure):
    notes = []
    with ModelServer(in_order(failure, failure, say("there"))) as server:
        reply = client.connect(server.settings()).complete(request(note=notes.append))
    assert (reply.text, len(notes), len(server.requests)) == ("there", 2, 3)


@pytest.mark.req("LLM-3")
def test_a_reply_that_takes_too_long_is_asked_for_again():
    def script(seen):
        return server.closing.wait() and DROP if seen.number == 0 else say("there")

    with ModelServer(script) as server:
        model = client.connect(server.settings(timeout_seconds=0.3))
        assert model.complete(request()).text == "there"


@pytest.mark.req("LLM-3")
def test_retry_after_is_honoured(pauses):
    with ModelServer(in_order(fault(429, headers={"Retry-After": 42}), say("Hm."))) as server:
        client.connect(server.settings()).complete(request())
    assert pauses == [42]


@pytest.mark.req("LLM-3")
def test_pauses_grow_and_then_the_server_is_given_up(pauses):
    with ModelServer(in_order(say("Hm."), fault(500, "CUDA error"))) as server:
        model = client.connect(server.settings())
        model.complete(request())
        with pytest.raises(ModelUnavailable, match="CUDA error"):
            model.complete(request())
    assert all(a <= b for a, b in pairwise(pauses[:6]))
    assert max(pauses) <= 30 and 90 <= sum(pauses) <= 120


@pytest.mark.req("LLM-3")
def test_an_address_that_never_answered_is_given_up_sooner(pauses):
    with ModelServer(in_order(DROP)) as server, pytest.raises(ModelUnavailable, match="base-url"):
        client.connect(server.settings()).complete(request())
    assert 0 < sum(pauses) <= 15


@pytest.mark.req("LLM-4")
@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        (Raw({"error": "Unauthorized"}, 401), "refused the key"),
        (fault(400, "API key not valid. Please pass a valid API key."), "refused the key"),
        (fault(404, "The model `llava-vision` does not exist."), "no model .* It serves: scripted"),
        (fault(400, "llava-vision is not a valid model ID"), "no model"),
        (fault(429, "You exceeded your quota", code="insufficient_quota"), "no credit"),
        (fault(400, "Your credit balance is too low"), "no credit"),
    ],
)
def test_a_fault_of_the_user_stops_at_once(failure, cause, talk, picture):
    chat, server = talk(in_order(failure), name="llava-vision", pictures=[picture])
    with pytest.raises(UserError, match=cause):
        chat.ask()
    assert len(server.requests) == 1


@pytest.mark.parametrize("waiting_for", ["a reply", "a retry"])
def test_a_stop_ends_the_wait(waiting_for):
    def script(seen):
        if waiting_for == "a reply":
            server.closing.wait()
        return fault(429, headers={"Retry-After": 3600})

    def check():
        if notes if waiting_for == "a retry" else server.requests:
            raise Stop("interrupted")

    notes = []
    with ModelServer(script) as server, pytest.raises(Stop):
        model = client.connect(server.settings(retry_seconds=7200))
        model.complete(request(check=check, note=notes.append))
    assert len(server.requests) == 1


def test_110_games_wait_on_the_server_together():
    everyone = threading.Barrier(110, timeout=120)

    def script(seen):
        everyone.wait()
        return say(seen.news)

    with ModelServer(script) as server, ThreadPoolExecutor(110) as games:
        model = client.connect(server.settings())
        replies = list(games.map(lambda n: model.complete(request(str(n))), range(110)))
    assert [json.loads(reply.text) for reply in replies] == list(range(110))


@pytest.mark.req("LLM-3", "LLM-9")
def test_empty_replies_are_counted_and_end_in_a_pause_with_the_context_whole(talk, session, pauses):
    chat, server = talk(in_order(call("1"), say(None)))
    chat.tell("ran", call=chat.ask().calls[0])
    before = chat.messages
    with pytest.raises(ModelUnavailable, match="empty reply"):
        chat.ask()
    paid = [event for event in session.journal.log.events() if isinstance(event, Replied)]
    assert chat.messages == before and len(paid) == len(server.requests) and sum(pauses) > 60


@pytest.mark.req("LLM-3")
@pytest.mark.parametrize(
    "refusal",
    [
        call("act('up')", finish_reason="content_filter"),
        say(None, refusal="I cannot help with that."),
        fault(403, 'This model requires moderation. Your input was flagged for "violence".'),
        fault(400, "The prompt triggered the content management policy", code="content_filter"),
    ],
)
def test_a_filters_refusal_is_named_and_changes_nothing(refusal, talk):
    chat, server = talk(in_order(refusal))
    before = chat.messages
    with pytest.raises(ModelRefused, match="refused"):
        chat.ask()
    assert chat.messages == before and len(server.requests) <= 3


@pytest.mark.req("LLM-4")
@pytest.mark.parametrize("status", [400, 500])
def test_an_effort_that_the_template_rejects_is_named_with_the_values_it_takes(status, talk):
    """The words are those that QwenLM/Qwen3.8's tracker quotes from its template."""
    said = "Unexpected reasoning effort high. Supported types are xhigh (default), medium, and low."
    chat, server = talk(in_order(fault(status, said)), reasoning_effort="high")
    with pytest.raises(UserError, match=r"reasoning_effort = 'high'.*xhigh .*medium, and low"):
        chat.ask()
    assert len(server.requests) == 1


@pytest.mark.req("LLM-3")
@pytest.mark.parametrize(
    ("field", "said"),
    [
        ("stream_options", "Unrecognized request argument supplied: stream_options"),
        ("max_tokens", "'max_tokens' is not supported. Use 'max_completion_tokens' instead."),
        ("stream", "Cannot use tools with stream"),
    ],
)
def test_an_optional_field_that_is_refused_is_left_out_from_then_on(field, said, talk):
    chat, server = talk(lambda seen: fault(400, said) if seen.body.get(field) else call("1"))
    for _ in range(3):
        chat.tell("ran", call=chat.ask().calls[0])
    assert len(server.requests) == 4
