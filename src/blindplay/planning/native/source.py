"""Finding the syntax tree of a function."""

import ast
import linecache
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType

from blindplay.planning.native.code import Unsupported

type Definition = ast.FunctionDef | ast.Lambda


def definition(code: CodeType) -> Definition:
    candidates = [
        node
        for node in _definitions("".join(linecache.getlines(code.co_filename)))
        if getattr(node, "name", "<lambda>") == code.co_name
        and min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
        == code.co_firstlineno
    ]
    if len(candidates) > 1:
        candidates = [each for each in candidates if _is_of(each, code)]
    if len(candidates) != 1:
        raise Unsupported(f"the source of {code.co_name} is not at hand")
    return candidates[0]


@lru_cache(8)
def _definitions(source: str) -> list[Definition]:
    nodes = ast.walk(ast.parse(source.removeprefix("\ufeff")))
    return [node for node in nodes if isinstance(node, ast.FunctionDef | ast.Lambda)]


def _is_of(node: Definition, code: CodeType) -> bool:
    """Whether the code is this lambda's: a line may hold several, even one within another."""
    if isinstance(node.body, ast.Constant):  # its code may have no position
        return (
            not code.co_names and code.co_consts[-1] == node.body.value and len(code.co_code) <= 6
        )
    spans = {
        (part.lineno, part.end_lineno, part.col_offset, part.end_col_offset)
        for part in own_nodes(node)
        if isinstance(part, ast.expr) and not isinstance(part, ast.Lambda)
    }
    return not spans.isdisjoint(code.co_positions())


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes within, but for those that belong to an inner function or a loop's own names."""
    for child in ast.iter_child_nodes(node):
        if isinstance(node, ast.comprehension) and child is node.target:
            continue
        yield child
        if not isinstance(child, ast.FunctionDef | ast.Lambda):
            yield from own_nodes(child)


@lru_cache(256)
def local_names(function: Definition) -> frozenset[str]:
    names, outer = set(), set()
    for node in own_nodes(function):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(node, ast.FunctionDef):
            names.add(node.name)
        elif isinstance(node, ast.Global | ast.Nonlocal):
            outer.update(node.names)
    return frozenset(names - outer)


@lru_cache(256)
def yields(function: Definition) -> bool:
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in own_nodes(function))
