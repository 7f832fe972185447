"""Raw memory, for our own compiled loops. Nothing here is checked: it is not for players."""

import operator as op
from collections.abc import Callable
from dataclasses import dataclass

from blindplay.planning.native import numbers as n
from blindplay.planning.native.code import current, emit
from blindplay.planning.native.values import Float, Unknown, Value

WORD = (-(2**63), 2**63 - 1)
_KINDS = {
    "word": ("i64", 8, WORD),
    "number": ("i64", 8, (-1, 2**40)),
    "address": ("i64", 8, (0, 2**58)),
    "node": ("i32", 4, (0, 2**32 - 1)),
    "float": ("double", 8, (0, 0)),
}


@dataclass(frozen=True)
class Primitive:
    """A function that is called while compiling, and writes code itself."""

    function: Callable[..., Value]

    def __call__(self, *arguments: Value) -> Value:
        return self.function(*arguments)


@dataclass(frozen=True, eq=False)
class Memory(Unknown):
    address: Value
    kind: str

    def pointer(self, index: Value) -> str:
        base = emit(f"inttoptr i64 {n.operand(self.address, 64)} to ptr")
        return emit(f"getelementptr {_KINDS[self.kind][0]}, ptr {base}, i64 {n.operand(index, 64)}")

    def load(self, index: Value) -> Value:
        kind, size, limits = _KINDS[self.kind]
        name = emit(f"load {kind}, ptr {self.pointer(index)}")
        if kind == "double":
            return Float(name)
        return n.integer(emit(f"zext i32 {name} to i64") if size == 4 else name, 64, *limits)

    def store(self, index: Value, value: Value) -> None:
        """An integer too wide for the place loses its upper bits."""
        kind, size, _ = _KINDS[self.kind]
        text = n.double(value) if kind == "double" else n.operand(value, 8 * size)
        pointer = self.pointer(index)
        current().block.lines.append(f"store {kind} {text}, ptr {pointer}")


def _prefetch(memory: Memory, index: Value) -> None:
    """Ask for the memory, without waiting for it."""
    current().declare("void @llvm.prefetch.p0(ptr, i32, i32, i32)")
    line = f"call void @llvm.prefetch.p0(ptr {memory.pointer(index)}, i32 0, i32 3, i32 1)"
    current().block.lines.append(line)


def _mix(mixed: Value, word: Value) -> Value:
    """One round of a hash."""
    product = emit(f"mul i64 {n.operand(n.calculate(op.xor, mixed, word), 64)}, {_GOLDEN}")
    return n.integer(emit(f"xor i64 {product}, {emit(f'lshr i64 {product}, 32')}"), 64, *WORD)


def _invoke(address: Value, *arguments: Value) -> Value:
    """Call the machine code at an address."""
    pointer = emit(f"inttoptr i64 {n.operand(address, 64)} to ptr")
    listed = ", ".join([f"i64 {n.operand(argument, 64)}" for argument in arguments])
    return n.integer(emit(f"call i64 {pointer}({listed})"), 64, *_KINDS["number"][2])


def _truncate(value: Float) -> Value:
    """The node whose number the float holds."""
    return n.integer(emit(f"fptosi double {value.name} to i64"), 64, *_KINDS["node"][2])


_GOLDEN = 0x9E3779B97F4A7C15 - 2**64
at, prefetch, mix = Primitive(Memory), Primitive(_prefetch), Primitive(_mix)
invoke, truncate = Primitive(_invoke), Primitive(_truncate)
