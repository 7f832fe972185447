"""Rules for states of integers, tuples, sets and the like, by our own compiler."""

import contextlib
import operator as op
from collections.abc import Callable
from typing import Any

import numpy as np

from blindplay.planning.compiled.rules import NotCompiled, Rules
from blindplay.planning.native import containers as c
from blindplay.planning.native import numbers as n
from blindplay.planning.native.code import MOST_OPTIMISED, Code, TooLarge, Unsupported, current
from blindplay.planning.native.flow import follow
from blindplay.planning.native.interpreter import call
from blindplay.planning.native.layout import Layout, learn, pack, to_python, usable
from blindplay.planning.native.memory import Memory, Primitive
from blindplay.planning.native.statements import Loop
from blindplay.planning.native.values import Int, Value
from blindplay.planning.problem import Problem

_MOST_BITS = 4200
_SAMPLE = 20
_FEW_ACTIONS = 16


def compile_rules(problem: Problem, seen: list[Any], slack: int = 0) -> Rules:
    """Rules for states like those seen, of which the first is the start."""
    try:
        layout = learn(seen, slack)
        if layout.bits > _MOST_BITS:
            raise Unsupported(f"a state takes over {_MOST_BITS} bits")
        if callable(problem.actions):
            most = 4 * max(len(problem.children(state)) for state in seen[:_SAMPLE]) + 16
        else:
            most = len(problem.actions)
        code = _write_rules(problem, layout, most, unrolled=False)
        if code.size * most < 2 * MOST_OPTIMISED or (code.obstacles and most <= _FEW_ACTIONS):
            # Each action then has code of its own, in which it is known: longer, but quicker.
            with contextlib.suppress(TooLarge):
                longer = _write_rules(problem, layout, most, unrolled=True)
                if longer.size <= MOST_OPTIMISED or (code.obstacles and not longer.obstacles):
                    code = longer
    except Unsupported as error:
        raise NotCompiled(str(error)) from None
    except (TooLarge, RecursionError):
        raise NotCompiled("the rules are too long") from None
    library, width = code.link(), _width(layout)

    def encode(state: Any) -> np.ndarray | None:
        try:
            return np.frombuffer(int(layout.pack(state)).to_bytes(8 * width, "little"), np.int64)
        except (Unsupported, LookupError, TypeError):
            return None

    def decode(row: np.ndarray) -> Any:
        return to_python(layout.unpack(int.from_bytes(row.tobytes(), "little")))

    def widen(states: list[Any]) -> tuple[Rules, Callable[[np.ndarray], np.ndarray]]:
        wider = compile_rules(problem, seen + states, slack + 1)
        return wider, lambda rows: _convert(rows, layout, learn(seen + states, slack + 1))

    addresses = map(library.address, ("expand", "goal", "estimate"))
    obstacle = code.obstacles[0] if code.obstacles else "the rules often go out of range"
    return Rules(width, most, *addresses, encode, decode, widen, obstacle, library)  # type: ignore[call-arg, arg-type]


def _width(layout: Layout) -> int:
    return max(-(-layout.bits // 64), 1)


def write_function(code: Code, name: str, arity: int, body: Callable[..., Value]) -> None:
    """Add a function of addresses and counts, which returns what `body` gives."""
    with code.function(name, arity) as arguments:

        def run() -> None:
            result = n.operand(body(*(Int(each, 0, 2**58) for each in arguments)), 64)
            current().block.end = f"ret i64 {result}"

        follow(run)


def _read(layout: Layout, address: Value) -> Value:
    row, packed = Memory(address, "word"), 0
    for place in range(_width(layout)):
        word = n.calculate(op.and_, row.load(place), (1 << min(layout.bits - 64 * place, 64)) - 1)
        packed = n.calculate(op.or_, packed, n.calculate(op.lshift, word, 64 * place))
    return usable(layout.unpack(packed))


def _write(layout: Layout, address: Value, state: Value) -> None:
    packed = pack(layout, state)
    for place in range(_width(layout)):
        Memory(address, "word").store(place, n.calculate(op.rshift, packed, 64 * place))


def _write_rules(problem: Problem, layout: Layout, most: int, *, unrolled: bool) -> Code:
    step, cost, actions, width = problem.step, problem.cost, problem.actions, _width(layout)
    read = Primitive(lambda row: _read(layout, row))
    write = Primitive(lambda address, state: _write(layout, address, state))
    price = Primitive(lambda address, value: Memory(address, "float").store(width, value))
    code = Code(layout.bits)
    options = Primitive(
        lambda row: Loop(call(actions, read(row)) if callable(actions) else actions, unrolled)
    )

    # The state is read afresh for each call, since the player's code may write into it.
    def expand(row: int, out: int) -> int:
        count = 0
        for action in options(row):
            child = step(read(row), action)
            if child is not None:
                assert count < most
                write(out + 8 * (width + 1) * count, child)
                if cost:
                    spent = cost(read(row), action)
                    assert spent >= 0
                    price(out + 8 * (width + 1) * count, spent)
                count += 1
        return count

    def estimate(row: Value, out: Value) -> int:
        Memory(out, "float").store(
            0, call(problem.heuristic, read(row)) if problem.heuristic else 0
        )
        return 0

    write_function(code, "expand", 2, lambda row, out: call(expand, row, out))
    write_function(code, "goal", 2, lambda row, _: c.truth(call(problem.goal, read(row))))
    write_function(code, "estimate", 2, estimate)
    return code


def _convert(rows: np.ndarray, old: Layout, new: Layout) -> np.ndarray:
    move = Primitive(lambda source, target: _write(new, target, _read(old, source)))
    old_bytes, new_bytes = 8 * _width(old), 8 * _width(new)

    def convert(source: int, target: int, count: int) -> int:
        for row in range(count):
            move(source + row * old_bytes, target + row * new_bytes)
        return 0

    code, result = Code(trusted=True), np.empty((len(rows), _width(new)), np.int64)
    write_function(code, "convert", 3, lambda *arguments: call(convert, *arguments))
    library = code.link()
    if library.function("convert")(rows.ctypes.data, result.ctypes.data, len(rows)):
        raise NotCompiled("the states keep changing their form")
    return result
