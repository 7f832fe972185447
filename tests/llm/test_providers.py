"""The providers' own protocols, against stand-ins with the shapes that their SDKs declare."""

import pytest

from blindplay.llm.client import connect
from blindplay.llm.conversation import Conversation
from tests.support.model_server import Raw, call, fault, in_order

pytestmark = pytest.mark.filterwarnings("ignore:Model .* is deprecated")

THINKING = {"type": "thinking", "thinking": "Blue moves.", "signature": "c2lnbmVk"}
REDACTED = {"type": "redacted_thinking", "data": "aGlkZGVu"}
USE = {"type": "tool_use", "id": "toolu_1", "name": "python", "input": {"code": "act('up')"}}
REASONING = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2VjcmV0"}


def anthropic(*content, stop_reason="tool_use"):
    usage = {"input_tokens": 100, "cache_read_input_tokens": 900, "output_tokens": 50}
    head = {"id": "msg_1", "type": "message", "role": "assistant", "model": "claude-sonnet-4-5"}
    return Raw({**head, "content": content, "stop_reason": stop_reason, "usage": usage})


def openai(*output):
    usage = {
        "input_tokens": 1000,
        "input_tokens_details": {"cached_tokens": 900},
        "output_tokens": 50,
        "output_tokens_details": {"reasoning_tokens": 30},
        "total_tokens": 1050,
    }
    head = {"id": "resp_1", "object": "response", "created_at": 1, "model": "gpt-5"}
    return Raw({**head, "status": "completed", "output": output, "usage": usage})


@pytest.fixture
def second_request(talk, session, picture):
    """Takes a turn, then asks again from a new conversation that has only the journal."""

    def take(answer, **settings):
        chat, server = talk(in_order(answer), api_key="the-key", **settings)
        reply = chat.ask()
        chat.tell("ran", [picture], reply.calls[0])
        again = server.settings(api_key="the-key", **settings)
        chat = Conversation(connect(again), again, session)
        chat.restore(session.journal.log.events())
        chat.ask()
        return reply, server.requests[1]

    return take


@pytest.mark.req("LLM-1", "LLM-8", "LLM-9", "CTX-5", "CTX-6")
def test_anthropic(second_request):
    reply, seen = second_request(
        anthropic(THINKING, REDACTED, USE),
        name="anthropic:claude-sonnet-4-5",
        reasoning_effort="medium",
    )
    assert seen.path.startswith("/v1/messages") and "the-key" in str(seen.headers)
    assert seen.messages[1]["content"] == [THINKING, REDACTED, USE]
    assert [block["type"] for block in seen.messages[2]["content"]] == ["tool_result", "image"]
    assert seen.body["cache_control"]["type"] == "ephemeral"
    assert seen.body["thinking"]["budget_tokens"] < seen.body["max_tokens"]
    assert (reply.usage.input_tokens, reply.usage.cached_tokens) == (1000, 900)
    assert reply.usage.cost == pytest.approx((100 * 3 + 900 * 0.3 + 50 * 15) / 1e6)


@pytest.mark.req("LLM-7", "LLM-8")
def test_a_recovered_call_leaves_signed_thinking_as_it_was(second_request):
    thinking = THINKING | {"thinking": "```python\nact('up')\n```"}
    _, seen = second_request(
        anthropic(thinking, stop_reason="end_turn"), name="anthropic:claude-sonnet-4-5"
    )
    kept, use = seen.messages[1]["content"]
    assert kept == thinking and use["input"] == USE["input"]


@pytest.mark.req("LLM-3", "LLM-5")
def test_anthropics_overload_and_overflow(talk):
    overloaded = fault(529, "Overloaded", type="overloaded_error")
    too_long = fault(400, "prompt is too long: 9100 tokens > 9000 maximum")
    chat, server = talk(
        in_order(anthropic(USE), overloaded, too_long, anthropic(USE)),
        name="anthropic:claude-sonnet-4-5",
    )
    chat.tell("ran", call=chat.ask().calls[0])
    chat.ask()
    assert [len(seen.messages) for seen in server.requests] == [1, 3, 3, 1]


@pytest.mark.req("LLM-1", "LLM-8", "LLM-9", "CTX-6")
def test_openai(second_request):
    function = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "python"}
    reply, seen = second_request(
        openai(REASONING, function | {"arguments": '{"code": "1"}'}),
        name="openai:gpt-5",
        reasoning_effort="high",
    )
    assert seen.path == "/v1/responses" and seen.headers["authorization"] == "Bearer the-key"
    *_, thought, called, result, shown = seen.body["input"]
    assert thought == REASONING and called.items() >= function.items()
    assert result["call_id"] == "call_1" and shown["content"][0]["type"] == "input_image"
    assert "reasoning.encrypted_content" in seen.body["include"]
    assert seen.body["reasoning"]["effort"] == "high"
    assert (reply.usage.cached_tokens, reply.usage.reasoning_tokens) == (900, 30)
    assert reply.usage.cost > 0


@pytest.mark.req("LLM-1", "LLM-8", "LLM-9", "CTX-5")
def test_openrouter(second_request):
    detail = {"type": "reasoning.text", "text": "Blue.", "signature": "c2ln", "index": 0}
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "cost": 0.25}
    reply, seen = second_request(
        call("1", reasoning="Blue.", reasoning_details=[detail], usage=usage),
        name="openrouter:anthropic/claude-sonnet-4.5",
    )
    assert seen.messages[2]["reasoning_details"][0].items() >= detail.items()
    assert "cache_control" in str(seen.body)
    assert reply.usage.cost == 0.25
