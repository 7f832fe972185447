"""Our messages as pydantic-ai's, and its responses as ours."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from pydantic import TypeAdapter
from pydantic_ai import messages as ai
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from blindplay.journal.model_events import Prompted, Replied, ToolCall, Usage
from blindplay.llm.calls import encodable, new_call_id, read_call
from blindplay.llm.hosted.pictures import Pictures
from blindplay.llm.model import TOOL_NAME, TOOL_PARAMETERS, Request
from blindplay.llm.transcript import keep_pictures, tool_description

_RESPONSE = TypeAdapter(ai.ModelResponse)


def parameters(request: Request) -> ModelRequestParameters:
    if (description := tool_description(request.messages)) is None:
        return ModelRequestParameters()
    tool = ToolDefinition(
        name=TOOL_NAME,
        description=description,
        parameters_json_schema=TOOL_PARAMETERS,
        strict=False,  # one string needs no grammar
    )
    return ModelRequestParameters(function_tools=[tool])


def messages(request: Request, provider: str, max_pictures: int | None) -> list[ai.ModelMessage]:
    pictures = Pictures(request.pictures, max_pictures)
    result: list[ai.ModelMessage] = []
    for _, group in groupby(request.messages, key=type):
        parts: list[ai.ModelRequestPart] = []
        for message in group:
            if isinstance(message, Replied):
                result.append(_response(message))
            else:
                parts.extend(_parts(message, provider, pictures))
        if parts:
            # Every result must follow its call at once, before any message from the user.
            parts.sort(key=lambda part: isinstance(part, ai.UserPromptPart))
            result.append(ai.ModelRequest(parts))
    return result


def reply(response: ai.ModelResponse) -> Replied:
    if response.finish_reason == "content_filter":
        return Replied(refusal=_refusal(response), usage=_usage(response))
    calls: dict[str, ToolCall] = {}
    for part in response.tool_calls:
        call_id = new_call_id() if part.tool_call_id in calls else part.tool_call_id
        calls[call_id] = read_call(call_id, encodable(part.tool_name), part.args)
    return Replied(
        reasoning=encodable(response.thinking or ""),
        text=encodable(response.text or ""),
        calls=tuple(calls.values()),
        cut_off=response.finish_reason == "length",
        usage=_usage(response),
        signed=_dump(response) if _goes_back_whole(response) else None,
    )


def _refusal(response: ai.ModelResponse) -> str:
    details = response.provider_details or {}
    why = details.get("refusal") or details.get("refusal_category")
    return encodable(str(why or f"finish reason {details.get('finish_reason', 'content_filter')}"))


def _usage(response: ai.ModelResponse) -> Usage:
    usage = response.usage
    return Usage(
        input_tokens=usage.input_tokens,
        cached_tokens=usage.cache_read_tokens,
        output_tokens=usage.output_tokens,
        reasoning_tokens=usage.output_reasoning_tokens or usage.details.get("reasoning_tokens", 0),
        cost=None if usage.cost is None else float(usage.cost),
    )


def _goes_back_whole(response: ai.ModelResponse) -> bool:
    thoughts = [part for part in response.parts if isinstance(part, ai.ThinkingPart)]
    if response.provider_name == "openai" and len(thoughts) == len(response.parts):
        return False  # it refuses a reasoning item without the item that followed it
    if any(thought.signature for thought in thoughts):
        return True
    if response.finish_reason == "length":
        return False  # a signature comes only at the end of a thought
    parts: list[ai.ThinkingPart | ai.ToolCallPart[Any]] = [*thoughts, *response.tool_calls]
    return any(part.provider_details for part in parts)


def _dump(response: ai.ModelResponse) -> str:
    # The address may hold a password.
    return _RESPONSE.dump_json(replace(response, provider_url=None), exclude_none=True).decode()


def _parts(prompt: Prompted, provider: str, pictures: Pictures) -> Iterator[ai.ModelRequestPart]:
    if not pictures.allowed:
        prompt = keep_pictures(prompt, 0)
    shown = [
        ai.BinaryContent(pictures.read(name), media_type="image/png") for name in prompt.pictures
    ]
    content: str | list[ai.UserContent] = [prompt.text, *shown] if shown else prompt.text
    if prompt.role == "system":
        yield ai.SystemPromptPart(prompt.text)
    elif prompt.call_id is None:
        yield ai.UserPromptPart(content)
    elif shown and provider == "openrouter":  # pydantic-ai's chat results hold only text
        yield ai.ToolReturnPart(TOOL_NAME, prompt.text, prompt.call_id)
        yield ai.UserPromptPart(shown)
    else:
        yield ai.ToolReturnPart(TOOL_NAME, content, prompt.call_id)


def _response(reply: Replied) -> ai.ModelResponse:
    if reply.signed:
        response = _RESPONSE.validate_json(reply.signed)
    else:
        # With no provider named, reasoning goes back as plain text, never as a thinking block.
        parts: list[ai.ModelResponsePart] = [ai.TextPart(reply.text)] if reply.text else []
        if reply.reasoning:
            parts.insert(0, ai.ThinkingPart(reply.reasoning))
        response = ai.ModelResponse(parts)
    # Calls go back as they were understood: servers refuse a history with broken arguments.
    calls = {call.id: call for call in reply.calls}
    parts = []
    for part in response.parts:
        if isinstance(part, ai.TextPart) and not (part.content.strip() or part.id):
            continue  # Anthropic writes blank blocks, and refuses them
        if not isinstance(part, ai.ToolCallPart):
            parts.append(part)
        elif call := calls.pop(part.tool_call_id, None):
            repaired: ai.ToolCallPart[Any] = part
            parts.append(replace(repaired, tool_name=call.name, args={"code": call.code}))
    parts += [ai.ToolCallPart(call.name, {"code": call.code}, call.id) for call in calls.values()]
    if not reply.calls and not reply.text.strip():
        parts.append(ai.TextPart("(no reply)"))  # servers refuse an empty message
    return replace(response, parts=parts)
