"""The conversation as a pure function of the journal's events."""

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import filterfalse

from blindplay.journal.log import Event
from blindplay.journal.model_events import Compacted, Prompted, Replied, ToolCall, Trimmed
from blindplay.llm.model import Message

type Transcript = tuple[Message, ...]

CHARACTERS_PER_TOKEN = 3  # prose has about 4, code and boards fewer
TOKENS_PER_PICTURE = 800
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
            return (event,)
        case Prompted() | Replied():
            return (*messages, event)
        case Trimmed():
            return _trim(messages, event)
    return messages


def tool_description(messages: Sequence[Message]) -> str | None:
    """None if the conversation offers no tool."""
    return messages[0].tool_description if isinstance(messages[0], Prompted) else None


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
