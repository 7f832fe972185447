"""LLVM code as it is written, and the machine code made from it."""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from llvmlite import binding as llvm

TRAPPED = -1  # what a function returns when it gives up
MOST_OPTIMISED = 3000  # instructions: on longer code, LLVM's optimiser can take minutes
_MOST_INSTRUCTIONS = 60_000
_MOST_WORK = 400_000  # instructions, with those of loops that were written again


class Unsupported(Exception):
    """This path cannot be compiled, so it traps."""


class Ended(Exception):
    """This path goes no further: it has returned, left a loop or trapped."""


class TooLarge(Exception):
    """The whole function is given up."""


@dataclass(eq=False)
class Block:
    label: str
    lines: list[str] = field(default_factory=list)
    end: str = "br label %trap"  # until something better is known
    discarded: bool = False


class Code:
    """A module of functions from integers to an integer."""

    def __init__(self, widest: int = 0, *, trusted: bool = False) -> None:
        self.widest = max(widest, 126)  # the longest shift, where nothing else bounds it
        self.trusted = trusted  # to end its loops
        self.calls: list[Any] = []  # the functions being compiled, outermost first
        self.serial = count()
        self.blocks: list[Block] = []
        self.block = Block("")
        self.variables: dict[Any, Any] = {}  # on the present path, with what each Cell holds
        self.line = ""  # of the player's source
        self.obstacles: list[str] = []
        self._parts: list[str] = []
        self._declared: set[str] = set()
        self._tables: dict[str, str] = {}
        self._arities: dict[str, int] = {}
        self.size = 0  # in instructions

    @contextmanager
    def function(self, name: str, arity: int) -> Iterator[list[str]]:
        arguments = [f"%a{place}" for place in range(arity)]
        self.blocks, self.variables = [], {}
        self.block = self.new_block()
        token = _current.set(self)
        try:
            yield arguments
        finally:
            _current.reset(token)
        self.size += sum(len(block.lines) for block in self.blocks)
        if self.size > _MOST_INSTRUCTIONS:
            raise TooLarge
        self._arities[name] = arity
        self._parts.append(f"define i64 @{name}({', '.join(f'i64 {a}' for a in arguments)}) {{")
        for block in self.blocks:
            self._parts += [f"{block.label}:", *block.lines, block.end]
        self._parts.append(f"trap:\nret i64 {TRAPPED}\n}}")

    def new_block(self) -> Block:
        self.blocks.append(Block(f"b{next(self.serial)}"))
        return self.blocks[-1]

    def new_name(self) -> str:
        if (number := next(self.serial)) > _MOST_WORK:
            raise TooLarge
        return f"%v{number}"

    def table(self, contents: str) -> str:
        if contents not in self._tables:
            self._tables[contents] = f"@t{len(self._tables)}"
        return self._tables[contents]

    def declare(self, signature: str) -> None:
        self._declared.add(f"declare {signature}")

    def link(self) -> "Library":
        tables = [f"{name} = private constant {text}" for text, name in self._tables.items()]
        source = "\n".join([*self._declared, *tables, *self._parts])
        return Library(source, self._arities, optimised=self.size <= MOST_OPTIMISED)


class Library:
    """Machine code, which lasts as long as this object."""

    def __init__(self, source: str, arities: dict[str, int], *, optimised: bool) -> None:
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        machine = llvm.Target.from_default_triple().create_target_machine(
            cpu=llvm.get_host_cpu_name(),
            features=llvm.get_host_cpu_features().flatten(),
            opt=2 if optimised else 0,
            jit=True,
        )
        module = llvm.parse_assembly(source)
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        module.verify()
        builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(1))
        if optimised:
            passes = builder.getModulePassManager()
        else:
            passes = llvm.create_new_module_pass_manager()
            passes.add_aggressive_dce_pass()
            passes.add_simplify_cfg_pass()
        passes.run(module, builder)
        self._engine = llvm.create_mcjit_compiler(module, machine)
        self._engine.finalize_object()
        self._arities = arities

    def address(self, name: str) -> int:
        return int(self._engine.get_function_address(name))

    def function(self, name: str) -> Callable[..., int]:
        return function_at(self.address(name), self._arities[name])


def function_at(address: int, arity: int) -> Callable[..., int]:
    return ctypes.PYFUNCTYPE(*[ctypes.c_int64] * (arity + 1))(address)


_current: ContextVar[Code] = ContextVar("code")
current = _current.get


def emit(instruction: str) -> str:
    """Write an instruction, and give the name of its result."""
    code = current()
    name = code.new_name()
    code.block.lines.append(f"{name} = {instruction}")
    return name
