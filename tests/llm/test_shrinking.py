import json

import pytest

from blindplay.core.errors import UserError
from blindplay.llm.model import Rejected
from blindplay.llm.transcript import transcript
from tests.support.model_server import Raw, call, fault, in_order, say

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
    "unknown words": fault(422, "zu lang"),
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


def assert_none_repeats(requests):
    bodies = [json.dumps(seen.body) for seen in requests]
    assert len(set(bodies)) == len(bodies)


@pytest.mark.req("LLM-5", "CTX-6")
@pytest.mark.parametrize("server_kind", OVERFLOWS)
def test_an_overflow_shrinks_the_request_and_leads_to_a_summary(server_kind, talk, session):
    def script(seen):
        if seen.tokens > WINDOW:
            return OVERFLOWS[server_kind]
        return say(f"Summary {seen.number}") if "Summarise." in seen.news else call("pass")

    chat, server = talk(script)
    take_turns(chat, 38)
    refused = [seen for seen in server.requests if seen.tokens > WINDOW]
    assert len(refused) == (2 if server_kind == "unknown words" else 1)  # the window is learned
    retry, after = server.requests[refused[0].number + 1 :][:2]
    assert retry.tokens < 0.8 * WINDOW and "Summarise." in after.news
    assert_none_repeats(server.requests)
    assert transcript(session.journal.log.events()) == chat.messages


@pytest.mark.req("LLM-5", "CTX-3")
def test_a_reply_cap_that_overflows_is_lowered_and_nothing_is_lost(talk):
    def script(seen):
        return OVERFLOWS["vllm"] if seen.tokens + seen.body["max_tokens"] > WINDOW else call("1")

    chat, server = talk(script)
    take_turns(chat, 10)
    assert len(server.requests) == 11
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
    assert len(server.requests) < 12
    assert_none_repeats(server.requests)


@pytest.mark.req("LLM-5")
def test_a_server_that_starts_refusing_ends_only_that_game(talk):
    chat, server = talk(lambda seen: call("1") if seen.number < 12 else fault(400, "no"))
    with pytest.raises(Rejected):
        take_turns(chat, 13)
    assert len(server.requests) < 24
    assert_none_repeats(server.requests[12:])


@pytest.mark.req("LLM-6", "CTX-6")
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
    assert last.turn == 14 and last.messages[-1]["content"][0]["type"] == "image_url"
    assert transcript(session.journal.log.events()) == chat.messages


@pytest.mark.req("LLM-6")
@pytest.mark.parametrize("server_kind", TEXT_ONLY)
def test_a_text_only_model_plays_on_without_pictures(server_kind, talk, picture):
    def script(seen):
        return TEXT_ONLY[server_kind] if seen.pictures else call("1")

    chat, server = talk(script, pictures=[picture])
    take_turns(chat, 3, [picture])
    assert [seen.pictures for seen in server.requests] == [1, 0, 0, 0]
    assert "Read the board as text" in server.requests[1].news
