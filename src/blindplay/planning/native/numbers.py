"""Arithmetic that is exactly Python's. Each integer's bounds decide the width of its register."""

import operator as op
import struct
from collections.abc import Iterable
from functools import reduce
from typing import Any

import numpy as np

from blindplay.planning.native.code import Unsupported, current, emit
from blindplay.planning.native.values import Float, Int, Value, is_integer, kind_of, known

_WIDEST = 4352  # a bit for each cell of a board, and some to spare
_BITWISE = {op.and_: "and", op.or_: "or", op.xor: "xor"}
_MONOTONIC = {op.add: "add", op.sub: "sub", op.mul: "mul", op.lshift: "shl", op.rshift: "ashr"}
_FLOATING = {op.add: "fadd", op.sub: "fsub", op.mul: "fmul", op.truediv: "fdiv"}
_ORDERS = {op.eq: "eq", op.lt: "lt", op.le: "le", op.gt: "gt", op.ge: "ge"}


def bounds(value: Value) -> tuple[int, int]:
    if not is_integer(value):
        raise Unsupported(f"a {kind_of(value).__name__} is used as an integer")
    return (value.low, value.high) if isinstance(value, Int) else (int(value), int(value))


def magnitude(*limits: int) -> int:
    return max((~limit if limit < 0 else limit).bit_length() for limit in limits)


def width(low: int, high: int) -> int:
    if low >= 0 and high <= 1:
        return 1
    if (bits := magnitude(low, high) // 64 * 64 + 64) > _WIDEST:
        raise Unsupported("an integer may grow too large")
    return bits


def operand(value: Value, bits: int) -> str:
    """The integer as LLVM writes it, in a register of that width."""
    if known(value):
        return str(int(value))
    return _resized(value.name, width(value.low, value.high), bits)


def _resized(name: str, have: int, want: int) -> str:
    how = "trunc" if want < have else "zext" if have == 1 else "sext"
    return name if have == want else emit(f"{how} i{have} {name} to i{want}")


def integer(name: str, bits: int, low: int, high: int, kind: type = int) -> Value:
    """The integer in a register of that width."""
    if low == high:
        return kind(low)
    return Int(_resized(name, bits, width(low, high)), low, high, kind)


def double(value: Value) -> str:
    if isinstance(value, Float):
        return value.name
    if known(value):
        return f"0x{struct.pack('>d', value).hex()}"
    return emit(f"sitofp i64 {operand(within(value, -(2**53), 2**53), 64)} to double")


def guard(condition: Value, reason: str = "a value is out of range") -> None:
    """Trap unless the condition holds."""
    if known(condition):
        if not condition:
            raise Unsupported(reason)
        return
    code = current()
    before, code.block = code.block, code.new_block()
    before.end = f"br i1 {condition.name}, label %{code.block.label}, label %trap"


def within(value: Value, low: int, high: int) -> Value:
    """The integer with tighter bounds. Outside them, the code traps."""
    guard(both(compare(op.ge, value, low), compare(op.le, value, high)))
    return assume(value, low, high)


def assume(value: Value, low: int, high: int) -> Value:
    least, most = bounds(value)
    if known(value) or (low <= least and most <= high):
        return value
    return integer(value.name, width(least, most), max(low, least), min(high, most), value.kind)


def plain(value: Value) -> Value:
    """The integer as an `int`."""
    low, high = bounds(value)
    return low if known(value) else Int(value.name, low, high)


def compare(how: Any, a: Value, b: Value) -> Value:
    if known(a) and known(b):
        return bool(how(a, b))
    if not (is_integer(a) and is_integer(b)):
        return Int(emit(f"fcmp o{_ORDERS[how]} double {double(a)}, {double(b)}"), 0, 1, bool)
    (a_low, a_high), (b_low, b_high) = bounds(a), bounds(b)
    if how is op.eq:
        if a_high < b_low or b_high < a_low:
            return False
    elif how(a_low, b_high) == how(a_high, b_low):
        return bool(how(a_low, b_high))
    bits = max(width(a_low, a_high), width(b_low, b_high), 64)
    test = "eq" if how is op.eq else f"s{_ORDERS[how]}"
    return Int(emit(f"icmp {test} i{bits} {operand(a, bits)}, {operand(b, bits)}"), 0, 1, bool)


def negate(a: Value) -> Value:
    return not a if known(a) else Int(emit(f"xor i1 {a.name}, 1"), 0, 1, bool)


def both(a: Value, b: Value) -> Value:
    if known(a) or known(b):
        return (b if a else False) if known(a) else (a if b else False)
    return Int(emit(f"and i1 {a.name}, {b.name}"), 0, 1, bool)


def either(a: Value, b: Value) -> Value:
    if known(a) or known(b):
        return (True if a else b) if known(a) else (True if b else a)
    return Int(emit(f"or i1 {a.name}, {b.name}"), 0, 1, bool)


def every(conditions: Iterable[Value]) -> Value:
    return reduce(both, conditions, True)


def some(conditions: Iterable[Value]) -> Value:
    return reduce(either, conditions, False)


def common_kind(kinds: Iterable[type]) -> type:
    """The kind of integer that may stand for all of these: numpy's narrowest, if there is one."""
    kinds = set(kinds)
    if narrow := [kind for kind in kinds if issubclass(kind, np.integer)]:
        return min(narrow, key=lambda kind: np.iinfo(kind).max)
    if kinds <= {bool, np.bool_}:
        return np.bool_ if np.bool_ in kinds else bool
    return int


def calculate(how: Any, a: Value, b: Value) -> Value:
    if known(a) and known(b):
        return how(a, b)
    if how is op.truediv or not (is_integer(a) and is_integer(b)):
        if how not in _FLOATING:
            raise Unsupported(f"{how.__name__} is used on a float")
        if how is op.truediv:
            guard(negate(compare(op.eq, b, 0)))
        return Float(emit(f"{_FLOATING[how]} double {double(a)}, {double(b)}"))
    kind = common_kind([kind_of(a), kind_of(b)])
    if issubclass(kind, np.integer):  # it would wrap around, so Python must do that
        limits = np.iinfo(kind)
        a, b = (within(each, limits.min, limits.max) for each in (a, b))
        return within(_exactly(how, a, b, kind), limits.min, limits.max)
    if how in _BITWISE:
        return _exactly(how, a, b, kind)
    guard(kind is not np.bool_, "arithmetic on two numpy booleans")
    return _exactly(how, a, b, int)


def _exactly(how: Any, a: Value, b: Value, kind: type) -> Value:
    if how in (op.floordiv, op.mod):
        return _divide(how, a, b, kind)
    if how is op.pow:
        if known(a) and a == 2:
            return _exactly(op.lshift, 1, b, kind)
        guard(known(b) and 0 <= b <= 8, "a power is not a small constant")
        return reduce(lambda product, _: _exactly(op.mul, product, a, kind), range(b), kind(1))
    if how is op.lshift:
        b = within(b, 0, _WIDEST if bounds(b)[1] < _WIDEST - 64 else current().widest)
    elif how is op.rshift:
        b = least(within(b, 0, max(bounds(b)[1], 0)), max(width(*bounds(a)), 64) - 1)
    ends_a, ends_b = bounds(a), bounds(b)
    if how in _MONOTONIC:
        corners = [how(x, y) for x in ends_a for y in ends_b]
        low, high = min(corners), max(corners)
    elif how in _BITWISE:
        size = 1 << magnitude(*ends_a, *ends_b)
        natural = [most for least, most in (ends_a, ends_b) if least >= 0]
        if how is op.and_ and natural:
            low, high = 0, min(natural)
        else:
            low, high = 0 if len(natural) == 2 else -size, size - 1
    else:
        raise Unsupported(f"{how.__name__} is used on integers")
    bits = max(width(*ends_a), width(*ends_b), width(low, high), 1 if how in _BITWISE else 64)
    name = (_MONOTONIC | _BITWISE)[how]
    result = emit(f"{name} i{bits} {operand(a, bits)}, {operand(b, bits)}")
    return integer(result, bits, low, high, kind)


def _divide(how: Any, a: Value, b: Value, kind: type) -> Value:
    b = within(b, 1, max(bounds(b)[1], 1))
    (low, high), divisors = bounds(a), bounds(b)
    if known(b) and int(b).bit_count() == 1:
        if how is op.mod:
            return _exactly(op.and_, a, int(b) - 1, kind)
        return _exactly(op.rshift, a, int(b).bit_length() - 1, kind)
    bits = max(width(low, high), width(*divisors), 64)
    bits = 192 if bits == 128 else bits  # at 128, LLVM calls a library that may not be there
    x, y = operand(a, bits), operand(b, bits)
    quotient, rest = emit(f"sdiv i{bits} {x}, {y}"), emit(f"srem i{bits} {x}, {y}")
    if low < 0:  # the machine rounds toward zero, and Python down
        under = emit(f"ashr i{bits} {rest}, {bits - 1}")
        quotient = emit(f"add i{bits} {quotient}, {under}")
        rest = emit(f"add i{bits} {rest}, {emit(f'and i{bits} {under}, {y}')}")
    if how is op.mod:
        return integer(rest, bits, 0, divisors[1] - 1, kind)
    corners = [end // divisor for end in (low, high) for divisor in divisors]
    return integer(quotient, bits, min(corners), max(corners), kind)


def select_number(condition: Value, a: Value, b: Value) -> Value:
    if known(condition) or a is b:
        return a if condition else b
    if not (is_integer(a) and is_integer(b)):
        return Float(emit(f"select i1 {condition.name}, double {double(a)}, double {double(b)}"))
    limits = (*bounds(a), *bounds(b))
    bits = width(low := min(limits), high := max(limits))
    x, y = operand(a, bits), operand(b, bits)
    result = emit(f"select i1 {condition.name}, i{bits} {x}, i{bits} {y}")
    return integer(result, bits, low, high, common_kind([kind_of(a), kind_of(b)]))


def least(a: Value, b: Value) -> Value:
    low, high = map(min, bounds(a), bounds(b))
    return assume(select_number(compare(op.lt, b, a), b, a), low, high)


def greatest(a: Value, b: Value) -> Value:
    low, high = map(max, bounds(a), bounds(b))
    return assume(select_number(compare(op.gt, b, a), b, a), low, high)


def absolute(a: Value) -> Value:
    result = select_number(compare(op.lt, a, 0), calculate(op.sub, 0, a), a)
    return assume(result, 0, bounds(result)[1]) if is_integer(result) else result


def count_bits(a: Value, *, ones: bool) -> Value:
    """`a.bit_count()`, or else `a.bit_length()`."""
    a = absolute(plain(a))
    bits, most = max(width(*bounds(a)), 64), bounds(a)[1].bit_length()
    name, kind, rest = ("ctpop", "", "") if ones else ("ctlz", ", i1", ", i1 0")
    current().declare(f"i{bits} @llvm.{name}.i{bits}(i{bits}{kind})")
    result = emit(f"call i{bits} @llvm.{name}.i{bits}(i{bits} {operand(a, bits)}{rest})")
    return integer(result if ones else emit(f"sub i{bits} {bits}, {result}"), bits, 0, most)
