"""The source of the player's calls, for tracebacks, `inspect.getsource` and the compiled search."""

import ast
import inspect
import io
import linecache
from typing import Any

from blindplay.sandbox.guest.channel import Call
from blindplay.sandbox.guest.tracebacks import CELL_PREFIX

_find_source = inspect.findsource
_calls: dict[str, Any] = {}  # as linecache holds them, which the player's code may clear


def remember(call: Call) -> str:
    """Keeps a call's source, and returns its file name."""
    name = f"{CELL_PREFIX}{call.number}>"
    lines = io.StringIO(call.code, newline=None).readlines()
    if not linecache.cache.keys() >= _calls.keys():
        linecache.cache.update(_calls)
    linecache.cache[name] = _calls[name] = (len(call.code), None, lines, name)
    return name


def find_classes_too() -> None:
    """`inspect` looks for a class in its module's file, and the player's session has none."""
    vars(inspect).update(findsource=_find)


def _find(thing: Any) -> tuple[list[str], int]:
    if not (inspect.isclass(thing) and thing.__module__ == "__main__"):
        return _find_source(thing)
    homes = {each.__code__.co_filename for each in vars(thing).values() if inspect.isfunction(each)}
    for name in [*(homes & _calls.keys()), *reversed(_calls)]:
        lines = _calls[name][2]
        try:
            nodes = (
                list(ast.walk(ast.parse("".join(lines)))) if thing.__name__ in str(lines) else []
            )
        except (SyntaxError, ValueError):
            continue
        for node in reversed(nodes):
            if isinstance(node, ast.ClassDef) and node.name == thing.__name__:
                return lines, min([node.lineno, *(each.lineno for each in node.decorator_list)]) - 1
    raise OSError(f"{thing.__name__} was not made by a class statement")
