"""Rewriting the everyday Python that numba refuses, or runs slowly, into its equal."""

import ast
import dis
import linecache
from collections.abc import Iterator
from itertools import pairwise
from types import CodeType
from typing import Any

from numba.extending import register_jitable

from blindplay.planning.arrays.machine import ARENA_COPY
from blindplay.planning.arrays.tables import iterable


@register_jitable
def _any(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if item:
            return True
    return False


@register_jitable
def _all(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if not item:
            return False
    return True


HELPERS = {"any": _any, "all": _all, "_iterable": iterable}  # the globals of rewritten code


def with_plain_loops(code: CodeType) -> CodeType:
    """The code with lists for generator expressions, and with loops that may run over a set."""
    source = "".join(linecache.getlines(code.co_filename))
    try:
        tree = ast.parse(source)
        written = _functions(compile(tree, code.co_filename, "exec"))
    except SyntaxError:  # the file has changed since, and what is left may still compile as it is
        return code
    tree = ast.fix_missing_locations(_PlainLoops().visit(tree))
    rewritten = _functions(compile(tree, code.co_filename, "exec"))
    return next((new for old, new in zip(written, rewritten, strict=False) if old == code), code)


def _functions(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            if constant.co_name != "<genexpr>":
                yield constant
            yield from _functions(constant)


class _PlainLoops(ast.NodeTransformer):
    def generic_visit(self, node: ast.AST) -> ast.AST:
        node = super().generic_visit(node)
        if isinstance(node, ast.For | ast.comprehension) and isinstance(node.iter, ast.Name):
            node.iter = ast.Call(ast.Name("_iterable", ast.Load()), [node.iter], [])
        if isinstance(node, ast.GeneratorExp):
            return ast.copy_location(ast.ListComp(node.elt, node.generators), node)
        return node


def with_arena_copies(code: CodeType) -> CodeType:
    """The code with `.copy()` renamed, provided that it is only called on local variables."""
    for owner, use in pairwise(dis.get_instructions(code)):
        if use.opcode in dis.hasname and use.argval == "copy":
            local = owner.opname.startswith(("LOAD_FAST", "LOAD_DEREF"))
            if not (local and use.opname == "LOAD_ATTR"):
                return code
    return code.replace(co_names=tuple(ARENA_COPY if n == "copy" else n for n in code.co_names))
