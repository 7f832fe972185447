"""The player may take any of the workspace's names for its own, and still reach ours."""

import ast
import builtins
import inspect
import re
from collections.abc import Callable, Collection, Mapping
from functools import partial
from types import FrameType
from typing import Any


def calling_ours(tree: ast.Module, names: Collection[str]) -> ast.Module:
    """Make `tiles()` call our function while the player's `tiles` is something that has no call.

    `act(...)` is also ours within a function called `act`, or where that one cannot take the call.
    """
    nodes = list(ast.walk(tree))
    wrappers = [n for n in nodes if isinstance(n, ast.FunctionDef) and n.name == "act"]
    within_act = {node for wrapper in wrappers for node in ast.walk(wrapper)}
    for node in nodes:
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in names:
            name = node.func.id
            source = f"{name} if _callable({name}) else _ours[{name!r}]"
            if name == "act":
                source = "_ours['act']" if node in within_act else "_either_act(act)"
            choice = ast.parse(source, mode="eval").body
            for part in ast.walk(choice):
                ast.copy_location(part, node.func)
            node.func = choice
    return tree


def _either_act(own: Any, ours: Callable[..., Any]) -> Callable[..., Any]:
    if not inspect.isfunction(own):
        return own if callable(own) else ours

    def act(*arguments: Any, **named: Any) -> Any:
        try:
            inspect.signature(own).bind(*arguments, **named)
        except TypeError:
            return ours(*arguments, **named)
        return own(*arguments, **named)

    return act


def hint(frame: FrameType, line: str, ours: Mapping[str, Any]) -> str:
    """The way back to our function, if a line that failed uses a name that no longer means it."""
    for name in re.findall(r"(?<![\w.])(\w+) *[(.]", line):
        if name not in ours:
            continue
        if name in frame.f_code.co_varnames:
            if name not in frame.f_locals:
                return f"`{name}` is assigned in this function, which hides ours: rename it."
        elif frame.f_globals.get(name, ours[name]) is not ours[name]:
            return f"`{name}` is your own here; `del {name}` brings back the workspace's."
    return ""


def publish_ours(ours: Mapping[str, Any]) -> None:
    vars(builtins).update(ours, _ours=dict(ours), _callable=callable)
    vars(builtins).update(_either_act=partial(_either_act, ours=ours["act"]))
