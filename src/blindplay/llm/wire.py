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
from blindplay.llm.model import TOOL_NAME, TOOL_PARAMETERS, Request
from blindplay.llm.transcript import tool_description

_RESPONSE = TypeAdapter(ai.ModelResponse)


def parameters(request: Request) -> ModelRequestParameters:
    if (description := tool_description(request.messages)) is None:
        return ModelRequestParameters()
    tool = ToolDefinition(
        name=TOOL_NAME,
        description=description,
        parameters_json_schema=TOOL_PARAMETERS,
        strict=False,  # a grammar would cost local servers time, and one string needs none
    )
    return ModelRequestParameters(function_tools=[tool])


def messages(request: Request, provider: str) -> list[ai.ModelMessage]:
    result: list[ai.ModelMessage] = []
    for _, group in groupby(request.messages, key=type):
        parts: list[ai.ModelRequestPart] = []
        for message in group:
            if isinstance(message, Replied):
                result.append(_response(message, provider))
            else:
                parts.extend(_parts(message, request))
        if parts:
            # Every result must follow its call at once, before the pictures of an earlier one.
            parts.sort(key=lambda part: isinstance(part, ai.UserPromptPart))
            result.append(ai.ModelRequest(parts))
    return result


def reply(response: ai.ModelResponse) -> Replied:
    thoughts = [part for part in response.parts if isinstance(part, ai.ThinkingPart)]
    calls: dict[str, ToolCall] = {}
    for part in response.tool_calls:
        call_id = new_call_id() if part.tool_call_id in calls else part.tool_call_id
        calls[call_id] = read_call(call_id, encodable(part.tool_name), part.args)
    signed = any(thought.signature or thought.provider_details for thought in thoughts)
    signed |= any(part.provider_details for part in response.tool_calls)
    usage = response.usage
    return Replied(
        reasoning=encodable(response.thinking or ""),
        text=encodable(response.text or ""),
        calls=tuple(calls.values()),
        cut_off=response.finish_reason == "length",
        usage=Usage(
            input_tokens=usage.input_tokens,
            cached_tokens=usage.cache_read_tokens,
            output_tokens=usage.output_tokens,
            reasoning_tokens=usage.output_reasoning_tokens
            or usage.details.get("reasoning_tokens", 0),
            cost=None if usage.cost is None else float(usage.cost),
        ),
        reasoning_field=thoughts[0].id if thoughts and not signed else None,
        signed=_dump(response) if signed else None,
    )


def _dump(response: ai.ModelResponse) -> str:
    # The address may hold a password.
    return _RESPONSE.dump_json(replace(response, provider_url=None), exclude_none=True).decode()


def _parts(prompt: Prompted, request: Request) -> Iterator[ai.ModelRequestPart]:
    pictures = [
        ai.BinaryContent((request.pictures / name).read_bytes(), media_type="image/png")
        for name in prompt.pictures
    ]
    if prompt.role == "system":
        yield ai.SystemPromptPart(prompt.text)
    elif prompt.call_id is None:
        yield ai.UserPromptPart([prompt.text, *pictures] if pictures else prompt.text)
    else:
        yield ai.ToolReturnPart(TOOL_NAME, prompt.text, prompt.call_id)
        if pictures:  # chat servers take pictures only from the user
            yield ai.UserPromptPart(pictures)


def _response(reply: Replied, provider: str) -> ai.ModelResponse:
    if reply.signed:
        response = _RESPONSE.validate_json(reply.signed)
    else:
        parts: list[ai.ModelResponsePart] = [ai.TextPart(reply.text)] if reply.text else []
        if reply.reasoning:
            field = reply.reasoning_field
            parts.insert(0, ai.ThinkingPart(reply.reasoning, id=field, provider_name=provider))
        response = ai.ModelResponse(parts, provider_name=provider)
    # Calls go back as they were understood: servers refuse a history with broken arguments.
    calls = {call.id: call for call in reply.calls}
    parts = []
    for part in response.parts:
        if not isinstance(part, ai.ToolCallPart):
            parts.append(part)
        elif call := calls.pop(part.tool_call_id, None):
            repaired: ai.ToolCallPart[Any] = part
            parts.append(replace(repaired, args={"code": call.code}))
    parts += [ai.ToolCallPart(call.name, {"code": call.code}, call.id) for call in calls.values()]
    if not reply.calls and not reply.text.strip():
        parts.append(ai.TextPart("(no reply)"))  # servers refuse an empty message
    return replace(response, parts=parts)
