"""Remembering conversations as a chat server was sent them, so that only what is new is converted.

Converting every message again for each request would keep one interpreter from serving a hundred
games.
"""

from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from blindplay.llm.model import Message, Request
from blindplay.llm.transcript import turn_starts

type Chat = list[dict[str, Any]]


class Sent:
    def __init__(self) -> None:
        # By a request's last message: the messages before that one, and the whole as it was sent.
        self._requests: WeakKeyDictionary[Message, tuple[tuple[Message, ...], Chat]] = (
            WeakKeyDictionary()
        )

    def split(self, request: Request) -> tuple[Chat, Request]:
        """The part that was sent before, and the rest."""
        messages = tuple(request.messages)
        if starts := turn_starts(messages):
            *before, last = messages[: starts[-1]]
            known, chat = self._requests.pop(last, (None, []))
            if known == tuple(before):
                return chat, replace(request, messages=messages[starts[-1] :])
        return [], request

    def keep(self, request: Request, chat: Chat) -> None:
        *before, last = request.messages
        self._requests[last] = tuple(before), chat
