"""The context stays whole and useful under long thoughts, cut replies and lying servers."""

import pytest

from blindplay.core.errors import UserError
from blindplay.journal.model_events import Compacted
from blindplay.llm.client import connect
from blindplay.llm.conversation import Conversation
from blindplay.llm.model import Traits
from tests.llm.test_shrinking import take_turns, trims
from tests.support.model_server import ModelServer, call, fault, in_order, say
from tests.support.sessions import open_session

SUMMARY = "Blue moves, and green is the exit."


def card(**fields):
    return {"id": "scripted", "max_model_len": 131_072} | fields


def thought(tokens, seed):
    return " ".join(f"{seed:03}{n:04}" for n in range(tokens // 2))


def summaries(session):
    return [each.summary for each in session.journal.log.events() if isinstance(each, Compacted)]


@pytest.mark.req("CTX-4")
@pytest.mark.parametrize(("window", "tokens"), [(32_768, 5000), (16_384, 2500), (131_072, 20_000)])
def test_compaction_leaves_room_for_a_thought_and_a_summary(window, tokens, talk, session):
    def script(seen):
        assert seen.tokens + seen.body["max_tokens"] <= window
        if seen.body["max_tokens"] < tokens + 800:
            return say(None, "length", reasoning="Let me first")
        thinking = {"reasoning": thought(tokens, seen.number)}
        return say(SUMMARY, **thinking) if "Summarise." in seen.news else call("1", **thinking)

    chat, server = talk(script, card(max_model_len=window))
    take_turns(chat, 12)
    assert set(summaries(session)) == {SUMMARY} and not trims(session)
    assert len(server.requests) == 12 + len(summaries(session))


@pytest.mark.req("CTX-4")
@pytest.mark.parametrize(
    "useless",
    [say(None, "length", reasoning="Let me first"), say("Blue mo", "length"), call("act('up')")],
)
def test_a_summary_that_is_cut_or_missing_is_asked_for_again(useless, talk):
    chat, server = talk(in_order(call("1"), useless, say(SUMMARY)), card(owned_by="vllm"))
    take_turns(chat, 1)
    chat.compact("Summarise.")
    assert chat.summary == SUMMARY
    assert server.requests[2].messages == server.requests[1].messages
    assert server.requests[2].body["thinking_token_budget"] <= 1024


@pytest.mark.req("CTX-4")
@pytest.mark.parametrize("field", ["reasoning", "content"])
def test_cut_off_thinking_never_becomes_the_memory(field, talk):
    cut = say(None, "length", **{field: "Let me first"})
    chat, _ = talk(in_order(call("1"), cut))
    take_turns(chat, 1)
    chat.summary = SUMMARY
    chat.compact("Summarise.")
    assert chat.summary == SUMMARY


@pytest.mark.parametrize(
    ("owner", "closing"),
    [
        ("vllm", {"thinking_token_budget": 1024}),  # vllm/v1/engine/input_processor.py
        ("llamacpp", {"thinking_budget_tokens": 1024}),  # tools/server/server-common.cpp
        ("library", {"reasoning_effort": "none"}),
        ("other", {"chat_template_kwargs": {"enable_thinking": False, "thinking": False}}),
    ],
)
def test_after_a_cut_the_next_request_alone_closes_the_thinking(owner, closing, talk):
    cut = say(None, "length", reasoning="Let me first")
    chat, server = talk(in_order(cut, call("1")), card(owned_by=owner))
    chat.ask()
    chat.tell("Answer now.")
    take_turns(chat, 2)
    closed = [seen.body.items() >= closing.items() for seen in server.requests]
    assert closed == [False, True, False]


def test_without_a_usable_budget_the_thinking_is_turned_off(talk):
    def script(seen):
        if "thinking_token_budget" in seen.body:
            return fault(400, "thinking_token_budget is set but reasoning_config is not configured")
        thinks = seen.body["chat_template_kwargs"]["enable_thinking"]
        return say(None, "length", reasoning="Let me first") if thinks else call("1")

    chat, _ = talk(script, card(owned_by="vllm"))
    chat.ask()
    chat.tell("Answer now.")
    assert chat.ask().calls


def test_one_thought_gets_only_a_share_of_a_games_time(tmp_path):
    with ModelServer(in_order(say("Hm.")), card=card(owned_by="llamacpp")) as server:
        settings = server.settings()
        for seconds in (600, None):
            session = open_session(tmp_path / str(seconds), max_seconds=seconds)
            chat = Conversation(connect(settings), settings, session)
            chat.begin("The brief.")
            chat.tell("Play.")
            chat.ask()
    assert [seen.body.get("thinking_budget_tokens") for seen in server.requests] == [300, None]


@pytest.mark.parametrize("field", ["reasoning_content", "content"])
@pytest.mark.parametrize("line", ["I should go left. ", "Step {n}: I should go left. ", "a"])
def test_a_cut_off_loop_goes_back_shortened(field, line, talk):
    loop = "Blue is me. " + "".join(line.format(n=n) for n in range(20_000))
    chat, server = talk(in_order(say(None, "length", **{field: loop}), call("1")))
    chat.ask()
    chat.tell("Answer now.")
    chat.ask()
    sent = server.requests[1].messages[2][field]
    assert sent.startswith("Blue is me.") and len(sent) < (8100 if "{" in line else 500)


def cutting(limit, whole_messages=False):
    """As Ollama does: no error, and the count is of what was kept."""

    def script(seen):
        count = (
            seen.tokens if seen.tokens <= limit else limit - whole_messages * (seen.tokens % 500)
        )
        usage = {"prompt_tokens": count, "completion_tokens": 20}
        return say(SUMMARY, usage=usage) if "Summarise." in seen.news else call("1", usage=usage)

    return script


@pytest.mark.req("CTX-3")
@pytest.mark.parametrize("whole_messages", [False, True])
@pytest.mark.parametrize("told", [None, 131_072])
def test_a_silently_cut_window_is_noticed_and_lowered(whole_messages, told, talk):
    chat, server = talk(cutting(12_000, whole_messages), card(max_model_len=told))
    take_turns(chat, 100)
    assert 0 < sum(seen.tokens > 12_000 for seen in server.requests) <= 4


@pytest.mark.req("CTX-3")
@pytest.mark.parametrize("opening", ["Play.", "board " * 4000])
def test_a_silently_cut_window_too_small_to_play_in_stops_with_the_mend(opening, talk):
    chat, server = talk(cutting(4096), {"id": "scripted"}, opening)
    with pytest.raises(UserError, match=r"4,096.*OLLAMA_CONTEXT_LENGTH"):
        take_turns(chat, 100)
    assert sum(seen.tokens > 4096 for seen in server.requests) == 2


@pytest.mark.req("CTX-3")
def test_a_template_that_drops_reasoning_is_not_taken_for_a_cut(talk):
    def script(seen):
        last_user = max(i for i, message in enumerate(seen.messages) if message["role"] == "user")
        kept = "".join(message.get("reasoning", "") for message in seen.messages[last_user:])
        usage = {"prompt_tokens": len(seen.text + kept) // 4, "completion_tokens": 1000}
        return call("1", reasoning=thought(1000, 0), usage=usage)

    chat, _ = talk(script, {"id": "scripted"})
    for _ in range(3):
        take_turns(chat, 3)
        chat.tell("An alert.")
    assert chat.replies == 9


def test_a_providers_picture_limit_brings_a_compaction_and_no_trim(session, picture):
    class Limited:
        traits = Traits(window=10**6, max_pictures=100)

        def complete(self, request):
            return client.complete(request)

    def script(seen):
        return say(SUMMARY) if "Summarise." in seen.news else call("1")

    with ModelServer(script) as server:
        client = connect(server.settings())
        chat = Conversation(Limited(), server.settings(), session)
        chat.begin("The brief.", "Runs Python.")
        chat.tell("Play.")
        take_turns(chat, 30, [picture] * 5)
    assert 90 < max(seen.pictures for seen in server.requests) <= 100
    assert summaries(session) == [SUMMARY] and not trims(session)


@pytest.mark.req("CTX-3", "ENV-3")
def test_a_conversation_that_is_never_compacted_keeps_room_for_its_replies(talk):
    chat, server = talk(in_order(say("word " * 800)), card(max_model_len=12_000))
    for _ in range(40):
        chat.ask(may_forget=True)
        chat.tell("Go on. \ud83d")
    assert min(seen.body["max_tokens"] for seen in server.requests) > 2000


@pytest.mark.req("CTX-4")
def test_a_small_window_with_short_replies_is_used_before_it_is_compacted(talk, session):
    def script(seen):
        return say(SUMMARY) if "Summarise." in seen.news else call("1")

    chat, server = talk(script, card(max_model_len=4096), max_output_tokens=64)
    take_turns(chat, 10)
    assert 3000 < max(seen.tokens for seen in server.requests) < 4032 and not trims(session)
