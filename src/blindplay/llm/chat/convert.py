"""Our messages as a chat server takes them. A longer conversation only ever adds to the list."""

import json
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal
from weakref import WeakKeyDictionary

from blindplay.journal.model_events import Prompted, Replied, ToolCall
from blindplay.llm.model import TOOL_NAME, TOOL_PARAMETERS, Message
from blindplay.llm.transcript import is_fenced_in, tool_description

type Json = dict[str, Any]

# Reading every picture again for each request would keep one process from serving many games.
_PICTURES: WeakKeyDictionary[Prompted, list[Json]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Dialect:
    """How things must be written to get through one server and its chat template."""

    calls_as_text: bool = False
    reasoning: Literal["field", "tags", "none"] = "field"
    pictures_in_results: bool = True  # after a user's message, some templates drop past reasoning


def chat_tools(messages: Sequence[Message]) -> list[Json]:
    if (description := tool_description(messages)) is None:
        return []
    function = {"name": TOOL_NAME, "description": description, "parameters": TOOL_PARAMETERS}
    return [{"type": "function", "function": function}]


def chat_messages(messages: Sequence[Message], folder: Path, dialect: Dialect) -> list[Json]:
    """`folder` holds the pictures."""
    chat: list[Json] = []
    field = None  # once a reply has had reasoning, some servers insist on it in every later one
    for message in messages:
        if isinstance(message, Prompted):
            _add_prompt(chat, message, _pictures(message, folder), dialect)
            continue
        chat.append(sent := _reply(message, dialect))
        if dialect.reasoning == "field" and not _in_tags(message, dialect):
            field = (message.reasoning and message.reasoning_field) or field
            if field:
                sent[field] = message.reasoning
    return chat


def fenced(reply: Replied) -> str:
    """The reply's text with its calls written out."""
    blocks = (
        f"```python\n{call.code}\n```" for call in reply.calls if not is_fenced_in(reply.text, call)
    )
    return "\n\n".join(filter(None, (reply.text.strip(), *blocks)))


def _reply(reply: Replied, dialect: Dialect) -> Json:
    text = fenced(reply) if dialect.calls_as_text else reply.text
    if _in_tags(reply, dialect):
        text = f"<think>\n{reply.reasoning.strip()}\n</think>\n{text}"
    if dialect.calls_as_text or not reply.calls:  # servers refuse an empty message
        return {"role": "assistant", "content": text if text.strip() else "(no reply)"}
    return {"role": "assistant", "content": text, "tool_calls": list(map(_call, reply.calls))}


def _in_tags(reply: Replied, dialect: Dialect) -> bool:
    came_in_a_field = reply.reasoning_field in ("reasoning", "reasoning_content")
    return bool(reply.reasoning) and (dialect.reasoning == "tags" or not came_in_a_field)


def _call(call: ToolCall) -> Json:
    # It goes back as it was understood: servers refuse a history with broken arguments.
    function = {"name": call.name, "arguments": json.dumps({"code": call.code}, ensure_ascii=False)}
    extra = {"extra_content": json.loads(call.extra_content)} if call.extra_content else {}
    return {"id": call.id, "type": "function", "function": function, **extra}


def _add_prompt(chat: list[Json], prompt: Prompted, pictures: list[Json], dialect: Dialect) -> None:
    if prompt.role == "system":
        chat.append({"role": "system", "content": prompt.text})
    elif prompt.call_id is None or dialect.calls_as_text:
        _add_user(chat, [_text(prompt.text), *pictures])
    else:
        inside = pictures if dialect.pictures_in_results else []
        content = _content([_text(prompt.text), *inside])
        # Every result must follow its call at once, before the pictures of an earlier one.
        place = len(chat) - (chat[-1]["role"] == "user")
        chat.insert(place, {"role": "tool", "tool_call_id": prompt.call_id, "content": content})
        if pictures and not inside:
            _add_user(chat, pictures)


def _add_user(chat: list[Json], parts: list[Json]) -> None:
    """Some templates refuse two user's messages in a row."""
    if chat and chat[-1]["role"] == "user":
        before = chat.pop()["content"]
        parts = [*([_text(before)] if isinstance(before, str) else before), *parts]
    chat.append({"role": "user", "content": _content(parts)})


def _content(parts: list[Json]) -> str | list[Json]:
    """A plain string where possible, since text-only templates drop a list."""
    only_text = all(part["type"] == "text" for part in parts)
    return "\n\n".join(part["text"] for part in parts) if only_text else parts


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _pictures(prompt: Prompted, folder: Path) -> list[Json]:
    if not prompt.pictures:
        return []
    if prompt not in _PICTURES:
        encoded = (b64encode((folder / name).read_bytes()).decode() for name in prompt.pictures)
        _PICTURES[prompt] = [
            {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{data}"}}
            for data in encoded
        ]
    return _PICTURES[prompt]
