"""Compiling statements."""

import ast
import linecache
import operator as op
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from blindplay.planning.native import containers as c
from blindplay.planning.native import library
from blindplay.planning.native import numbers as n
from blindplay.planning.native import operations as ops
from blindplay.planning.native.code import Ended, Unsupported, current
from blindplay.planning.native.expressions import OPERATORS, Expressions, owned
from blindplay.planning.native.flow import Edge, branch, follow, leave, loop, merge
from blindplay.planning.native.lookup import cases
from blindplay.planning.native.memory import Memory
from blindplay.planning.native.scope import Scope
from blindplay.planning.native.shapes import pick, ranks
from blindplay.planning.native.values import (
    UNBOUND,
    Cell,
    Item,
    Value,
    kind_of,
    known,
    make,
)

_UNROLLED = 8  # a loop over more known items than this stays a loop
_MOST_ROUNDS = 100_000  # then Python takes over, where an endless loop can be interrupted


class Loop(NamedTuple):
    """Values to loop over, for our own code to say whether the body is to be repeated for each."""

    values: Value
    unrolled: bool


class Statements(Expressions):
    def block(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            text = linecache.getline(self.scope.function.__code__.co_filename, statement.lineno)
            current().line = f"`{text.strip():.100}` (line {statement.lineno})"
            self.run(statement)

    def assign(self, target: ast.expr, value: Value) -> None:
        if isinstance(target, ast.Name):
            self.scope.write(target.id, value)
        elif isinstance(target, ast.Subscript):
            self._put(self.run(target.value), self.run(target.slice), value)
        elif isinstance(target, ast.Tuple | ast.List):
            parts = list(target.elts)
            stars = [place for place, part in enumerate(parts) if isinstance(part, ast.Starred)]
            if not stars:
                values = c.unpack(value, len(parts))
            else:
                star, after = stars[0], len(parts) - stars[0] - 1
                parts[star], listed = parts[star].value, make(list, c.iterate(value))  # type: ignore[attr-defined]
                n.guard(n.compare(op.ge, c.length(listed), star + after))
                values = [c.item(listed, place) for place in (*range(star), *range(-after, 0))]
                values.insert(star, c.cut(listed, star, -after or None, None))
            for part, each in zip(parts, values, strict=True):
                self.assign(part, each)
        else:
            raise Unsupported("an attribute is changed")

    def _put(self, container: Value, key: Value, value: Value) -> None:
        if isinstance(container, Memory):
            container.store(key, value)
        else:
            ops.put(container, key, value)

    def on_Assign(self, node: ast.Assign) -> None:
        value = self.run(node.value)
        for target in node.targets:
            self.assign(target, value)

    def on_AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.assign(node.target, self.run(node.value))

    def on_AugAssign(self, node: ast.AugAssign) -> None:
        @c.by_cases()
        def changed(old: Value, other: Value) -> Value:
            how = OPERATORS[type(node.op)]
            if not (isinstance(old, Cell) or hasattr(old, "__setitem__") or type(old) is set):
                return owned(ops.operate(how, old, other))
            if kind_of(old) is list and how is op.add:
                other = make(list, c.iterate(other))
            n.guard(isinstance(old, Cell), "it changes something that lasts from call to call")
            ops.hold(old, c.iterate(ops.operate(how, old, other)))
            return old

        target = node.target
        if isinstance(target, ast.Subscript):
            container, key = self.run(target.value), self.run(target.slice)
            old = container.load(key) if isinstance(container, Memory) else c.item(container, key)
            self._put(container, key, changed(old, self.run(node.value)))
        else:
            self.assign(target, changed(self.run(target), self.run(node.value)))

    def on_Delete(self, node: ast.Delete) -> None:
        for target in node.targets:
            if not isinstance(target, ast.Subscript):
                self.assign(target, UNBOUND)
            else:
                self._method(self.run(target.value), "pop", [self.run(target.slice)], {})

    def on_Expr(self, node: ast.Expr) -> None:
        self.run(node.value)

    def on_Pass(self, _: ast.stmt) -> None:
        pass

    on_Nonlocal = on_Pass

    def on_Global(self, _: ast.Global) -> None:
        n.guard(self.scope.outer is self.scope.function, "`global` is used in an inner function")

    def on_Assert(self, node: ast.Assert) -> None:
        n.guard(self.test(node.test), "an assertion fails")

    def on_FunctionDef(self, node: ast.FunctionDef) -> None:
        n.guard(not node.decorator_list, "an inner function has a decorator")
        self.scope.write(node.name, self.on_Lambda(node))

    def on_Return(self, node: ast.Return) -> None:
        value = node.value and self.run(node.value)
        self.scope.returns.append(leave(value))
        raise Ended

    def on_Yield(self, node: ast.Yield) -> None:
        value = node.value and self.run(node.value)
        self._method(self.scope.yielded, "append", [value], {})

    def on_YieldFrom(self, node: ast.YieldFrom) -> None:
        self._method(self.scope.yielded, "extend", [self.run(node.value)], {})

    def on_If(self, node: ast.If) -> None:
        branch(self.test(node.test), lambda: self.block(node.body), lambda: self.block(node.orelse))

    def on_Match(self, node: ast.Match) -> None:
        subject = self.run(node.subject)

        def first_of(cases: list[ast.match_case]) -> None:
            if cases:
                case, fits = cases[0], self._fits(subject, cases[0].pattern)
                holds = branch(fits, lambda: not case.guard or self.test(case.guard), lambda: False)
                branch(holds, lambda: self.block(case.body), lambda: first_of(cases[1:]))

        first_of(node.cases)

    def _fits(self, subject: Value, pattern: ast.pattern) -> Value:
        match pattern:
            case ast.MatchValue(value):
                return c.equal(subject, self.run(value))
            case ast.MatchOr(patterns):
                return n.some([self._fits(subject, each) for each in patterns])
            case ast.MatchAs(None, None):
                return True
        raise Unsupported("only values are compiled as patterns")

    def on_Try(self, node: ast.Try) -> None:
        # Whatever would raise traps instead, and Python then runs the handlers.
        n.guard(not node.finalbody, "`finally` cannot be compiled")
        self.block(node.body + node.orelse)

    def on_Break(self, _: ast.Break) -> None:
        self.scope.loops[-1][0].append(leave())
        raise Ended

    def on_Continue(self, _: ast.Continue) -> None:
        self.scope.loops[-1][1].append(leave())
        raise Ended

    def on_While(self, node: ast.While) -> None:
        self._repeat(node, 0, 1, lambda _: self.test(node.test), lambda _: None)

    def on_For(self, node: ast.For) -> None:
        over = node.iter
        if isinstance(over, ast.Call) and getattr(over.func, "id", "") == "range":
            n.guard(self.run(over.func) is range, "`range` is something else")
            start, stop, stride = library.range_limits(*(v for _, v in self.items(over.args)))
            if not (
                cases(start, stop, stride) == 1 and len(range(start, stop, stride)) <= _UNROLLED
            ):
                return self._count(node, start, stop, stride, partial(self.assign, node.target))
            values: Value = range(start, stop, stride)
        else:
            values = self.run(over)
        values, unrolled = values if isinstance(values, Loop) else (values, None)
        items = c.iterate(values)
        if unrolled is None:
            unrolled = len(items) <= _UNROLLED or not all(p is True and known(v) for p, v in items)
        if unrolled or not items:
            return self._unroll(node, items, values if isinstance(values, Cell) else None)
        dense = c.dense(values)
        listed = [each for _, each in dense]
        count = ranks(dense)[-1]
        return self._count(node, 0, count, 1, lambda at: self.assign(node.target, pick(at, listed)))

    def _unroll(self, node: ast.For, items: tuple[Item, ...], source: Cell | None) -> None:
        breaks: list[Edge] = []
        held = source and current().variables[source]

        def once(value: Value) -> None:
            self.assign(node.target, value)
            merge(self._round(node, breaks))
            unchanged = not source or current().variables[source] is held
            n.guard(unchanged, "a loop changes what it runs over")

        def every() -> None:
            ops.mapped(items, once)
            self.block(node.orelse)

        merge(follow(every) + breaks)

    def _round(self, node: ast.For | ast.While, breaks: list[Edge]) -> list[Edge]:
        continues: list[Edge] = []
        self.scope.loops.append((breaks, continues))
        try:
            return follow(lambda: self.block(node.body)) + continues
        finally:
            self.scope.loops.pop()

    def _count(
        self, node: ast.For, start: Value, stop: Value, stride: Value, take: Callable[[Value], None]
    ) -> None:
        def goes_on(at: Value) -> Value:
            rising = n.compare(op.gt, stride, 0)
            return n.select_number(rising, n.compare(op.lt, at, stop), n.compare(op.gt, at, stop))

        limits, rising = (*n.bounds(start), *n.bounds(stop)), n.bounds(stride)[0] > 0
        low, high = (limits[0], limits[3] - 1) if rising else (min(limits), max(limits))
        self._repeat(node, start, stride, goes_on, lambda at: take(n.assume(at, low, high)))

    def _repeat(
        self,
        node: ast.For | ast.While,
        start: Value,
        stride: Value,
        goes_on: Callable[[Value], Value],
        take: Callable[[Value], None],
    ) -> None:
        counter, breaks, finishes = Scope(["at"], self.scope), list[Edge](), list[Edge]()
        counter.write("at", start)

        def finish() -> None:
            finishes.append(leave())
            raise Ended

        def once() -> None:
            at = counter.read("at")
            if not current().trusted:
                rounds = n.absolute(n.calculate(op.sub, at, start))
                n.guard(n.compare(op.lt, rounds, _MOST_ROUNDS), "a loop is too long")
            branch(goes_on(at), lambda: None, finish)
            take(at)
            counter.write("at", n.calculate(op.add, at, stride))
            merge(self._round(node, breaks))

        def otherwise() -> None:
            merge(finishes)
            self.block(node.orelse)

        loop(lambda: follow(once))
        for edge in breaks + finishes:
            del edge.variables[counter, "at"]
        merge(follow(otherwise) + breaks)
