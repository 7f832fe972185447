"""Reading calls as models really write them: in the call field, or in their text or thinking."""

import json
import keyword
import re
import uuid

from blindplay.journal.model_events import Replied, ToolCall
from blindplay.llm import markup, syntax
from blindplay.llm.model import TOOL_NAME

_TOKEN = re.compile(r"<[^<>=]{1,60}>|\[[A-Z_]{1,20}\]")
_PATH = re.compile(r"[\w.:/=-]+", re.ASCII)
_PYTHON = re.compile(rf"{TOOL_NAME}(?:analysis|commentary|json)*", re.IGNORECASE)


def read_call(call_id: str, name: str, arguments: object) -> ToolCall:
    """A call from a tool's name and its arguments: an object, the JSON of one, or bare code."""
    arguments = {} if arguments is None else arguments
    if (name := _clean(name)) != TOOL_NAME:
        return ToolCall(id=call_id, name=name, code=_spell(arguments), problem="unknown tool")
    parsed = syntax.loads(syntax.loads(arguments))  # some models encode twice
    if isinstance(parsed, dict):
        code = next(iter(parsed.values())) if len(parsed) == 1 else parsed.get("code")
        if isinstance(code, str):
            return ToolCall(id=call_id, code=encodable(code))
    bare = encodable(parsed) if isinstance(parsed, str) else ""
    if not bare.lstrip().startswith("{") and syntax.calls_something(bare):  # "{" is broken JSON
        return ToolCall(id=call_id, code=bare)
    return ToolCall(id=call_id, code=_spell(arguments), problem="bad arguments")


def recover_calls(reply: Replied) -> Replied:
    """The reply, with calls that were only written out moved to where calls belong.

    Nothing is recovered beside a real call, which would play it twice, or from a cut-off reply.
    """
    if reply.cut_off and reply.calls:  # servers close the JSON of code that was never finished
        last = reply.calls[-1].model_copy(update={"problem": "cut off"})
        return reply.model_copy(update={"calls": (*reply.calls[:-1], last)})
    if reply.calls or reply.cut_off:
        return reply
    # Without a reasoning parser, the thinking comes as text, with only its closing tag.
    written, answer = markup.scan(reply.text)
    spoke = bool(reply.text[answer:].strip())
    field, found = "text", _meant([each for each in written if each.start >= answer])
    found = found or _last_draft(reply.text, written, spoke)
    if not found:
        field = "reasoning"
        found = _last_draft(reply.reasoning, markup.scan(reply.reasoning)[0], spoke)
    if not found:
        return reply
    calls = tuple(_recovered(*call) for each in found for call in each.calls)
    rest = markup.without(getattr(reply, field), found)
    return reply.model_copy(update={field: rest, "calls": calls})


def as_python(call: ToolCall) -> str | None:
    """The Python that a call to an unknown tool probably meant. It is shown, and never run."""
    if call.problem != "unknown tool":
        return None
    arguments = syntax.loads(syntax.loads(call.code or "{}"))
    if not isinstance(arguments, dict):
        return call.code if syntax.calls_something(call.code) else None
    if isinstance(code := arguments.get("code"), str):  # only the tool's name was wrong
        return encodable(code)
    if not call.name.isidentifier() or keyword.iskeyword(call.name):
        return None
    # The names of the arguments are the model's guesses, so only their order is kept.
    values = (repr(syntax.loads(value)) for value in arguments.values())
    return encodable(f"{call.name}({', '.join(values)})")


def new_call_id() -> str:
    return uuid.uuid4().hex[:9]  # Mistral's templates take nine letters or digits, and no other


def encodable(text: str) -> str:
    """JSON can spell half a surrogate pair, which can be neither stored nor sent back."""
    return text.encode(errors="replace").decode()


def _clean(name: str) -> str:
    """A name without the tokens, namespace and index around it, as every provider takes one."""
    path = _PATH.search(_TOKEN.sub(" ", name))
    words = re.findall(r"[\w-]+", path[0]) if path else []
    word = next((word for word in reversed(words) if not word.isdigit()), "unknown")
    return TOOL_NAME if _PYTHON.fullmatch(word) else word[:64]


def _meant(written: list[markup.Written]) -> list[markup.Written]:
    """Beside a marked call, other code is only shown. The same block twice is one plan."""
    last = {repr(each.calls): each for each in written}
    marked = [each for each in written if each.marked]
    return marked or [each for each in written if last[repr(each.calls)] is each]


def _last_draft(thinking: str, written: list[markup.Written], spoke: bool) -> list[markup.Written]:
    """Thinking is full of drafts: take the last, and an unmarked one only if no answer follows."""
    found = _meant([each for each in written if each.marked or not spoke])
    first = len(found) - 1
    while first > 0 and markup.adjoin(thinking, found[first - 1], found[first]):
        first -= 1
    return found[first:]


def _recovered(name: str | None, arguments: object) -> ToolCall:
    if name is None:
        call = ToolCall(id=new_call_id(), code=_spell(arguments), problem="bad arguments")
    else:
        call = read_call(new_call_id(), name, arguments)
    return call.model_copy(update={"recovered": True})


def _spell(arguments: object) -> str:
    return encodable(arguments if isinstance(arguments, str) else json.dumps(arguments))
