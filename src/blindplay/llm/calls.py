"""Reading calls as models really write them: in the call field, or in their text or thinking."""

import ast
import json
import keyword
import re
import uuid
import warnings
from collections.abc import Callable
from textwrap import dedent

from blindplay.journal.model_events import Replied, ToolCall
from blindplay.llm.model import TOOL_NAME

_QWEN = re.compile(
    r"(?:<tool_call>\s*)?<function=(?P<name>[^>\n]{1,80})>(?P<body>(?:(?!<function=).)*?)"
    r"(?:</function>(?:\s*</tool_call>)?|</tool_call>)",
    re.DOTALL,
)
_QWEN_CODE = re.compile(r"<parameter=code>\n?(.*?)\n?(?:</parameter>|\Z)", re.DOTALL)
_HERMES = re.compile(r"<tool_call>\s*(\{(?:(?!<tool_call>).)*?)(?:</tool_call>|\Z)", re.DOTALL)
_FENCE = re.compile(r"```(?P<language>[^\n`]{0,40})\n(?P<body>.*?)```", re.DOTALL)
_PYTHON = ("python", "python3", "py", "tool_code")

type Found = list[tuple[re.Match[str], ToolCall]]


def read_call(call_id: str, name: str, arguments: object) -> ToolCall:
    """A call from a tool's name and its arguments, which are an object or the JSON of one."""
    parsed = _loads(_loads(arguments))  # some models encode twice
    if name.strip().lower().removeprefix("functions.") != TOOL_NAME:
        return ToolCall(id=call_id, name=name, code=_spell(arguments), problem="unknown tool")
    if isinstance(parsed, dict):
        code = next(iter(parsed.values())) if len(parsed) == 1 else parsed.get("code")
        if isinstance(code, str):
            return ToolCall(id=call_id, code=encodable(code))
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
    answer = reply.text.rfind("</think>") + 1
    spoke = bool(reply.text.rpartition("</think>")[2].strip())
    places: list[tuple[str, Callable[[], Found]]] = [
        ("text", lambda: _markup(reply.text, answer) or _fenced(reply.text, answer)),
        ("text", lambda: _in_thinking(reply.text, spoke)),
        ("reasoning", lambda: _in_thinking(reply.reasoning, spoke)),
    ]
    for field, find in places:
        if found := find():
            rest = getattr(reply, field)
            for match, _ in reversed(found):
                rest = rest[: match.start()] + rest[match.end() :]
            calls = tuple(call.model_copy(update={"recovered": True}) for _, call in found)
            return reply.model_copy(update={field: rest.strip(), "calls": calls})
    return reply


def as_python(call: ToolCall) -> str | None:
    """The Python that a call to an unknown tool probably meant. It is shown, and never run."""
    if call.problem != "unknown tool":
        return None
    arguments = _loads(_loads(call.code or "{}"))
    if not isinstance(arguments, dict):
        return call.code if _calls_something(call.code) else None
    if isinstance(code := arguments.get("code"), str):  # only the tool's name was wrong
        return code
    if not call.name.isidentifier() or keyword.iskeyword(call.name):
        return None
    # The names of the arguments are the model's guesses, so only their order is kept.
    return f"{call.name}({', '.join(map(repr, arguments.values()))})"


def new_call_id() -> str:
    return uuid.uuid4().hex[:9]  # Mistral's templates take nine letters or digits, and no other


def encodable(text: str) -> str:
    """JSON can spell half a surrogate pair, which can be neither stored nor sent back."""
    return text.encode(errors="replace").decode()


def _in_thinking(thinking: str, spoke: bool) -> Found:
    """Thinking is full of drafts: take the last, and a fenced one only if no answer follows."""
    found = _markup(thinking) or ([] if spoke else _fenced(thinking))
    first = len(found) - 1
    while first > 0 and not thinking[found[first - 1][0].end() : found[first][0].start()].strip():
        first -= 1
    return found[first:]


def _markup(text: str, start: int = 0) -> Found:
    found = []
    for match in _QWEN.finditer(text, start):
        code = _QWEN_CODE.search(match["body"])
        arguments = {"code": code[1]} if code else match["body"]
        found.append((match, read_call(new_call_id(), match["name"], arguments)))
    return found or [
        (match, _json_call(match[1]) or read_call(new_call_id(), TOOL_NAME, match[0]))
        for match in _HERMES.finditer(text, start)
    ]


def _fenced(text: str, start: int = 0) -> Found:
    found = []
    for match in _FENCE.finditer(text, start):
        language = match["language"].strip().lower()
        code = dedent(match["body"].replace("\r\n", "\n")).rstrip()
        if call := _json_call(code):
            found.append((match, call))
        elif (code and language in _PYTHON) or (not language and _calls_something(code)):
            found.append((match, ToolCall(id=new_call_id(), code=code)))
    # The same block twice is one plan, quoted again.
    last = {call.code: match for match, call in found}
    return [(match, call) for match, call in found if last[call.code] is match]


def _json_call(text: str) -> ToolCall | None:
    match _loads(text):
        case {"name": str(name), "arguments": given} | {"name": str(name), "parameters": given}:
            return read_call(new_call_id(), encodable(name), given)
    return None


def _calls_something(code: str) -> bool:
    """Tells code from a board, whose rows of letters are valid Python too."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return any(isinstance(node, ast.Call) for node in ast.walk(ast.parse(code)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False


def _loads(value: object) -> object:
    """What a JSON text holds, raw line breaks in its strings forgiven; anything else as it is."""
    try:
        return json.loads(value, strict=False) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value


def _spell(arguments: object) -> str:
    return encodable(arguments if isinstance(arguments, str) else json.dumps(arguments))
