"""The conversation as a pure function of the journal's events."""

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import filterfalse

from blindplay.journal.log import Event
from blindplay.journal.model_events import (
    CHARACTERS_PER_TOKEN,
    Compacted,
    Prompted,
    Replied,
    ToolCall,
    Trimmed,
)
from blindplay.llm.model import Message

type Transcript = tuple[Message, ...]

TOKENS_PER_PICTURE = 800
CUT_OFF_HEAD, CUT_OFF_TAIL = 2000, 6000  # the characters that are kept of a cut-off reply
OMITTED = "\n[A picture could not be shown. Read the board as text instead.]"


def transcript(events: Iterable[Event]) -> Transcript:
    """The main conversation as it stands after these events: what the next request begins with."""
    return reduce(apply, filterfalse(is_aside, events), ())


def is_aside(event: Event) -> bool:
    """Whether an event belongs to the conversation of a second opinion."""
    return isinstance(event, Prompted | Replied | Trimmed) and event.purpose == "second opinion"


def apply(messages: Transcript, event: Event) -> Transcript:
    """A conversation after one more of its events."""
    match event:
        case Compacted():
            return ()
        case Prompted(role="system"):
            return (event, *messages[1:]) if event.keeps_turns else (event,)
        case Replied(dropped=True):
            return messages
        case Replied(cut_off=True):
            return (*messages, _shortened(event))
        case Prompted() | Replied():
            return (*messages, event)
        case Trimmed():
            return _trim(messages, event)
    return messages


def tool_description(messages: Sequence[Message]) -> str | None:
    """None if the conversation offers no tool."""
    return messages[0].tool_description if isinstance(messages[0], Prompted) else None


def calls_as_text(messages: Sequence[Message]) -> bool:
    return isinstance(messages[0], Prompted) and messages[0].calls_as_text


def is_fenced_in(text: str, call: ToolCall) -> bool:
    return f"\n{call.code}\n```" in text


def unanswered(messages: Transcript) -> list[ToolCall]:
    """The last reply's calls that have no result yet."""
    if not (starts := turn_starts(messages)):
        return []
    reply, *answers = messages[starts[-1] :]
    assert isinstance(reply, Replied)
    answered = {answer.call_id for answer in answers if isinstance(answer, Prompted)}
    return [call for call in reply.calls if call.id not in answered]


def turn_starts(messages: Transcript) -> list[int]:
    """Where the replies are. A turn is a reply and the prompts that answer it."""
    return [index for index, message in enumerate(messages) if isinstance(message, Replied)]


def count_pictures(messages: Sequence[Message]) -> int:
    return sum(len(message.pictures) for message in messages if isinstance(message, Prompted))


def estimate_tokens(*messages: Message) -> int:
    characters = 0
    for message in messages:
        characters += len(message.text)
        if isinstance(message, Replied):
            characters += len(message.reasoning) + sum(len(call.code) for call in message.calls)
        else:
            characters += len(message.tool_description or "")
    return characters // CHARACTERS_PER_TOKEN + TOKENS_PER_PICTURE * count_pictures(messages)


def keep_pictures(prompt: Prompted, newest: int) -> Prompted:
    """The prompt with only its last pictures, and a mark where others were."""
    if len(prompt.pictures) <= newest:
        return prompt
    kept = prompt.pictures[len(prompt.pictures) - newest :]
    text = prompt.text if prompt.text.endswith(OMITTED) else prompt.text + OMITTED
    return prompt.model_copy(update={"pictures": kept, "text": text})


def _shortened(reply: Replied) -> Replied:
    """A cut-off reply is long, often a loop, and would be paid for again in every later prompt."""
    calls = tuple(
        call.model_copy(update={"code": _shorten(call.code)}) if call.problem else call
        for call in reply.calls
    )
    short = {"reasoning": _shorten(reply.reasoning), "text": _shorten(reply.text), "calls": calls}
    if all(getattr(reply, field) == value for field, value in short.items()):
        return reply
    return reply.model_copy(update=short | {"signed": None})


def _shorten(text: str) -> str:
    if len(text) < CUT_OFF_HEAD:
        return text
    # If the ending was written before, the text may have been looping since its first time.
    ending = text[-200:]
    if text.count(ending) > 2:
        text = f"{text[: text.find(ending) + len(ending)]}\n[repeated until cut off]"
    if len(text) > CUT_OFF_HEAD + CUT_OFF_TAIL:
        text = f"{text[:CUT_OFF_HEAD]}\n[...]\n{text[-CUT_OFF_TAIL:]}"
    return text


def _trim(messages: Transcript, trim: Trimmed) -> Transcript:
    starts = [*turn_starts(messages), len(messages)]
    messages = messages[: starts[0]] + messages[starts[trim.turns] :]
    room = count_pictures(messages) if trim.pictures is None else trim.pictures
    newest_first = []
    for message in reversed(messages):
        if isinstance(message, Prompted) and message.role != "system":
            message = keep_pictures(message, room)
            room -= len(message.pictures)
            if trim.characters is not None and len(message.text) > trim.characters:
                half = trim.characters // 2
                text = f"{message.text[:half]}\n[...]\n{message.text[-half:]}"
                message = message.model_copy(update={"text": text})
        newest_first.append(message)
    return tuple(reversed(newest_first))
