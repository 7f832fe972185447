"""Our messages in the form that chat templates take."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from blindplay.journal.model_events import Prompted, Replied
from blindplay.llm.chat.convert import fenced
from blindplay.llm.model import Message
from blindplay.llm.transcript import calls_as_text

type Json = dict[str, Any]


def template_messages(messages: Sequence[Message]) -> list[Json]:
    return [message for message, _ in with_pictures(messages)]


def with_pictures(messages: Sequence[Message]) -> list[tuple[Json, tuple[str, ...]]]:
    """Each message, and the names of its pictures."""
    if calls_as_text(messages):
        return list(_as_text(messages))
    return [
        (_reply(each), ()) if isinstance(each, Replied) else (_prompt(each), each.pictures)
        for each in messages
    ]


def _as_text(messages: Sequence[Message]) -> Iterator[tuple[Json, tuple[str, ...]]]:
    """As it was sent: calls are fenced code, and all that answers a reply is one user's message."""
    for role, group in groupby(messages, _role_as_text):
        if role == "assistant":
            for reply in (each for each in group if isinstance(each, Replied)):
                text = fenced(reply) or "(no reply)"
                yield _reply(reply.model_copy(update={"text": text, "calls": ()})), ()
        else:
            prompts = [each for each in group if isinstance(each, Prompted)]
            content = "\n\n".join(each.text for each in prompts)
            pictures = tuple(name for each in prompts for name in each.pictures)
            yield {"role": role, "content": content}, pictures


def _role_as_text(message: Message) -> str:
    if isinstance(message, Replied):
        return "assistant"
    return "user" if message.role == "tool" else message.role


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
