"""Compiling expressions."""

import ast
import operator as op
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from blindplay.planning.native import containers as c
from blindplay.planning.native import library, methods
from blindplay.planning.native import numbers as n
from blindplay.planning.native import operations as ops
from blindplay.planning.native.code import Unsupported
from blindplay.planning.native.flow import branch, fork
from blindplay.planning.native.lookup import LARGEST_TABLE, cases, tabulate
from blindplay.planning.native.memory import Memory
from blindplay.planning.native.scope import Closure, Scope
from blindplay.planning.native.shapes import select
from blindplay.planning.native.source import Definition
from blindplay.planning.native.values import (
    MUTABLE,
    Choice,
    Int,
    Item,
    Value,
    as_seq,
    is_number,
    kind_of,
    known,
    make,
)

OPERATORS: dict[type, Any] = {
    ast.Add: op.add,
    ast.Sub: op.sub,
    ast.Mult: op.mul,
    ast.Div: op.truediv,
    ast.FloorDiv: op.floordiv,
    ast.Mod: op.mod,
    ast.Pow: op.pow,
    ast.LShift: op.lshift,
    ast.RShift: op.rshift,
    ast.BitAnd: op.and_,
    ast.BitOr: op.or_,
    ast.BitXor: op.xor,
}


@c.by_cases(op.is_)
def _is(a: Value, b: Value) -> Value:
    if a is None or b is None:
        return False
    if isinstance(a, bool) or isinstance(b, bool):
        n.guard(kind_of(a) is kind_of(b), "`is` is used on a number")
        return c.equal(a, b)
    n.guard(known(a) or known(b), "`is` is used on values")
    n.guard(kind_of(a) is not kind_of(b), "`is` is used on values")
    return False


_COMPARISONS: dict[type, Callable[[Value, Value], Value]] = {
    ast.Eq: c.equal,
    ast.NotEq: lambda a, b: a != b if known(a) and known(b) else n.negate(c.equal(a, b)),
    ast.Lt: lambda a, b: c.ordered(op.lt, a, b),
    ast.LtE: lambda a, b: c.ordered(op.le, a, b),
    ast.Gt: lambda a, b: c.ordered(op.lt, b, a),
    ast.GtE: lambda a, b: c.ordered(op.le, b, a),
    ast.In: lambda a, b: c.contains(b, a),
    ast.NotIn: lambda a, b: n.negate(c.contains(b, a)),
    ast.Is: _is,
    ast.IsNot: lambda a, b: n.negate(_is(a, b)),
}


def _from_numpy(a: Value, b: Value, comparison: ast.cmpop) -> bool:
    """Whether comparing them gives numpy's kind of boolean, which `~` and `+` treat its own way."""
    numbers = is_number(a) and is_number(b) and not isinstance(comparison, ast.Is | ast.IsNot)
    return numbers and any(issubclass(kind_of(each), np.generic) for each in (a, b))


def owned(value: Value) -> Value:
    """A container that Python has just made, as one that compiled code may change."""
    return make(type(value), as_seq(value).items) if type(value) in MUTABLE else value


class Expressions:
    """Each kind of node has a method of its name. Statements and calls are a subclass's."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope

    def run(self, node: ast.AST) -> Value:
        method = getattr(self, f"on_{type(node).__name__}", None)
        if method is None:
            raise Unsupported(f"{type(node).__name__} cannot be compiled")
        return method(node)

    def assign(self, target: ast.expr, value: Value) -> None:
        raise NotImplementedError

    @staticmethod
    def call(function: Value, /, *arguments: Value, **named: Value) -> Value:
        raise NotImplementedError

    def test(self, node: ast.expr) -> Value:
        """Whether the expression is true, where its value is not wanted."""
        if not isinstance(node, ast.BoolOp):
            return c.truth(self.run(node))
        return self._short_circuit(node, node.values, self.test)

    def on_BoolOp(self, node: ast.BoolOp) -> Value:
        return self._short_circuit(node, node.values, self.run)

    def _short_circuit(self, node: ast.BoolOp, parts: list[ast.expr], run: Any) -> Value:
        value = run(parts[0])
        if len(parts) == 1:
            return value
        paths = [lambda: self._short_circuit(node, parts[1:], run), lambda: value]
        return branch(c.truth(value), *(paths if isinstance(node.op, ast.And) else paths[::-1]))

    def on_Constant(self, node: ast.Constant) -> Value:
        return node.value

    def on_Name(self, node: ast.Name) -> Value:
        return self.scope.read(node.id)

    def on_NamedExpr(self, node: ast.NamedExpr) -> Value:
        self.assign(node.target, value := self.run(node.value))
        return value

    def on_IfExp(self, node: ast.IfExp) -> Value:
        return branch(
            self.test(node.test), lambda: self.run(node.body), lambda: self.run(node.orelse)
        )

    def on_BinOp(self, node: ast.BinOp) -> Value:
        return owned(
            ops.operate(OPERATORS[type(node.op)], self.run(node.left), self.run(node.right))
        )

    def on_UnaryOp(self, node: ast.UnaryOp) -> Value:
        if isinstance(node.op, ast.Not):
            return n.negate(self.test(node.operand))
        value = self.run(node.operand)
        how: Any = {ast.USub: op.neg, ast.UAdd: op.pos, ast.Invert: op.invert}[type(node.op)]
        if known(value) or kind_of(value) is np.bool_:
            return tabulate(how, value)
        if how is op.invert:
            return ops.operate(op.xor, value, -1)
        return ops.operate(op.mul, value, -1 if how is op.neg else 1)

    def on_Compare(self, node: ast.Compare) -> Value:
        def chain(left: Value, place: int) -> Value:
            right = self.run(node.comparators[place])
            holds = _COMPARISONS[type(node.ops[place])](left, right)
            if isinstance(holds, Int) and _from_numpy(left, right, node.ops[place]):
                holds = replace(holds, kind=np.bool_)
            if place == len(node.ops) - 1:
                return holds
            return branch(c.truth(holds), lambda: chain(right, place + 1), lambda: False)

        return chain(self.run(node.left), 0)

    def items(self, nodes: Sequence[ast.expr]) -> list[Item]:
        items: list[Item] = []
        for node in nodes:
            starred = isinstance(node, ast.Starred)
            items += c.iterate(self.run(node.value)) if starred else [(True, self.run(node))]  # type: ignore[attr-defined]
        return items

    def on_Tuple(self, node: ast.Tuple) -> Value:
        return make(tuple, self.items(node.elts))

    def on_List(self, node: ast.List) -> Value:
        return make(list, self.items(node.elts))

    def on_Set(self, node: ast.Set) -> Value:
        return make(set, ops.distinct(make(tuple, self.items(node.elts))))

    def on_Dict(self, node: ast.Dict) -> Value:
        result = make(dict, ())
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                library.update(result, as_seq(self.run(value)).items)
            else:
                ops.put(result, self.run(key), self.run(value))
        return result

    def on_ListComp(self, node: ast.ListComp | ast.GeneratorExp | ast.SetComp) -> Value:
        return self._comprehend(node.generators, lambda: self.run(node.elt))

    on_GeneratorExp = on_ListComp

    def on_SetComp(self, node: ast.SetComp) -> Value:
        return make(set, ops.distinct(self.on_ListComp(node)))

    def on_DictComp(self, node: ast.DictComp) -> Value:
        pairs = self._comprehend(
            node.generators, lambda: library.pair(self.run(node.key), self.run(node.value))
        )
        return library.FUNCTIONS[dict](pairs)

    def _comprehend(self, clauses: list[ast.comprehension], element: Callable[[], Value]) -> Value:
        result = make(list, ())

        def clause(place: int, values: Value) -> None:
            def each(value: Value) -> None:
                self.assign(clauses[place].target, value)
                passes(clauses[place].ifs)
                if not place:
                    self.scope.close()

            def passes(tests: list[ast.expr]) -> None:
                if tests:
                    branch(self.test(tests[0]), lambda: passes(tests[1:]), lambda: None)
                elif place + 1 < len(clauses):
                    clause(place + 1, self.run(clauses[place + 1].iter))
                else:
                    value = element()
                    ops.hold(result, [*c.iterate(result), (True, value)])

            ops.mapped(c.iterate(values), each)

        values, outer = self.run(clauses[0].iter), self.scope
        names = {v.id for each in clauses for v in ast.walk(each.target) if isinstance(v, ast.Name)}
        self.scope = Scope(names, outer)
        try:
            clause(0, values)
        finally:
            self.scope = outer
        return result

    def on_JoinedStr(self, node: ast.JoinedStr) -> Value:
        return tabulate(lambda *parts: "".join(parts), *map(self.run, node.values))

    def on_FormattedValue(self, node: ast.FormattedValue) -> Value:
        n.guard(node.conversion < 0 and not node.format_spec, "a format cannot be compiled")
        return tabulate(format, self.run(node.value))

    def on_Lambda(self, node: Definition) -> Value:
        pairs = zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True)
        named = {name.arg: self.run(default) for name, default in pairs if default}
        return Closure(node, self.scope, list(map(self.run, node.args.defaults)), named)

    def on_Slice(self, node: ast.Slice) -> Value:
        return tabulate(slice, *self._limits(node))

    def _limits(self, node: ast.Slice) -> list[Value]:
        return [part and self.run(part) for part in (node.lower, node.upper, node.step)]

    def on_Subscript(self, node: ast.Subscript) -> Value:
        container = self.run(node.value)
        if isinstance(node.slice, ast.Slice):
            return owned(c.cut(container, *self._limits(node.slice)))
        key = self.run(node.slice)
        return container.load(key) if isinstance(container, Memory) else c.item(container, key)

    def on_Attribute(self, node: ast.Attribute) -> Value:
        return self.attribute(self.run(node.value), node.attr)

    def attribute(self, owner: Value, name: str) -> Value:
        if known(owner) or (isinstance(owner, Choice) and cases(owner) <= LARGEST_TABLE):
            return tabulate(getattr, owner, name)
        if isinstance(owner, Choice):
            return fork(owner, lambda option: self.attribute(option, name))
        if isinstance(found := getattr(kind_of(owner), name, None), property):
            return self.call(found.fget, owner)
        return methods.field(owner, name)

    def on_Call(self, node: ast.Call) -> Value:
        is_method = isinstance(node.func, ast.Attribute)
        callee = self.run(node.func.value if isinstance(node.func, ast.Attribute) else node.func)
        if callee is next and isinstance(node.args[0], ast.GeneratorExp):
            values, *default = map(self.run, node.args)
            return library.first(c.iterate(values), *default)
        items = self.items(node.args)
        if getattr(node.func, "attr", "") in ("union", "update", "difference"):
            items = [(True, select(present, value, ())) for present, value in items]
        n.guard(n.every(present for present, _ in items), "the number of arguments varies")
        arguments, named = [value for _, value in items], {}
        for keyword in node.keywords:
            n.guard(keyword.arg is not None, "** cannot be compiled")
            named[str(keyword.arg)] = self.run(keyword.value)
        if is_method:
            return self._method(callee, node.func.attr, arguments, named)  # type: ignore[attr-defined]
        return self.call(callee, *arguments, **named)

    def _method(self, owner: Value, name: str, values: list[Value], named: dict[str, Any]) -> Value:
        if isinstance(owner, Choice):
            if all(isinstance(each, str) for each in owner.options):
                return library.call_pure(getattr(str, name), [owner, *values], named)
            return fork(owner, lambda option: self._method(option, name, values, named))
        if method := methods.method(owner, name):
            return method(*values, **self.with_callable_key(named))
        if known(owner):
            return self.call(getattr(owner, name), *values, **named)
        return self.call(getattr(kind_of(owner), name), owner, *values, **named)

    @staticmethod
    def with_callable_key(named: dict[str, Value]) -> dict[str, Value]:
        raise NotImplementedError
