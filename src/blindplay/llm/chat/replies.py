"""Putting a reply together from a stream's chunks, or from one whole body."""

import json
from dataclasses import dataclass, field
from typing import Any

from blindplay.journal.model_events import Replied, ToolCall, Usage
from blindplay.llm.calls import encodable, new_call_id, read_call
from blindplay.llm.chat.convert import Json
from blindplay.llm.model import ServerError

_CUT_OFF = ("length", "max_tokens", "model_length", "repetition")
_FILTERED = ("content_filter", "sensitive", "safety", "refusal", "prohibited_content")
_BROKEN_OFF = ("abort", "error", "insufficient_system_resource", "network_error")


@dataclass
class _Call:
    index: object
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    extra_content: object = None


class ReplyBuilder:
    def __init__(self) -> None:
        self.finish_reason = ""
        self.characters = 0
        self._has_choice = False
        self._parts: dict[str, list[str]] = {"reasoning": [], "text": [], "refusal": []}
        self._reasoning_field: str | None = None
        self._calls: list[_Call] = []
        self._usage: Json = {}

    def add(self, chunk: Any) -> None:
        """Raises `ServerError` if the chunk is an error that came with status 200."""
        _raise_error(chunk)
        if isinstance(chunk.get("usage"), dict):
            self._usage |= chunk["usage"]
        for choice in (chunk.get("choices") or [])[:1]:
            _raise_error(choice)
            self._has_choice = True
            self.finish_reason = str(choice.get("finish_reason") or self.finish_reason).lower()
            whole = not choice.get("delta")
            self._add_message((choice.get("message") if whole else choice["delta"]) or {}, whole)

    def reply(self) -> Replied:
        if not self._has_choice:
            raise ValueError("an answer that is not a chat reply")
        if self.finish_reason in _BROKEN_OFF:
            raise ValueError(f"the reply was broken off: {self.finish_reason}")
        reasoning, text, refusal = (encodable("".join(part)) for part in self._parts.values())
        field = self._reasoning_field
        if not reasoning.strip() and text.lstrip().startswith("<think>"):  # no reasoning parser
            reasoning, _, text = text.lstrip().removeprefix("<think>").partition("</think>")
            reasoning, text, field = reasoning.strip(), text.lstrip(), "content"
        if self.finish_reason.startswith(_FILTERED):
            refusal = refusal or f"finish reason {self.finish_reason}"
        return Replied(
            reasoning=reasoning,
            text=text,
            calls=() if refusal else self._read_calls(),
            cut_off=self.finish_reason in _CUT_OFF,
            refusal=refusal or None,
            usage=_usage(self._usage),
            reasoning_field=field,
        )

    def _add_message(self, message: Json, whole: bool) -> None:
        # Some servers send the reasoning under both names.
        for name in filter(message.get, ("reasoning_content", "reasoning")):
            self._reasoning_field = self._reasoning_field or name
            if name == self._reasoning_field:
                self._add_content("reasoning", message[name])
        self._add_content("text", message.get("content"))
        self._add_content("refusal", message.get("refusal"))
        for call in message.get("tool_calls") or []:
            self._add_call(call, whole)
        if function := message.get("function_call"):
            self._add_call({"function": function}, whole)

    def _add_content(self, kind: str, content: object) -> None:
        match content:
            case str():
                self._parts[kind].append(content)
                self.characters += len(content)
            case list():
                for part in content:
                    self._add_content(kind, part)
            case {"thinking": thinking}:
                self._add_content("reasoning", thinking)
            case {"text": text}:
                self._add_content(kind, text)

    def _add_call(self, delta: Json, whole: bool) -> None:
        function, call_id = delta.get("function") or delta, str(delta.get("id") or "")
        index, name = delta.get("index"), str(function.get("name") or "")
        call = next((call for call in reversed(self._calls) if call.index == index), None)
        # Some servers number every call 0, or not at all; a new name and id then begin the next.
        begins = call and name and call.name and (call_id != call.id if call_id else _closed(call))
        if whole or call is None or begins:
            self._calls.append(call := _Call(index))
        call.id = call.id or call_id
        call.name += name if name != call.name else ""
        call.extra_content = delta.get("extra_content") or call.extra_content
        if (arguments := function.get("arguments")) is not None:
            call.arguments.append(
                arguments if isinstance(arguments, str) else json.dumps(arguments)
            )
            self.characters += len(call.arguments[-1])

    def _read_calls(self) -> tuple[ToolCall, ...]:
        calls: dict[str, ToolCall] = {}
        for call in self._calls:
            call_id = encodable(call.id) if call.id and call.id not in calls else new_call_id()
            read = read_call(call_id, encodable(call.name), "".join(call.arguments))
            extra = json.dumps(call.extra_content) if call.extra_content else None
            calls[call_id] = read.model_copy(update={"extra_content": extra})
        return tuple(calls.values())


def _closed(call: _Call) -> bool:
    try:
        json.loads("".join(call.arguments))
    except ValueError:
        return False
    return True


def _raise_error(body: Any) -> None:
    if not isinstance(body, dict):
        raise ValueError("an answer that is not a chat reply")
    error = body if body.get("object") == "error" else body.get("error")
    if error:
        fields = error if isinstance(error, dict) else body
        named = (str(fields.get(key)) for key in ("code", "status", "status_code", "http_status"))
        statuses = (int(code) for code in named if code.isdecimal() and 400 <= int(code) < 600)
        raise ServerError(next(statuses, 500), json.dumps(error, ensure_ascii=False))


def _usage(usage: Json) -> Usage:
    def count(*paths: str) -> int:
        for path in paths:
            value: Any = usage
            for key in path.split("."):
                value = value.get(key) if isinstance(value, dict) else None
            if isinstance(value, int | float) and 0 < value < 2**40:
                return int(value)
        return 0

    sent, received = (
        count("prompt_tokens", "input_tokens"),
        count("completion_tokens", "output_tokens"),
    )
    cached = count(
        "prompt_tokens_details.cached_tokens", "prompt_cache_hit_tokens", "cached_tokens"
    )
    return Usage(
        input_tokens=sent,
        cached_tokens=min(cached, sent),
        # Some providers count thinking only in the total, and charge for it all the same.
        output_tokens=max(received, count("total_tokens") - sent) if sent else received,
        reasoning_tokens=count("completion_tokens_details.reasoning_tokens", "reasoning_tokens"),
    )
