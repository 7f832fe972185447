import json

import pytest

from blindplay.core.errors import UserError
from blindplay.journal.model_events import Trimmed
from blindplay.llm.model import ModelUnavailable
from blindplay.llm.transcript import transcript
from tests.support.model_server import Raw, call, events, fault, in_order, say

WINDOW = 9000
OVERFLOWS = {
    "vllm": fault(400, f"This model's maximum context length is {WINDOW} tokens. However, ..."),
    "sglang": Raw(
        {"message": f"The input (9100 tokens) is longer than the model's context length ({WINDOW}"},
        400,
    ),
    "llama.cpp": fault(400, "too big", type="exceed_context_size_error", n_ctx=WINDOW),
    "openai": fault(400, "Your input exceeds the limit", code="context_length_exceeded"),
    "anthropic": fault(400, f"prompt is too long: 9100 tokens > {WINDOW} maximum"),
    "a detail": Raw({"detail": "The prompt exceeds the model's context window"}, 400),
    "as a 500": fault(500, "Context size has been exceeded."),
    "a proxy": Raw(b"<html>Request Entity Too Large</html>", 413),
    "with status 200": Raw(
        {"error": {"code": 400, "message": f"maximum context length is {WINDOW}"}}
    ),
    "in a stream": events(
        {"error": {"code": 400, "message": f"maximum context length is {WINDOW}"}}
    ),
    "behind a gateway": fault(502, f"upstream: maximum context length is {WINDOW} tokens"),
    "as a rate": fault(
        429, f"Request too large for m on tokens per min (TPM): Limit {WINDOW}, Requested 9100."
    ),
}
TEXT_ONLY = {
    "vllm": fault(400, "scripted is not a multimodal model"),
    "vllm, limited": fault(400, "At most 0 image(s) may be provided in one prompt."),
    "llama.cpp": fault(500, "image input is not supported - hint: provide the mmproj"),
    "ollama": fault(500, "this model is missing data required for image input"),
    "openrouter": fault(404, "No endpoints found that support image input"),
    "unknown words": fault(400, "content must be a string"),
}


def take_turns(chat, count, pictures=()):
    for _ in range(count):
        if chat.full:
            chat.compact("Summarise.")
            chat.begin("The brief.", "Runs Python.")
            chat.tell(chat.summary)
        chat.tell("result " * 300, pictures, chat.ask().calls[0])


def trims(session):
    return [event for event in session.journal.log.events() if isinstance(event, Trimmed)]


def assert_none_repeats(requests):
    bodies = [json.dumps(seen.body) for seen in requests]
    assert len(set(bodies)) == len(bodies)


@pytest.mark.req("LLM-5", "LOG-1")
@pytest.mark.parametrize("server_kind", OVERFLOWS)
def test_an_overflow_shrinks_the_request_and_leads_to_a_summary(server_kind, talk, session):
    def script(seen):
        if seen.tokens > WINDOW:
            return OVERFLOWS[server_kind]
        return say(f"Summary {seen.number}") if "Summarise." in seen.news else call("pass")

    chat, server = talk(script)
    take_turns(chat, 38)
    refused = [seen for seen in server.requests if seen.tokens > WINDOW]
    assert len(refused) == 1  # the window is learned
    retry, after = server.requests[refused[0].number + 1 :][:2]
    assert retry.tokens < 0.8 * WINDOW and "Summarise." in after.news
    assert_none_repeats(server.requests)
    assert transcript(session.journal.log.events()) == chat.messages


@pytest.mark.req("LLM-5", "CTX-3")
def test_a_reply_cap_that_overflows_is_lowered_and_nothing_is_lost(talk):
    def script(seen):
        return OVERFLOWS["vllm"] if seen.tokens + seen.body["max_tokens"] > WINDOW else call("1")

    chat, server = talk(script)
    take_turns(chat, 6)
    assert len(server.requests) == 7
    assert server.requests[0].messages == server.requests[1].messages


@pytest.mark.req("LLM-5")
def test_an_opening_that_overflows_is_cut_in_the_middle(talk):
    def script(seen):
        return OVERFLOWS["vllm"] if seen.tokens > WINDOW else say("fits")

    chat, server = talk(script, opening="first " + "x" * 100_000 + " last")
    assert chat.ask().text == "fits"
    news = server.requests[-1].news
    assert news.startswith("first") and news.endswith("last") and "[...]" in news


@pytest.mark.req("LLM-5")
@pytest.mark.parametrize(
    ("refusal", "mend"),
    [
        (OVERFLOWS["openai"], "larger context"),
        (fault(400, '"auto" tool choice requires --enable-auto-tool-choice'), "enable-auto"),
    ],
)
def test_a_server_that_takes_nothing_is_told_to_the_user(refusal, mend, talk, picture):
    chat, server = talk(in_order(refusal), opening="x" * 5000, pictures=[picture])
    with pytest.raises(UserError, match=mend):
        chat.ask()
    assert len(server.requests) < 16


@pytest.mark.req("LLM-5")
@pytest.mark.parametrize(
    "refusal",
    [
        fault(400, "You have reached your specified API usage limits."),
        fault(400, "no"),
        fault(422, "context length"),
    ],
)
def test_a_server_that_starts_refusing_everything_costs_no_turn(refusal, talk, session):
    chat, server = talk(lambda seen: call("1") if seen.number < 20 else refusal)
    with pytest.raises(ModelUnavailable):
        take_turns(chat, 21)
    assert len(server.requests) < 40 and chat.replies == 20 and not trims(session)
    assert len(transcript(session.journal.log.events())) == 42


@pytest.mark.req("LLM-5")
@pytest.mark.parametrize("times", [1, 2, 3, 4])
def test_a_refusal_in_unknown_words_that_passes_costs_no_turn(times, talk, session):
    chat, server = talk(
        lambda seen: fault(400, "no") if 9 <= seen.number < 9 + times else call("1")
    )
    take_turns(chat, 12)
    assert server.requests[-1].turn == 11 and not trims(session)
    assert server.requests[-1].body["max_tokens"] == 32768


@pytest.mark.req("LLM-5")
def test_an_overflow_in_unknown_words_is_believed_once_it_has_shown_twice(talk, session):
    def script(seen):
        if seen.tokens > WINDOW:
            return fault(422, "zu lang")
        return say("Summary.") if "Summarise." in seen.news else call("pass")

    chat, server = talk(script)
    take_turns(chat, 50)
    refused = [seen.number for seen in server.requests if seen.tokens > WINDOW]
    assert trims(session) and chat.summary and refused[-1] - refused[0] < 10


@pytest.mark.req("LLM-5")
@pytest.mark.parametrize(
    "said",
    [
        "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]",
        "max_tokens is too large: 32768. This model supports at most 8192 completion tokens.",
        "max_tokens is too large",
    ],
)
def test_a_reply_cap_over_the_models_own_is_lowered(said, talk, session):
    chat, server = talk(
        lambda seen: fault(400, said) if seen.body["max_tokens"] > 8192 else call("1")
    )
    take_turns(chat, 5)
    assert [seen.body["max_tokens"] for seen in server.requests[-5:]] == [8192] * 5
    assert len(server.requests) <= 7 and not trims(session)


def test_a_picture_goes_inside_its_result(talk, picture):
    """After a user's message, Qwen3.5's template drops all earlier reasoning."""
    chat, server = talk(in_order(call("1")))
    take_turns(chat, 3, [picture])
    last = server.requests[-1]
    assert last.pictures == 2 and all(each["role"] != "user" for each in last.messages[2:])


@pytest.mark.parametrize(
    "said", ["Image URLs are only allowed for messages with role 'user', not 'tool'", "bad request"]
)
def test_a_picture_follows_its_result_where_the_server_insists(said, talk, picture, session):
    def inside(seen):
        return any(m["role"] == "tool" and isinstance(m["content"], list) for m in seen.messages)

    chat, server = talk(lambda seen: fault(400, said) if inside(seen) else call("1", "2"))
    for _ in range(5):
        for made in chat.ask().calls:
            chat.tell("ran", [picture], made)
    last = server.requests[-1]
    assert last.pictures == 8 and sum(map(inside, server.requests)) <= 2 and not trims(session)
    assert [each["role"] for each in last.messages[-4:]] == ["assistant", "tool", "tool", "user"]


@pytest.mark.req("LOG-1")
@pytest.mark.parametrize(
    "refusal",
    [
        fault(400, "At most 4 image(s) may be provided in one prompt."),
        fault(500, "At most 4 image(s) may be provided in one prompt."),
        fault(400, "Too many images in the request"),
    ],
)
def test_a_picture_limit_is_met_once_and_then_kept(refusal, talk, picture, session):
    chat, server = talk(lambda seen: refusal if seen.pictures > 4 else call("1"))
    take_turns(chat, 15, [picture])
    assert sum(seen.pictures > 4 for seen in server.requests) == 1
    last = server.requests[-1]
    assert last.turn == 14 and last.messages[-1]["content"][-1]["type"] == "image_url"
    assert transcript(session.journal.log.events()) == chat.messages


@pytest.mark.parametrize("server_kind", TEXT_ONLY)
def test_a_text_only_model_plays_on_without_pictures(server_kind, talk, picture):
    def script(seen):
        return TEXT_ONLY[server_kind] if seen.pictures else call("1")

    chat, server = talk(script, pictures=[picture])
    take_turns(chat, 4, [picture])
    shown = [bool(seen.pictures) for seen in server.requests]
    assert not any(shown[-2:]) and (server_kind == "unknown words" or sum(shown) == 1)
    assert "Read the board as text" in server.requests[-1].news
