"""Finding the calls that a model wrote out as text, in one pass from left to right.

What a call holds is never searched again, so markup inside its code stays code.
"""

import ast
import re
from collections.abc import Callable, Sequence
from functools import partial
from textwrap import dedent
from typing import NamedTuple
from xml.sax.saxutils import unescape

from blindplay.llm import dialects, syntax
from blindplay.llm.model import TOOL_NAME

_FALSE_STARTS = 20  # each may cost a pass over the text, and more than this is a loop

_FENCE = re.compile(r"(?<!`)(?P<ticks>`{3,6})(?P<language>[^\n`]{0,40}+)\n")
_PYTHON = ("python", "python3", "py", "tool_code")
_QUOTED = re.compile(r"(?<!`)(``?)[^`\n]++\1(?!`)")
_NEXT_JSON = re.compile(r'[\s,;]*+(?=\{\s*+"(?:name|type)")')
_NEXT_PYTHON = re.compile(r"[\s,;]*+(?=[\w.]{1,100}+\()")
_LINE_END = re.compile(r"[ \t]*+[\r\n<]")
_NO_MORE_PROSE = re.compile(r"[\s;]*+(?:\Z|</s>|<\||(?:functions\.|call:)?python[:{])")

type Call = tuple[str | None, object]  # a name and arguments, or None and what could not be read


class Written(NamedTuple):
    """A stretch of text, and the calls that it spells."""

    start: int
    end: int
    calls: Sequence[Call] = ()
    marked: bool = True  # by a family's own tokens; a fenced block may be only a draft


def scan(text: str) -> tuple[list[Written], int]:
    """The calls in a text, and where its answer starts if it begins with thinking."""
    found: list[Written] = []
    at = answer = false_starts = 0
    ahead = [(head, read) for pattern, read in _SHAPES if (head := pattern.search(text))]
    while ahead and false_starts < _FALSE_STARTS:
        head, read = min(ahead, key=lambda shape: shape[0].start())
        written = read(head)
        at = max(written.end if written else head.end(), head.start() + 1)
        if written is None:
            false_starts += 1
        elif written.calls:
            found.append(written)
        elif head.re is dialects.THINKING_END:
            answer = at
        ahead = [
            (new, read)
            for old, read in ahead
            if (new := old if old.start() >= at else old.re.search(text, at)) and new.start() >= at
        ]
    return found, answer


def without(text: str, found: Sequence[Written]) -> str:
    """The text that is left once these calls, and the tokens around them, are taken out."""
    kept = []
    starts, ends = [0, *(each.end for each in found)], [*(each.start for each in found), len(text)]
    for start, end in zip(starts, ends, strict=True):
        if start and (run := dialects.WRAPPING.match(text, start, end)):
            start = run.end()
        runs = list(dialects.WRAPPING.finditer(text, start, end))
        if runs and runs[-1].end() == end:
            end = runs[-1].start()
        kept += dialects.MESSAGE_MARK.split(text[start:end])
    return "\n".join(filter(None, map(str.strip, kept)))


def adjoin(text: str, first: Written, second: Written) -> bool:
    """Whether no prose stands between two calls."""
    between = text[first.end : second.start]
    return not between or bool(dialects.WRAPPING.fullmatch(between))


def _series(
    read: Callable[[str, bool], list[Call]], more: re.Pattern[str], head: re.Match[str]
) -> Written | None:
    """Calls in JSON or in Python's syntax, in a list or one after another."""
    text, marked = head.string, bool(head[0])
    if not (end := syntax.bracket_end(text, head.end())):
        return None
    calls = read(text[head.end() : end], marked)
    while calls and (gap := more.match(text, end)):
        if not (last := syntax.bracket_end(text, gap.end())):
            return None
        calls += read(text[gap.end() : last], marked)
        end = last
    return Written(head.start(), end, calls if marked or _alone(head, end) else (), marked)


def _json_calls(source: str, marked: bool) -> list[Call]:
    value = syntax.loads(source)
    calls: list[Call] = []
    for item in value if isinstance(value, list) else [value]:
        match item:
            case {"function": {"name": str(name), **rest}} | {"name": str(name), **rest}:
                pass
            case {"tool_name": str(name), **rest}:
                pass
            case dict() if len(item) == 1 and (marked or TOOL_NAME in item):  # Apertus
                calls += [call for call in item.items() if isinstance(call[1], dict)]
                continue
            case _:
                continue
        given = [rest[key] for key in ("arguments", "parameters", "args") if key in rest]
        if given or marked:
            calls.append((name, given[0] if given else rest))
    broken = marked and not calls and TOOL_NAME in source
    return [(None, source)] if broken else calls


def _python_calls(source: str, marked: bool) -> list[Call]:
    match syntax.parse(syntax.escape_line_breaks(source).strip()):
        case ast.Module([ast.Expr(ast.List(nodes))]):
            pass
        case ast.Module([ast.Expr(node)]):
            nodes = [node]
        case _:
            return [(None, source)] if marked else []
    calls: list[Call] = []
    for node in nodes:
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name | ast.Attribute):
            name = node.func.id if isinstance(node.func, ast.Name) else node.func.attr
            given = [*enumerate(node.args), *((each.arg, each.value) for each in node.keywords)]
            calls.append((name, {str(key): syntax.literal(value) for key, value in given}))
    return calls


def _name_then_json(head: re.Match[str]) -> Written | None:
    text, marked = head.string, "fence" in head.groupdict()
    if not (end := syntax.bracket_end(text, head.end())):
        return None
    calls = [(head["name"], text[head.end() : end])] if marked or _alone(head, end) else []
    if marked and head["fence"] and (fence := re.compile(r"\s*+```").match(text, end)):
        end = fence.end()
    return Written(head.start(), end, calls, marked)


def _gemma(head: re.Match[str]) -> Written | None:
    if not (end := syntax.bracket_end(head.string, head.end())):
        return None
    body = head.string[head.end() : end]
    arguments = syntax.loads(syntax.gemma_as_json(body))
    marked = head.string.endswith(">", 0, head.start())
    if not isinstance(arguments, dict):
        key, _, value = body[1:-1].partition(":")
        arguments = body if re.search(dialects.GEMMA_QUOTE, body) else {key.strip(): value}
    calls = [(head["name"], arguments)] if marked or _alone(head, end) else []
    return Written(head.start(), end, calls, marked)


def _tagged(tags: dialects.Tags, head: re.Match[str]) -> Written | None:
    text, at = head.string, head.end()
    arguments = {}
    while not (end := tags.end.match(text, at)):
        key = tags.key.match(text, at)
        if not key or not (close := syntax.code_end(tags.value_end, text, key.end())):
            return None
        value, at = text[key.end() : close.start()], close.end()
        if tags.escaped:
            raw = re.fullmatch(r"\s*+<!\[CDATA\[(.*)\]\]>\s*+", value, re.DOTALL)
            value = raw[1] if raw else unescape(value, {"&quot;": '"', "&apos;": "'"})
        if tags.head.search(value) and not syntax.parse(value):  # it broke off, and began again
            return None
        arguments[key["name"]] = value
    return Written(head.start(), end.end(), [(head["name"], arguments)])


def _bare_code(head: re.Match[str]) -> Written | None:
    end = syntax.code_end(dialects.BARE_CODE_END, head.string, head.end())
    assert end  # the end of the text is one: servers drop the stop token
    code = head.string[head.end() : end.start()]
    plain = "<|" not in head[0]  # words that prose may hold too
    if not (
        syntax.calls_something(code)
        if plain
        else code.strip() and ("<|" in end[0] or syntax.parse(code))
    ):
        return None
    arguments = code if code.lstrip().startswith("{") else {"code": code}  # "{" is broken JSON
    return Written(
        head.start(), end.start(), [(head.groupdict().get("name", TOOL_NAME), arguments)]
    )


def _fenced(head: re.Match[str]) -> Written | None:
    ticks, language = head["ticks"], head["language"].strip().lower()
    closing = re.compile(rf"(?<=\n){ticks}`*+(?!\w)|(?<!`){ticks}`*+(?=[ \t]*+(?:[\r\n<]|\Z))")
    if not (end := syntax.code_end(closing, head.string, head.end())):
        return None
    code = dedent(head.string[head.end() : end.start()].replace("\r\n", "\n")).rstrip()
    if (dialects.THINKING_END.search(code) or "```py" in code) and not syntax.parse(code):
        return None  # it was never closed, and that end is another block's
    calls: list[Call] = []
    inside = scan(code)[0] if TOOL_NAME in code or '"name"' in code else []
    if inside and not without(code, inside):
        calls = [call for written in inside for call in written.calls]
    elif (code and language in _PYTHON) or (not language and syntax.calls_something(code)):
        calls = [(TOOL_NAME, {"code": code})]
    return Written(head.start(), end.end(), calls, marked=False)


def _skip(head: re.Match[str]) -> Written:
    return Written(*head.span())


def _alone(head: re.Match[str], end: int) -> bool:
    """A call with no marker must stand apart from prose: on lines of its own, or last of all."""
    text, start = head.string, head.start()
    starts_line = text[max(0, start - 40) : start].rstrip(" \t")[-1:] in ("", "\n", ">")
    return bool((starts_line and _LINE_END.match(text, end)) or _NO_MORE_PROSE.match(text, end))


# Where two shapes start at one place, the earlier wins.
_SHAPES: list[tuple[re.Pattern[str], Callable[[re.Match[str]], Written | None]]] = [
    (dialects.THINKING_END, _skip),
    (_QUOTED, _skip),
    (_FENCE, _fenced),
    (dialects.GEMMA_CALL, _gemma),
    *((tags.head, partial(_tagged, tags)) for tags in dialects.TAGGED),
    *((head, _name_then_json) for head in dialects.NAME_THEN_JSON),
    *((head, partial(_series, _json_calls, _NEXT_JSON)) for head in dialects.JSON_CALLS),
    *((head, partial(_series, _python_calls, _NEXT_PYTHON)) for head in dialects.PYTHON_CALLS),
    *((head, _bare_code) for head in dialects.BARE_CODE),
]
