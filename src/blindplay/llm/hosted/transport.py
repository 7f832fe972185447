"""Answers that the SDKs would lose or refuse, rewritten in the shape that they read."""

import json
from collections.abc import AsyncIterator
from typing import Any

import httpx2

_OF_THE_OLD_BODY = ("content-encoding", "content-length", "content-type")


class TolerantTransport(httpx2.AsyncBaseTransport):
    """Sends through another client, which keeps the connections."""

    def __init__(self, http: httpx2.AsyncClient) -> None:
        self._http = http

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        answer = await self._http.send(request, stream=True)
        kind = answer.headers.get("content-type", "")
        headers = {k: v for k, v in answer.headers.items() if k not in _OF_THE_OLD_BODY}
        events = headers | {"content-type": "text/event-stream"}
        if answer.is_success and "event-stream" in kind:
            return httpx2.Response(answer.status_code, headers=events, stream=_Events(answer))
        try:
            content = await answer.aread()
        finally:
            await answer.aclose()
        body = _json_object(content)
        if answer.is_success and body.get("error") and "output" not in body:
            # Read as a stream, this body would be an empty reply.
            event = f"event: error\ndata: {json.dumps(body)}\n\n"
            return httpx2.Response(answer.status_code, headers=events, content=event)
        headers["content-type"] = kind
        return httpx2.Response(answer.status_code, headers=headers, content=content)


class _Events(httpx2.AsyncByteStream):
    def __init__(self, answer: httpx2.Response) -> None:
        self._answer = answer

    async def __aiter__(self) -> AsyncIterator[bytes]:
        rest = b""
        async for piece in self._answer.aiter_bytes():
            *lines, rest = (rest + piece).split(b"\n")
            yield b"".join(_mended(line) + b"\n" for line in lines)
        yield rest

    async def aclose(self) -> None:
        await self._answer.aclose()


def _mended(line: bytes) -> bytes:
    """OpenRouter passes on the habits of the servers behind it."""
    if not line.startswith(b"data:") or b'"choices"' not in line:
        return line
    match chunk := _json_object(line.removeprefix(b"data:")):
        case {"choices": [{"error": dict(error)}]}:
            chunk.setdefault("error", error)
        case {"choices": [{"delta": {"tool_calls": list(calls)}}]}:
            for call in calls:
                match call:
                    case {"function": {"arguments": dict(arguments)}}:
                        call["function"]["arguments"] = json.dumps(arguments)
        case {"choices": None, "usage": dict()}:
            chunk["choices"] = []
        case _:
            return line
    return b"data: " + json.dumps(chunk).encode()


def _json_object(text: bytes) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}
