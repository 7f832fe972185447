"""Reading the Python and JSON inside a call, and telling where they end."""

import ast
import json
import re
import warnings
from itertools import islice

from blindplay.llm import dialects

_ENDS_TRIED = 20  # closing marks that one call's strings may hold
_DEEPEST = 100  # brackets within brackets

_LONG_STRING = r'"""(?:[^"\\]++|\\.|"(?!""))*+"""' + "|" + r"'''(?:[^'\\]++|\\.|'(?!''))*+'''"
_STRINGS_CLOSED = re.compile(
    rf"""(?:[^'"#]++|#[^\n]*+|{_LONG_STRING}|"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+')*+""",
    re.DOTALL,
)
_STRING = re.compile(
    rf"""(?P<long>{_LONG_STRING})|"(?:[^"\\]++|\\.)*+"?|'(?:[^'\\]++|\\.)*+'?""", re.DOTALL
)
_GEMMA_STRING = rf"{dialects.GEMMA_QUOTE}(?P<raw>.*?)(?:{dialects.GEMMA_QUOTE}(?=\s*+[,\]}}])|\Z)"
_GEMMA_PART = re.compile(rf"{_GEMMA_STRING}|\b(?P<key>\w++)(?=:)", re.DOTALL)
_TOKEN = re.compile(
    rf"{_GEMMA_STRING}|{_STRING.pattern}|#[^\n}}]*+"
    r"|(?P<open>[(\[{])|(?P<close>[)\]}])|(?P<tag></tool_call>)",
    re.DOTALL,
)


def calls_something(code: str) -> bool:
    """Tells code from prose, and from a board, whose rows of letters are valid Python too."""
    tree = parse(code) if "(" in code else None
    return tree is not None and any(isinstance(node, ast.Call) for node in ast.walk(tree))


def loads(value: object) -> object:
    """What a JSON text holds, raw line breaks in its strings forgiven; anything else as it is."""
    try:
        return json.loads(value, strict=False) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value


def bracket_end(text: str, start: int) -> int | None:
    """Where the first bracket from here on closes, or Hermes' closing tag gives up on it."""
    depth = 0
    for token in _TOKEN.finditer(text, start):
        depth += (token.lastgroup == "open") - (token.lastgroup == "close")
        if depth > _DEEPEST:
            break
        if token.lastgroup == "tag":
            return token.start()
        if token.lastgroup == "close" and depth <= 0:
            return token.end()
    return None


def code_end(closing: re.Pattern[str], text: str, start: int) -> re.Match[str] | None:
    """The first closing mark outside the code's strings, or failing that the first of all."""
    first = None
    for end in islice(closing.finditer(text, start), _ENDS_TRIED):
        if _STRINGS_CLOSED.fullmatch(text, start, end.start()):
            return end
        first = first or end
    return first


def parse(code: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def literal(node: ast.expr) -> object:
    """The value of an expression, if JSON can hold it."""
    try:
        return json.loads(json.dumps(ast.literal_eval(node)))
    except (ValueError, TypeError, RecursionError):
        return None


def escape_line_breaks(source: str) -> str:
    """Models break lines inside Python's plain quotes, as they do inside JSON's."""
    return _STRING.sub(lambda each: each["long"] or each[0].replace("\n", "\\n"), source)


def gemma_as_json(source: str) -> str:
    return _GEMMA_PART.sub(lambda part: json.dumps(part["key"] or part["raw"]), source)
