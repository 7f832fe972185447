"""Keeping keys and server addresses out of text that is stored or shown."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import unquote, unquote_plus

_HIDDEN = "[hidden]"
_SHORTEST = 8  # a shorter key is a stand-in, such as "none", and part of many words
_SECRET_NAME = re.compile(r"(?i)(KEYS?|TOKEN|SECRET|PASSWORD|PASSWD|_PASS|_PAT)(_|$)|AUTH$")
_URL = re.compile(
    r"(?P<scheme>\b[a-z][a-z0-9+]{1,15}://)(?:(?P<login>[^\s/]*)@)?"
    r"(?P<place>[^\s?'\"<>()]*)(?:\?(?P<query>[^\s'\"<>]+))?",
    re.IGNORECASE,
)
# Its repr, which old journals have, holds the whole file that could not be decoded.
_DECODE_ERROR = re.compile(r"(Unicode(?:De|En)codeError)\(.*")
_IP_ADDRESS = re.compile(r"\b\d{1,3}(\.\d{1,3}){3}(:\d+)?\b")

_remembered: set[str] = set()


def remember_secrets(values: Mapping[str, str | None]) -> None:
    """Have `redact` hide the keys among these values, as it does those of the environment."""
    _remembered.update(_secrets(values))


def redact(text: str) -> str:
    """The text without any known key, and without the login or query of any URL."""
    text = _URL.sub(r"\g<scheme>\g<place>", _DECODE_ERROR.sub(r"\1", text))
    for secret in sorted({*_remembered, *_secrets(os.environ)}, key=len, reverse=True):
        text = text.replace(secret, _HIDDEN)
    return text


def without_addresses(text: str, servers: Iterable[str] = ()) -> str:
    """The text without any URL or IP address, and without the host names of these servers."""
    text = _IP_ADDRESS.sub(_HIDDEN, _URL.sub(_HIDDEN, text))
    for url in filter(None, map(_URL.match, servers)):
        if host := re.sub(r"(:\d+)?(/.*)?$", "", url["place"]).strip("[]"):
            text = re.sub(rf"(?i)(?<![\w-]){re.escape(host)}(:\d+)?(?![\w-])", _HIDDEN, text)
    return text


def _secrets(values: Mapping[str, str | None]) -> Iterator[str]:
    for name, value in values.items():
        value = (value or "").strip()
        found = [value, repr(value)[1:-1]] if _SECRET_NAME.search(name) else []
        if url := _URL.match(value):
            found.append((url["login"] or "").split(":", 1)[-1])
            found += [pair.split("=", 1)[-1] for pair in (url["query"] or "").split("&")]
            found += [decode(secret) for secret in found for decode in (unquote, unquote_plus)]
        yield from (secret for secret in found if len(secret) >= _SHORTEST)
