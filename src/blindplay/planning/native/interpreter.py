"""Compiling calls. Every call is compiled in line."""

import ast
import dataclasses
import inspect
from functools import partial
from types import FunctionType, MethodType

from blindplay.planning.native import library, methods
from blindplay.planning.native import numbers as n
from blindplay.planning.native.code import Unsupported, current
from blindplay.planning.native.flow import follow, fork, merge
from blindplay.planning.native.memory import Primitive
from blindplay.planning.native.scope import Closure, Scope
from blindplay.planning.native.source import Definition, definition, local_names, yields
from blindplay.planning.native.statements import Statements
from blindplay.planning.native.values import (
    Choice,
    Value,
    field_names,
    known,
    make,
    whole,
)

_DEEPEST = 12


def call(function: Value, /, *arguments: Value, **named: Value) -> Value:
    """Compile a call, and give its result."""
    if isinstance(function, Choice):
        return fork(function, lambda option: call(option, *arguments, **named))
    if isinstance(function, Closure):
        scope = Scope(local_names(function.node), function.outer)
        return _enter(function.node, scope, function.defaults, function.named, arguments, named)
    if isinstance(function, Primitive):
        return function(*arguments)
    if isinstance(function, partial):
        return call(function.func, *function.args, *arguments, **function.keywords | named)
    if function is dataclasses.replace:
        return methods.replace(*arguments, **named)
    if function in library.FUNCTIONS:
        if function in (map, filter) and arguments[0] is not None:
            arguments = (partial(call, arguments[0]), *arguments[1:])
        return library.FUNCTIONS[function](*arguments, **Interpreter.with_callable_key(named))
    if isinstance(function, type) and field_names(function):
        fields = inspect.signature(function).bind(*arguments, **named)
        fields.apply_defaults()
        return make(function, whole(fields.arguments.values()))
    cached = hasattr(function, "cache_info")
    if library.is_pure(function) or (cached and all(map(known, arguments))):
        return library.call_pure(function, list(arguments), named)
    if isinstance(function, MethodType):
        return call(function.__func__, function.__self__, *arguments, **named)
    if inspect.isbuiltin(function) and (
        own := methods.method(function.__self__, function.__name__)
    ):
        return own(*arguments, **named)
    function = function.__wrapped__ if cached else getattr(function, "py_func", function)
    if not isinstance(function, FunctionType) or _is_library(function):
        raise Unsupported(f"{getattr(function, '__name__', 'a call')} cannot be compiled")
    node = definition(function.__code__)
    defaults, keywords = list(function.__defaults__ or ()), function.__kwdefaults__ or {}
    return _enter(node, Scope(local_names(node), function), defaults, keywords, arguments, named)


def _is_library(function: FunctionType) -> bool:
    package = (function.__module__ or "").partition(".")[0]
    return package in ("numpy", "scipy", "random") or function.__code__.co_filename == "<string>"


def _enter(
    node: Definition,
    scope: Scope,
    defaults: list[Value],
    keywords: dict[str, Value],
    arguments: tuple[Value, ...],
    named: dict[str, Value],
) -> Value:
    names = [each.arg for each in (*node.args.posonlyargs, *node.args.args)]
    values = keywords | dict(zip(reversed(names), reversed(defaults), strict=False))
    values |= dict(zip(names, arguments, strict=False)) | named
    if node.args.vararg:
        values[node.args.vararg.arg] = make(tuple, whole(arguments[len(names) :]))
    fits = values.keys() >= set(names) and (node.args.vararg or len(arguments) <= len(names))
    n.guard(bool(fits) and not node.args.kwarg, "the arguments do not fit")
    code = current()
    n.guard(code.calls.count(node) < 2 and len(code.calls) < _DEEPEST, "a function calls itself")
    for name, value in values.items():
        scope.write(name, value)
    scope.yielded = make(list, ()) if yields(node) else None
    interpreter, line = Interpreter(scope), code.line
    body: list[ast.stmt] = (
        [ast.Return(node.body, lineno=node.lineno)] if isinstance(node, ast.Lambda) else node.body
    )
    code.calls.append(node)
    try:
        ends = follow(lambda: interpreter.block(body))
    finally:
        code.calls.pop()
    code.line, edges = line, scope.returns + ends
    for edge in edges:
        code.variables = edge.variables
        scope.close()
    result = merge(edges)
    return scope.yielded or result


class Interpreter(Statements):
    call = staticmethod(call)

    @staticmethod
    def with_callable_key(named: dict[str, Value]) -> dict[str, Value]:
        return named if named.get("key") is None else named | {"key": partial(call, named["key"])}
