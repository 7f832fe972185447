"""What a server's error means. Servers word one fault in many ways, under many statuses."""

import re

from blindplay.core.errors import UserError
from blindplay.llm.model import (
    ModelRefused,
    ModelUnavailable,
    Rejected,
    ReplyTooLong,
    Request,
    ServerError,
    TooLong,
    TooManyPictures,
    TransientError,
)
from blindplay.llm.settings import ModelSettings
from blindplay.llm.transcript import count_pictures

_LONGEST_BODY = 20_000  # characters that are searched


def _words(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_BAD_CALL = _words(
    r"(pars(e|ing)|invalid|malformed) (the )?(tool|function)[ _]call|tool_use_failed",
    r"tool call validation failed|failed to parse input at pos|HarmonyError",
    r"unexpected tokens? remaining in message header",
)
_FILTERED = _words(
    r"moderation|flagged|content[ _](management[ _])?(filter|policy|exists risk)",
    r"usage polic|inappropriate content|sensitive content|prohibited_content",
)
_BAD_KEY = _words(r"(invalid|incorrect|valid) (x-)?api[ _-]key|api key not valid")
_NO_CREDIT = _words(r"insufficient[ _](quota|balance|credits|funds)|credit balance")
_ALLOWANCE = _words(r"usage limit|spend(ing)? (limit|cap)|budget (has been )?exceeded|key limit")
_RATE = _words(r"rate[ _-]?limit|too many requests|overloaded|throttl|please wait")
_NEVER_FITS = _words(r"request too large")  # for the tokens that the account may send in a minute
_OVERFLOW = _words(
    r"context[ _](length|window|size|limit)|max(imum)?[ _]model[ _]len|maximum allowed length",
    r"(prompt|input) (is )?too long|too many (input )?tokens|input token count|`inputs` tokens",
    r"maximum prompt length|model token limit",
)
_WINDOW = _words(
    r"(?:context (?:length|size|window)|(?:model|prompt) length|maximum allowed length)"
    r"(?: is only| is| of)? \(?(\d[\d,]{2,})",
    r"n_ctx\W+(\d{3,})|> (\d{3,})|\blimit:? (\d[\d,]{3,})",
)
_WITH_REPLY = _words(r"max_\w*tokens|completion|output tokens|you requested")
_REPLY_CAP = _words(r"max_(completion_|output_|new_)?tokens|maxOutputTokens")
_OVER = _words(r"too (large|big|high)|range|exceed|less than|at most|greater than|maximum|<=|> \d")
_EFFORT = _words(r"reasoning[ _.]?effort|think value")
_PICTURES = _words(r"image|multi-?modal|\bvision\b|mmproj")
_PICTURE_LIMIT = _words(
    r"at most (\d+) image|exceeds limit (\d+)|(?:max(?:imum)?|limit|up to)\D{0,40}(\d+)"
)
_TEXT_ONLY = _words(
    r"not (a )?(multi-?modal|support|enabled)|n't support|unsupported|only supported by",
    r"unknown variant|that support|missing data",
)
_BAD_NAME = _words(
    r"model_not_found|(invalid|unknown|not a valid) model|model\W+(does not exist|not found)"
)


class BadCall(Exception):
    """The server could not parse the call that the model wrote. It is the model's to mend."""


class UnknownModel(UserError):
    """The server has no such model, or the address is not that of its API."""


def diagnose(error: ServerError, request: Request, settings: ModelSettings) -> Exception:
    """The exception that a server's error stands for. Its body counts before its status."""
    status, said = error.status, settings.redact(error.body)[:_LONGEST_BODY] or "no explanation"
    message = f"HTTP {status}: {' '.join(said.split()):.500}"
    # A name such as llava-vision tells nothing of the fault.
    name = re.escape(settings.served_name)
    words = said if name == "model" else re.sub(rf"(?<![\w-]){name}(?![\w-])", "", said)
    if _BAD_CALL.search(words):
        return BadCall(message)
    if status != 429 and _FILTERED.search(words):
        return ModelRefused(f"the provider's filter refused a request ({message})")
    if fault := _of_the_account(status, words, message):
        return fault
    if _NEVER_FITS.search(words):
        return TooLong(f"the model server refused a request ({message})", _number(_WINDOW, words))
    if status == 429 or _RATE.search(words):
        return TransientError(message, error.retry_after, busy=True)
    if settings.reasoning_effort and _EFFORT.search(words):
        return bad_effort(settings, message)
    if refusal := _of_the_size(status, words, message, request):
        return refusal
    if status in (401, 403):
        return UserError(f"the model server refused the key ({message}). Check the key.")
    if status == 404 or (status <= 500 and _BAD_NAME.search(words)):
        return UnknownModel(message)
    if status in (408, 409, 425, 499) or (status >= 500 and status != 501):
        return TransientError(message, error.retry_after, busy=status in (503, 529))
    return Rejected(f"the model server refused a request ({message})")


def bad_effort(settings: ModelSettings, said: str) -> UserError:
    return UserError(
        f"the model does not take reasoning_effort = {settings.reasoning_effort!r} ({said}). "
        "Choose a value that it takes, or leave the setting out."
    )


def _of_the_account(status: int, words: str, message: str) -> Exception | None:
    if _BAD_KEY.search(words):
        return UserError(f"the model server refused the key ({message}). Check the key.")
    if status == 402 or _NO_CREDIT.search(words):
        return UserError(f"the account has no credit ({message}). Add some, then resume the run.")
    if status != 429 and _ALLOWANCE.search(words):
        return ModelUnavailable(f"the account is at its limit ({message}). Resume the run later.")
    return None


def _of_the_size(status: int, words: str, message: str, request: Request) -> Rejected | None:
    refusal = f"the model server refused a request ({message})"
    if _OVERFLOW.search(words):
        return TooLong(refusal, _number(_WINDOW, words), bool(_WITH_REPLY.search(words)))
    if status < 500 and _REPLY_CAP.search(words) and _OVER.search(words):
        named = (int(number) for number in re.findall(r"\b\d{4,9}\b", words))
        lower = (number for number in named if number < request.max_output_tokens)
        return ReplyTooLong(refusal, max(lower, default=None))
    if count_pictures(request.messages) and (status == 413 or _PICTURES.search(words)):
        limit = _number(_PICTURE_LIMIT, words)
        if _TEXT_ONLY.search(words):
            return TooManyPictures(refusal, limit or 0)
        if status < 500 or limit is not None:  # a crash's traceback may speak of images too
            return TooManyPictures(refusal, limit)
    return TooLong(refusal, counts_reply=False) if status == 413 else None


def _number(pattern: re.Pattern[str], text: str) -> int | None:
    match = pattern.search(text)
    return int(match[match.lastindex or 0][:12].replace(",", "")) if match else None
