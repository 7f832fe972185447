"""Names, and the functions that are defined within compiled code."""

import builtins
from collections.abc import Collection
from types import FunctionType

from blindplay.planning.native import numbers as n
from blindplay.planning.native.code import Unsupported, current
from blindplay.planning.native.flow import Edge
from blindplay.planning.native.shapes import pick
from blindplay.planning.native.source import Definition
from blindplay.planning.native.values import NOTHING, UNBOUND, Choice, Made, Value


class Scope(Made):
    """The names of one call or comprehension. Outside them all lies a real function's own."""

    def __init__(self, names: Collection[str], outer: "Scope | FunctionType") -> None:
        super().__init__()
        self.names, self.outer = names, outer
        self.function: FunctionType = outer.function if isinstance(outer, Scope) else outer
        self.captured = False  # by an inner function, which may outlive the call
        self.returns: list[Edge] = []
        self.loops: list[tuple[list[Edge], list[Edge]]] = []  # their breaks and continues
        self.yielded: Value = None

    def read(self, name: str) -> Value:
        if name not in self.names:
            return self.outer.read(name) if isinstance(self.outer, Scope) else self._global(name)
        variables = current().variables
        value = variables.get((self, name), UNBOUND)
        if isinstance(value, Choice) and any(each is UNBOUND for each in value.options):
            bound = [each is not UNBOUND for each in value.options]
            n.guard(pick(value.index, bound))
            options = [NOTHING if each is UNBOUND else each for each in value.options]
            value = variables[self, name] = pick(value.index, options)
        if value is UNBOUND:
            raise Unsupported(f"`{name}` has no value that can be compiled")
        return value

    def write(self, name: str, value: Value) -> None:
        if name in self.names:
            current().variables[self, name] = value
        elif isinstance(self.outer, Scope):
            self.outer.write(name, value)
        else:
            raise Unsupported(f"`{name}` lasts from call to call, and is changed")

    def close(self) -> None:
        for name in () if self.captured else self.names:
            current().variables.pop((self, name), None)

    def _global(self, name: str) -> Value:
        function = self.function
        if name in (free := function.__code__.co_freevars) and function.__closure__:
            return function.__closure__[free.index(name)].cell_contents
        return function.__globals__[name] if name in function.__globals__ else vars(builtins)[name]


class Closure(Made):
    def __init__(
        self, node: Definition, outer: Scope, defaults: list[Value], named: dict[str, Value]
    ) -> None:
        super().__init__()
        self.node, self.outer, self.defaults, self.named = node, outer, defaults, named
        scope: object = outer
        while isinstance(scope, Scope):
            scope.captured, scope = True, scope.outer
