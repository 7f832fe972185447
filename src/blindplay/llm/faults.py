"""What a server's error means. Servers word one fault in many ways, under many statuses."""

import re

from blindplay.core.errors import UserError
from blindplay.llm.model import Rejected, TooLong, TooManyPictures

_OVERFLOW = re.compile(
    r"context[ _](length|window|size|limit)|max(imum)?[ _]model[ _]len|maximum allowed length"
    r"|(prompt|input) (is )?too long|too many (input )?tokens|input token count"
    r"|'max_(completion_)?tokens' is too large|`inputs` tokens",
    re.IGNORECASE,
)
_WINDOW = re.compile(
    r"(?:context (?:length|size|window)|model length|maximum allowed length)"
    r"(?: is only| is| of)? \(?(\d{3,})|n_ctx\W+(\d{3,})|> (\d{3,})",
    re.IGNORECASE,
)
_PICTURES = re.compile(r"image|multi-?modal|\bvision\b|mmproj", re.IGNORECASE)
_PICTURE_LIMIT = re.compile(
    r"at most (\d+) image|exceeds limit (\d+)|(?:max(?:imum)?|limit|up to)\D{0,40}(\d+)",
    re.IGNORECASE,
)
_TEXT_ONLY = re.compile(
    r"not (a )?(multi-?modal|support|enabled)|n't support|unsupported|only supported by"
    r"|unknown variant|that support|missing data",
    re.IGNORECASE,
)
_BAD_KEY = re.compile(
    r"(invalid|incorrect|valid) (x-)?api[ _-]key|api key not valid", re.IGNORECASE
)
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance", re.IGNORECASE)
_BAD_NAME = re.compile(
    r"model_not_found|(invalid|unknown|not a valid) model|model\W+(does not exist|not found)",
    re.IGNORECASE,
)


class Passing(Exception):
    """A fault that the same request may not meet again."""

    def __init__(self, message: str, retry_after: float | None = None, busy: bool = False) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        self.busy = busy  # the right server is there, and asks for patience


class UnknownModel(UserError):
    """The server has no such model, or the address is not that of its API."""


def diagnose(
    status: int, said: str, *, name: str, has_pictures: bool, retry_after: float | None
) -> Exception:
    """The exception for an HTTP error whose body is `said`."""
    message = f"HTTP {status}: {' '.join(said.split()):.500}"
    # A name such as llava-vision tells nothing of the fault.
    words = re.sub(rf"(?<![\w-]){re.escape(name)}(?![\w-])", "", said) if name != "model" else said
    if status in (401, 403) or _BAD_KEY.search(words):
        return UserError(f"the model server refused the key ({message}). Check the key.")
    if status == 402 or _NO_CREDIT.search(words):
        return UserError(f"the account has no credit ({message}). Add some, then resume the run.")
    if status in (408, 409, 425, 429) or status > 501:
        return Passing(message, retry_after, busy=status in (429, 503, 529))
    refusal = f"the model server refused a request ({message})"
    if _OVERFLOW.search(words):
        return TooLong(refusal, _number(_WINDOW, words))
    if has_pictures and _TEXT_ONLY.search(words) and _PICTURES.search(words):
        return TooManyPictures(refusal, _number(_PICTURE_LIMIT, words) or 0)
    if has_pictures and (status == 413 or _PICTURES.search(words)):
        limit = _number(_PICTURE_LIMIT, words)
        if status < 500 or limit is not None:  # a crash's traceback may speak of images too
            return TooManyPictures(refusal, limit)
    if status == 413:
        return TooLong(refusal)
    if status == 404 or _BAD_NAME.search(words):
        return UnknownModel(message)
    return Passing(message, retry_after) if status == 500 else Rejected(refusal)


def _number(pattern: re.Pattern[str], text: str) -> int | None:
    match = pattern.search(text)
    return int(match[match.lastindex or 0]) if match else None
