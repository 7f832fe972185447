"""Our messages in the form that chat templates take."""

from collections.abc import Sequence
from typing import Any

from blindplay.journal.model_events import Prompted, Replied
from blindplay.llm.model import TOOL_NAME, TOOL_PARAMETERS, Message
from blindplay.llm.transcript import tool_description

type Json = dict[str, Any]


def chat_messages(messages: Sequence[Message]) -> list[Json]:
    return [_reply(each) if isinstance(each, Replied) else _prompt(each) for each in messages]


def chat_tools(messages: Sequence[Message]) -> list[Json]:
    if (description := tool_description(messages)) is None:
        return []
    function = {"name": TOOL_NAME, "description": description, "parameters": TOOL_PARAMETERS}
    return [{"type": "function", "function": function}]


def _prompt(prompt: Prompted) -> Json:
    message = {"role": prompt.role, "content": prompt.text}
    return message | {"tool_call_id": prompt.call_id} if prompt.call_id else message


def _reply(reply: Replied) -> Json:
    message: Json = {"role": "assistant", "content": reply.text}
    if reply.reasoning:
        message["reasoning_content"] = reply.reasoning
    if reply.calls:
        message["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": {"code": call.code}},
            }
            for call in reply.calls
        ]
    return message
