"""The hosted providers' own protocols, against streaming stand-ins."""

import asyncio
import base64
import io
import json
from contextlib import ExitStack
from dataclasses import dataclass, field

import httpx2
import numpy as np
import pytest
from PIL import Image

from blindplay.core.errors import UserError
from blindplay.journal.model_events import Prompted, Replied, ToolCall
from blindplay.llm.hosted.endpoint import HostedEndpoint
from blindplay.llm.model import Request, ServerError
from tests.support.provider_server import (
    ProviderServer,
    Whole,
    anthropic,
    openai,
    openai_response,
    openrouter,
    openrouter_chunk,
)

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:.*odel .* is deprecated")

SONNET, GPT, ROUTED = "anthropic:claude-sonnet-4-5", "openai:gpt-5", "openrouter:some/model"
ROUTED_SONNET = "openrouter:anthropic/claude-sonnet-4.5"
CODE = "act('up')"

THINKING = {"type": "thinking", "thinking": "Blue moves.", "signature": "c2lnbmVk"}
REDACTED = {"type": "redacted_thinking", "data": "aGlkZGVu"}
USE = {"type": "tool_use", "id": "toolu_1", "name": "python", "input": {"code": CODE}}
SUMMARY = [{"type": "summary_text", "text": "Blue moves."}]
REASONING = {"type": "reasoning", "id": "rs_1", "summary": SUMMARY, "encrypted_content": "c2VjcmV0"}
FUNCTION = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "python"}
FUNCTION_CALL = FUNCTION | {"arguments": json.dumps({"code": CODE})}
DETAIL = {"type": "reasoning.text", "text": "Blue moves.", "signature": "c2ln", "index": 0}
TIERED = {"prompt": "0.000001", "overrides": [{"min_prompt_tokens": 128_000, "prompt": "0.000002"}]}


def tool_calls(arguments=FUNCTION_CALL["arguments"], id="call_1"):
    function = {"name": "python", "arguments": arguments}
    return {"tool_calls": [{"index": 0, "id": id, "type": "function", "function": function}]}


CALLS = {
    "anthropic": anthropic(THINKING, USE),
    "openai": openai(REASONING, FUNCTION_CALL),
    "openrouter": openrouter(tool_calls()),
}


@dataclass
class Player:
    """A conversation with an endpoint, whose messages pass through JSON as a journal's do."""

    endpoint: HostedEndpoint
    server: ProviderServer
    runner: asyncio.Runner
    folder: object
    messages: list = field(
        default_factory=lambda: [
            Prompted(role="system", text="The brief.", tool_description="Runs Python."),
            Prompted(role="user", text="Play."),
        ]
    )

    def ask(self, cap=32_768, **fields):
        request = Request(tuple(self.messages), cap, self.folder, **fields)
        reply = self.runner.run(self.endpoint.complete(request))
        self.messages.append(Replied.model_validate_json(reply.model_dump_json()))
        return reply

    def tell(self, *pictures):
        names = [f"{len(self.messages)}-{number}.png" for number in range(len(pictures))]
        for name, picture in zip(names, pictures, strict=True):
            picture.save(self.folder / name, compress_level=1)
        call_id = next((call.id for call in self.messages[-1].calls), None)
        role = "tool" if call_id else "user"
        self.messages.append(Prompted(role=role, text="ran", pictures=names, call_id=call_id))

    def turns(self, count):
        for _ in range(count):
            self.ask()
            self.tell()

    @property
    def sent(self):
        return self.server.requests[-1].body


@pytest.fixture
def play(tmp_path):
    with ExitStack() as stack:
        runner = stack.enter_context(asyncio.Runner())
        http = httpx2.AsyncClient(verify=False)  # loading certificates is slow, and none is used
        stack.callback(lambda: runner.run(http.aclose()))

        def start(name, *answers, listing=None, **settings):
            answers = answers or [CALLS[name.partition(":")[0]]]
            server = stack.enter_context(ProviderServer(*answers, listing=listing))
            settings = server.settings(name, **{"max_output_tokens": 32_768, **settings})
            endpoint = HostedEndpoint(settings, http)
            runner.run(endpoint.survey())
            return Player(endpoint, server, runner, tmp_path)

        yield start


def board(side=64):
    return Image.new("RGB", (side, side // 2), "blue")


def routed_card(**fields):
    return {"data": [{"id": "some/model", **fields}]}


def claude_card(adaptive=True, efforts=("low", "high"), **fields):
    kinds = {"adaptive": {"supported": adaptive}, "disabled": {"supported": False}}
    thinking = {"supported": adaptive, "types": kinds}
    effort = {name: {"supported": True} for name in efforts}
    return {"capabilities": {"thinking": thinking, "effort": effort}, **fields}


@pytest.mark.req("LLM-1", "LLM-8", "LLM-9", "LLM-14", "LOG-1")
def test_anthropic(play):
    """platform.claude.com/docs/en/build-with-claude/extended-thinking/troubleshooting"""
    player = play(SONNET, anthropic(THINKING, REDACTED, {"type": "text", "text": "\n\n"}, USE))
    reply = player.ask()
    player.tell(board())
    player.ask()
    seen = player.server.requests[1]
    assert seen.path.startswith("/v1/messages") and "the-key" in str(seen.headers)
    assert "interleaved-thinking" in seen.headers["anthropic-beta"]
    _, said, answered = seen.body["messages"]
    assert said["content"] == [THINKING, REDACTED, USE]
    [result] = answered["content"]
    assert [block["type"] for block in result["content"]] == ["text", "image"]
    assert (reply.reasoning.strip(), reply.calls[0].code) == ("Blue moves.", CODE)
    assert (reply.usage.input_tokens, reply.usage.cached_tokens) == (1000, 900)
    assert reply.usage.cost == pytest.approx((100 * 3 + 900 * 0.3 + 50 * 15) / 1e6)


@pytest.mark.req("LLM-1", "LLM-8", "LLM-9", "LLM-14", "LOG-1")
def test_openai(play):
    player = play(GPT)
    reply = player.ask()
    player.tell(board())
    player.ask()
    seen = player.server.requests[1]
    assert seen.path == "/v1/responses" and seen.headers["authorization"] == "Bearer the-key"
    *_, thought, called, result = seen.body["input"]
    assert thought == REASONING and called.items() >= FUNCTION.items()
    assert [part["type"] for part in result["output"]] == ["input_text", "input_image"]
    assert "reasoning.encrypted_content" in seen.body["include"]
    assert (reply.reasoning, reply.calls[0].code) == ("Blue moves.", CODE)
    assert (reply.usage.cached_tokens, reply.usage.reasoning_tokens) == (900, 30)
    assert reply.usage.cost == pytest.approx((100 * 1.25 + 900 * 0.125 + 50 * 10) / 1e6)


@pytest.mark.req("LLM-1", "LLM-8", "LLM-9")
def test_openrouter(play):
    thought = {"reasoning": "Blue moves.", "reasoning_details": [DETAIL]}
    player = play(ROUTED_SONNET, openrouter(thought, tool_calls()), temperature=0.3)
    reply = player.ask()
    player.tell(board())
    player.ask()
    *_, said, result, shown = player.sent["messages"]
    assert said["reasoning_details"][0].items() >= DETAIL.items()
    assert result["tool_call_id"] == "call_1" and shown["content"][0]["type"] == "image_url"
    assert (reply.reasoning, reply.usage.cost) == ("Blue moves.", 0.25)
    assert (
        "temperature" not in player.sent and "x-anthropic-beta" in player.server.requests[1].headers
    )


@pytest.mark.req("LLM-14")
@pytest.mark.parametrize(
    ("name", "given", "window"),
    [
        ("anthropic:claude-opus-5-5", {}, 200_000),
        ("anthropic:claude-opus-5-5", {"context_window": 900_000}, 900_000),
        ("anthropic:claude-haiku-5-5", {}, 100_000),
        ("anthropic:claude-next", {"listing": claude_card(max_input_tokens=2_000_000)}, 200_000),
        ("openai:gpt-5.4", {}, 200_000),
        ("openai:gpt-4o", {}, 128_000),
        ("openai:gpt-next", {}, 32_768),
        ("openrouter:anthropic/claude-haiku-5.5:nitro", {}, 100_000),
        (ROUTED, {"listing": routed_card(context_length=1_000_000)}, 200_000),
        (ROUTED, {"listing": routed_card(context_length=65_536)}, 65_536),
        (ROUTED, {"listing": routed_card(context_length=1_000_000, pricing=TIERED)}, 128_000),
        (ROUTED, {"listing": {"data": [None, {"id": "some/model", "reasoning": 1}]}}, 32_768),
    ],
)
def test_the_window_stays_within_200k_and_the_cheapest_tier(play, name, given, window):
    """The tiers are those of genai-prices."""
    assert play(name, **given).endpoint.traits.window == window


@pytest.mark.req("LLM-9", "LLM-14")
def test_claudes_cache_lasts_an_hour_and_is_priced_so(play):
    """platform.claude.com/docs/en/build-with-claude/prompt-caching: such a write costs double."""
    written = {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": 1000}
    usage = {"input_tokens": 10, "cache_creation_input_tokens": 1000, "cache_creation": written}
    direct, routed = play(SONNET, anthropic(USE, usage=usage)), play(ROUTED_SONNET)
    assert direct.ask().usage.cost == pytest.approx((10 * 3 + 1000 * 6 + 50 * 15) / 1e6)
    routed.ask()
    hour = {"type": "ephemeral", "ttl": "1h"}
    assert direct.sent["cache_control"] == hour
    assert routed.sent["messages"][-1]["content"][-1]["cache_control"] == hour


@pytest.mark.req("LLM-14")
@pytest.mark.parametrize(
    ("name", "listing", "most"),
    [
        (SONNET, None, 100),
        ("anthropic:claude-opus-5-5", None, 600),
        (ROUTED_SONNET, None, 100),
        (GPT, None, None),
        (ROUTED, routed_card(architecture={"input_modalities": ["text"]}), 0),
    ],
)
def test_the_limit_on_pictures_is_known_beforehand(play, name, listing, most):
    """platform.claude.com/docs/en/build-with-claude/vision"""
    player = play(name, listing=listing)
    player.ask()
    player.tell(board())
    player.ask()
    assert player.endpoint.traits.max_pictures == most
    assert ("image/png" in str(player.sent)) == (most != 0)


@pytest.mark.req("LLM-14")
@pytest.mark.slow
def test_pictures_fit_anthropics_sizes_and_never_change_once_sent(play):
    """The same page: 2,000 pixels a side, 5 MB a picture and 32 MB a request."""
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (1040, 1040, 3), np.uint8))
    player = play("anthropic:claude-opus-5-5")
    player.ask()
    for pictures in ([board(2048), *[noise] * 4], [*[noise] * 4, board()]):
        player.tell(*pictures)
        player.ask()
    earlier, later = (seen.body["messages"] for seen in player.server.requests[1:])
    assert later[: len(earlier)] == earlier and len(json.dumps(later)) < 32e6
    blocks = [block for at in (2, 4) for block in later[at]["content"][0]["content"][1:]]
    sizes = [Image.open(io.BytesIO(base64.b64decode(b["source"]["data"]))).size for b in blocks]
    assert (sizes[0], sizes[1], sizes[-1]) == ((2000, 1000), noise.size, board().size)


def thinking_of(body):
    asked = body.get("thinking") or body.get("reasoning") or {}
    return {key: value for key, value in asked.items() if key != "context"} | body.get(
        "output_config", {}
    )


ADAPTIVE = {"type": "adaptive", "display": "summarized"}


def budget(tokens):
    return {"type": "enabled", "budget_tokens": tokens, "display": "summarized"}


@pytest.mark.req("LLM-14")
@pytest.mark.parametrize(
    ("name", "listing", "effort", "asked"),
    [
        (SONNET, None, None, budget(10_000)),
        (SONNET, None, "max", budget(24_576)),
        (SONNET, None, "none", {"type": "disabled"}),
        ("anthropic:claude-opus-4-5", None, "max", budget(24_576) | {"effort": "high"}),
        ("anthropic:claude-opus-4-7", None, None, ADAPTIVE),
        ("anthropic:claude-opus-4-7", None, "max", ADAPTIVE | {"effort": "max"}),
        ("anthropic:claude-sonnet-5-5", None, "none", {"type": "between_tools"}),
        ("anthropic:claude-3-5-haiku-latest", None, None, {}),
        ("anthropic:claude-next", claude_card(), None, ADAPTIVE),
        ("anthropic:claude-next", claude_card(adaptive=False), None, {}),
        ("openai:gpt-5.4", None, None, {"effort": "medium", "summary": "auto"}),
        ("openai:gpt-5.4", None, "none", {"effort": "none"}),
        ("openai:gpt-5-pro", None, None, {"effort": "high", "summary": "auto"}),
        ("openai:gpt-6-astra", None, "max", {"effort": "max", "summary": "auto"}),
        ("openai:gpt-next", None, "high", {"effort": "high", "summary": "auto"}),
        ("openai:gpt-4o", None, None, {}),
        ("openai:gpt-4o", None, "none", {}),
        (ROUTED, None, None, {"enabled": True}),
        (ROUTED, None, "xhigh", {"enabled": True, "effort": "xhigh"}),
        (ROUTED, None, "none", {"effort": "none"}),
        (ROUTED, routed_card(supported_parameters=["tools"]), None, {}),
        (ROUTED_SONNET, None, None, {"enabled": True, "max_tokens": 10_000}),
    ],
)
def test_a_model_that_can_think_does_so_with_summaries(play, name, listing, effort, asked):
    """Which model takes what: pydantic-ai's `profiles`, and the Anthropic SDK's `ModelInfo`."""
    player = play(name, listing=listing, reasoning_effort=effort)
    player.ask()
    assert thinking_of(player.sent) == asked


@pytest.mark.req("LLM-14")
@pytest.mark.parametrize(
    ("name", "listing", "effort", "takes"),
    [
        (GPT, None, "max", "minimal, low, medium, high"),
        ("openai:gpt-5.1", None, "xhigh", "none, low, medium, high"),
        ("openai:gpt-4o", None, "high", "none"),
        ("anthropic:claude-opus-5-5", None, "none", "low, medium, high, xhigh, max"),
        ("anthropic:claude-next", claude_card(), "max", "low, high"),
        (
            ROUTED,
            routed_card(reasoning={"mandatory": True, "supported_efforts": ["high", "low"]}),
            "none",
            "low, high",
        ),
    ],
)
def test_an_effort_that_the_model_rejects_is_refused_before_play(
    play, name, listing, effort, takes
):
    """openrouter.ai/docs/client-sdks/python/components/modelreasoning"""
    with pytest.raises(UserError, match=rf"'{effort}'. It takes: {takes}\.$"):
        play(name, listing=listing, reasoning_effort=effort)


@pytest.mark.req("LLM-14")
@pytest.mark.parametrize(
    ("name", "cap", "limit", "asked"),
    [
        (SONNET, 32_768, 2000, budget(2000)),
        (SONNET, 4000, None, budget(2000)),
        (SONNET, 16, 0, {"type": "disabled"}),
        ("anthropic:claude-opus-5-5", 32_768, 4096, ADAPTIVE | {"effort": "low"}),
        ("anthropic:claude-opus-5-5", 16, 0, ADAPTIVE | {"effort": "low"}),
        ("anthropic:claude-opus-4-7", 32_768, 1024, ADAPTIVE | {"effort": "low"}),
        (GPT, 16, 0, {"effort": "minimal", "summary": "auto"}),
        ("openai:gpt-5.4", 16, 0, {"effort": "none"}),
        (ROUTED, 32_768, 4096, {"enabled": True, "effort": "low"}),
    ],
)
def test_a_thinking_budget_becomes_what_the_model_takes(play, name, cap, limit, asked):
    player = play(name)
    player.ask(cap, thinking_budget=limit)
    assert thinking_of(player.sent) == asked


@pytest.mark.req("LLM-14")
def test_the_budget_stays_as_the_room_for_a_reply_shrinks(play):
    """Anthropic's troubleshooting page: a changed budget makes the cached messages miss."""
    player = play(SONNET)
    player.ask(16_384, purpose="summary")
    assert thinking_of(player.sent) == budget(10_000)


@pytest.mark.req("LLM-7")
def test_a_call_that_ends_at_the_models_own_output_limit_is_cut_off(play):
    assert (
        play(ROUTED, listing=routed_card(top_provider={"max_completion_tokens": 5})).ask().cut_off
    )


@pytest.mark.req("LLM-14")
@pytest.mark.parametrize(
    ("name", "listing", "cap"),
    [
        (SONNET, None, 32_768),
        ("anthropic:claude-opus-4-1", None, 32_000),
        ("anthropic:claude-next", claude_card(max_tokens=20_000), 20_000),
        ("openai:gpt-4o", None, 16_384),
        (ROUTED, routed_card(top_provider={"max_completion_tokens": 8000}), 8000),
    ],
)
def test_no_more_output_is_asked_for_than_the_model_gives(play, name, listing, cap):
    player = play(name, listing=listing)
    player.ask()
    assert player.sent.get("max_tokens", player.sent.get("max_output_tokens")) == cap


@pytest.mark.req("LLM-14")
def test_an_unverified_openai_account_plays_without_summaries_or_streaming(play):
    """The first error is quoted in github.com/OpenHands/OpenHands/issues/11527."""

    def answer(body):
        what = "stream this model" if body.get("stream") else None
        what = "generate reasoning summaries" if "summary" in body["reasoning"] else what
        error = {"message": f"Your organization must be verified to {what}."}
        return Whole({"error": error}, 400) if what else Whole(openai_response(FUNCTION_CALL))

    player = play(GPT, answer)
    player.turns(2)
    assert player.messages[-2].calls[0].code == CODE and len(player.server.requests) == 4


@pytest.mark.req("LLM-8")
def test_a_signed_reply_of_the_first_run_format_goes_back_whole(play):
    parts = [
        {"content": "Blue moves.", "signature": "c2lnbmVk", "provider_name": "anthropic"}
        | {"part_kind": "thinking"},
        {"tool_name": "python", "args": {"code": CODE}, "tool_call_id": "toolu_1"}
        | {"part_kind": "tool-call"},
    ]
    stored = {"parts": parts, "model_name": "claude-sonnet-4-5", "provider_name": "anthropic"}
    player = play(SONNET)
    calls = (ToolCall(id="toolu_1", code=CODE),)
    player.messages.append(Replied(calls=calls, signed=json.dumps(stored | {"kind": "response"})))
    player.tell()
    player.ask()
    assert player.sent["messages"][1]["content"] == [THINKING, USE]


@pytest.mark.req("LLM-8")
@pytest.mark.parametrize(
    ("name", "answer"),
    [
        (SONNET, anthropic(THINKING | {"signature": ""}, stop="max_tokens")),
        (SONNET, anthropic(THINKING | {"signature": ""}, stop="model_context_window_exceeded")),
        (
            GPT,
            openai(
                REASONING, status="incomplete", incomplete_details={"reason": "max_output_tokens"}
            ),
        ),
        (
            ROUTED_SONNET,
            openrouter({"reasoning_details": [DETAIL | {"signature": None}]}, finish="length"),
        ),
    ],
)
def test_a_cut_off_thought_goes_back_as_text_and_not_as_a_block(play, name, answer):
    player = play(name, answer)
    reply = player.ask()
    assert reply.cut_off and reply.signed is None and reply.usage.output_tokens
    player.tell()
    player.ask()
    history = json.dumps(player.sent.get("messages") or player.sent["input"])
    assert "Blue moves." in history
    assert not any(f'"type": "{kind}' in history for kind in ("thinking", "reasoning"))


@pytest.mark.req("LLM-8")
def test_openrouters_reasoning_goes_back_in_a_prefix_that_never_changes(play):
    thoughts = [{}, {"reasoning": "Red."}, {}, {"reasoning_details": [DETAIL]}, {}]
    answers = [openrouter(t, tool_calls(id=f"call_{n}")) for n, t in enumerate(thoughts)]
    player = play(ROUTED, *answers, openrouter({"content": "Hm."}, finish="stop"))
    player.turns(7)
    last = player.sent["messages"]
    for seen in player.server.requests:
        assert last[: len(seen.body["messages"])] == seen.body["messages"]
    assert last[4]["reasoning"] == "Red." and last[8]["reasoning_details"][0]["signature"]


REFUSED = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed"}


@pytest.mark.req("LLM-9")
@pytest.mark.parametrize(
    ("name", "answer", "why"),
    [
        (SONNET, anthropic(USE, stop="refusal"), "refusal"),
        (
            SONNET,
            anthropic(stop="refusal", stop_details={"type": "refusal", "explanation": "No."}),
            "No.",
        ),
        (GPT, openai(REFUSED | {"content": [{"type": "refusal", "refusal": "No."}]}), "No."),
        (
            GPT,
            openai(
                FUNCTION_CALL, status="incomplete", incomplete_details={"reason": "content_filter"}
            ),
            "content_filter",
        ),
        (
            ROUTED,
            openrouter(tool_calls(), finish="content_filter", native_finish_reason="SAFETY"),
            "SAFETY",
        ),
    ],
)
def test_a_refusal_is_named_and_paid_for_and_has_no_calls(play, name, answer, why):
    reply = play(name, answer).ask()
    assert why in reply.refusal and not reply.calls and reply.usage.cost > 0


OVERFLOW = {"code": 400, "message": "This endpoint's maximum context length is 9000 tokens"}
UPSTREAM = {"code": 400, "message": "Provider returned error", "metadata": {"raw": "too long"}}
OVERLOADED = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
FLAGGED = {"code": 403, "message": "Flagged", "metadata": {"reasons": ["violence"]}}
TOO_LONG = {"code": "context_length_exceeded", "message": "Your input exceeds the context window"}


@pytest.mark.req("LLM-3", "LLM-5")
@pytest.mark.parametrize(
    ("name", "answer", "status", "words"),
    [
        (SONNET, Whole(OVERLOADED, 529), 529, "Overloaded"),
        (SONNET, Whole(OVERLOADED), 529, "Overloaded"),
        (SONNET, anthropic(USE).broken_off(2, OVERLOADED), 529, "Overloaded"),
        (GPT, openai(status="failed", error={"code": "server_error", "message": "Oh"}), 500, "Oh"),
        (GPT, openai(status="failed", error=TOO_LONG), 400, "context window"),
        (GPT, openai().broken_off(1, {"type": "error", **TOO_LONG}), 400, "context window"),
        (ROUTED, Whole({"error": OVERFLOW}), 400, "length is 9000"),
        (ROUTED, Whole({"error": UPSTREAM}), 400, "too long"),
        (ROUTED, Whole({"error": FLAGGED}, 403), 403, "violence"),
        (ROUTED, openrouter().broken_off(3, openrouter_chunk(error=OVERFLOW)), 400, "is 9000"),
        (ROUTED, openrouter(tool_calls(), finish="error", error=OVERFLOW), 400, "is 9000"),
        (ROUTED, openrouter(tool_calls(), finish="error"), 502, "error"),
    ],
)
def test_an_error_has_the_status_that_it_stands_for(play, name, answer, status, words):
    """openrouter.ai/docs/api/reference/errors-and-debugging: a late error comes with status 200."""
    with pytest.raises(ServerError) as raised:
        play(name, answer).ask()
    assert raised.value.status == status and words in raised.value.body


@pytest.mark.req("LLM-3")
def test_retry_after_is_passed_on(play):
    with pytest.raises(ServerError) as raised:
        play(SONNET, Whole(OVERLOADED, 429, {"Retry-After": 7})).ask()
    assert raised.value.retry_after == 7


@pytest.mark.req("LLM-3")
@pytest.mark.parametrize(("name", "lost"), [(SONNET, 2), (GPT, 1), (ROUTED, 3)])
def test_a_stream_that_breaks_off_is_no_reply(play, name, lost):
    with pytest.raises(Exception, match=r"broke off|without a `finish_reason`"):
        play(name, CALLS[name.partition(":")[0]].broken_off(lost)).ask()


@pytest.mark.req("LLM-7")
def test_openrouters_arguments_may_be_an_object(play):
    code = "print('\u2028é')"
    assert play(ROUTED, openrouter(tool_calls({"code": code}))).ask().calls[0].code == code


@pytest.mark.req("LLM-9")
@pytest.mark.parametrize(
    ("name", "answer"),
    [(SONNET, anthropic(stop="end_turn")), (GPT, openai()), (ROUTED, openrouter(finish="stop"))],
)
def test_an_empty_reply_is_returned_as_it_is(play, name, answer):
    reply = play(name, answer).ask()
    assert not (reply.text or reply.calls or reply.refusal) and reply.usage.input_tokens


@pytest.mark.req("LLM-1")
def test_a_name_that_openrouter_cannot_have_is_a_users_error(play):
    with pytest.raises(UserError, match="'gpt-5' cannot be used"):
        play("openrouter:gpt-5")
