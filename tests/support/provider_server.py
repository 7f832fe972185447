"""Scripted stand-ins for Anthropic, OpenAI and OpenRouter, behind real HTTP on loopback.

    with ProviderServer(anthropic(THINKING, use("act('up')"))) as server:
        settings = server.settings("anthropic:claude-sonnet-4-5")

The answers are given in order, the last one for ever; one that is a function gets the request's
body. Streams have the events that each provider's streaming reference and SDK types declare.
"""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from blindplay.llm.settings import ModelSettings


@dataclass
class Seen:
    path: str
    headers: dict  # with lower-case names
    body: dict


@dataclass
class Whole:
    """An answer in one JSON body."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Stream:
    """Server-sent events. A string is sent as a line of its own."""

    events: list

    def broken_off(self, lost, *instead):
        return Stream([*self.events[:-lost], *instead])


def anthropic(*blocks, stop="tool_use", usage=None, model="claude-sonnet-4-5", **delta):
    usage = usage or {"input_tokens": 100, "cache_read_input_tokens": 900}
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": model, "content": []}
    start = message | {"stop_reason": None, "usage": usage | {"output_tokens": 1}}
    events = [{"type": "message_start", "message": start}, {"type": "ping"}]
    for index, block in enumerate(blocks):
        empty, deltas = _anthropic_block(block)
        events.append({"type": "content_block_start", "index": index, "content_block": empty})
        events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        events.append({"type": "content_block_stop", "index": index})
    end = {"delta": {"stop_reason": stop, **delta}, "usage": {"output_tokens": 50}}
    return Stream([*events, {"type": "message_delta", **end}, {"type": "message_stop"}])


def _anthropic_block(block):
    match block:
        case {"type": "thinking"}:
            deltas = [{"type": "thinking_delta", "thinking": t} for t in _halves(block["thinking"])]
            if signature := block.get("signature"):
                deltas.append({"type": "signature_delta", "signature": signature})
            return block | {"thinking": "", "signature": ""}, deltas
        case {"type": "text"}:
            deltas = [{"type": "text_delta", "text": t} for t in _halves(block["text"])]
            return block | {"text": ""}, deltas
        case {"type": "tool_use"}:
            pieces = _halves(json.dumps(block["input"]))
            deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
            return block | {"input": {}}, deltas
    return block, []


def openai_response(*output, status="completed", **fields):
    usage = {
        "input_tokens": 1000,
        "input_tokens_details": {"cached_tokens": 900},
        "output_tokens": 50,
        "output_tokens_details": {"reasoning_tokens": 30},
        "total_tokens": 1050,
    }
    head = {"id": "resp_1", "object": "response", "created_at": 1, "model": "gpt-5", "error": None}
    return {**head, "status": status, "output": output, "usage": usage, **fields}


def openai(*output, status="completed", **fields):
    events = [("created", {"response": openai_response(status="in_progress", usage=None)})]
    for index, item in enumerate(output):
        empty, deltas = _openai_item(item)
        place = {"output_index": index, "item_id": item["id"]}
        events.append(("output_item.added", {"output_index": index, "item": empty}))
        events += [(kind, place | delta) for kind, delta in deltas]
        events.append(("output_item.done", {"output_index": index, "item": item}))
    events.append((status, {"response": openai_response(*output, status=status, **fields)}))
    return Stream(
        [
            {"type": f"response.{kind}", "sequence_number": number, **event}
            for number, (kind, event) in enumerate(events)
        ]
    )


def _openai_item(item):
    match item:
        case {"type": "reasoning"}:
            deltas = []
            for index, part in enumerate(item["summary"]):
                place = {"summary_index": index}
                deltas.append(
                    ("reasoning_summary_part.added", place | {"part": part | {"text": ""}})
                )
                deltas.append(("reasoning_summary_text.delta", place | {"delta": part["text"]}))
            return item | {"summary": [], "encrypted_content": None}, deltas
        case {"type": "function_call"}:
            pieces = _halves(item["arguments"])
            deltas = [("function_call_arguments.delta", {"delta": piece}) for piece in pieces]
            return item | {"arguments": ""}, deltas
        case {"content": [{"type": "refusal", "refusal": text}]}:
            return item | {"content": []}, [("refusal.delta", {"content_index": 0, "delta": text})]
    delta = {"content_index": 0, "delta": item["content"][0]["text"], "logprobs": []}
    return item | {"content": []}, [("output_text.delta", delta)]


def openrouter_chunk(*choices, **fields):
    head = {"id": "gen-1", "object": "chat.completion.chunk", "created": 1, "provider": "Someone"}
    choices = [{"index": 0, "delta": {}, "finish_reason": None, **choice} for choice in choices]
    return {**head, "model": "some/model", "choices": choices, **fields}


def openrouter(*deltas, finish="tool_calls", **choice):
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15, "cost": 0.25}
    chunks = [openrouter_chunk({"delta": {"role": "assistant", **delta}}) for delta in deltas]
    end = openrouter_chunk({"finish_reason": finish, **choice})
    counts = openrouter_chunk(usage=usage)
    return Stream([": OPENROUTER PROCESSING", *chunks, end, counts, "data: [DONE]"])


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


class ProviderServer:
    def __init__(self, *answers, listing=None):
        """`listing` answers a GET under /v1/models, which otherwise finds nothing."""
        self.answers, self.listing = answers, listing
        self.requests = []
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"

    def settings(self, name, **overrides):
        return ModelSettings(name=name, base_url=self.url, api_key="the-key", **overrides)

    def answer(self, seen):
        answer = self.answers[min(len(self.requests), len(self.answers) - 1)]
        self.requests.append(seen)
        return answer(seen.body) if callable(answer) else answer

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()


class _Handler(BaseHTTPRequestHandler):
    """HTTP/1.0: a body ends when the connection closes."""

    def do_GET(self):
        listing = self.path.startswith("/v1/models") and self.server.owner.listing
        self._send(Whole(listing) if listing else Whole({"error": {"message": "Not Found"}}, 404))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        answer = self.server.owner.answer(Seen(self.path, headers, body))
        if isinstance(answer, Stream) and not body.get("stream"):
            answer = Whole({"error": {"message": "this reply was scripted as a stream"}}, 400)
        self._send(answer)

    def _send(self, answer):
        if isinstance(answer, Stream):
            status, headers = 200, {"Content-Type": "text/event-stream"}
            text = "".join(f"{_event(event)}\n\n" for event in answer.events)
        else:
            status, headers = answer.status, {"Content-Type": "application/json", **answer.headers}
            text = json.dumps(answer.body)
        with suppress(OSError):  # the client has stopped reading
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def _event(event):
    if isinstance(event, str):
        return event
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event, ensure_ascii=False)}"
