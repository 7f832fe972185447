"""Branches and loops: following each path, and bringing the paths together again."""

import operator as op
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from blindplay.planning.native import numbers as n
from blindplay.planning.native import shapes
from blindplay.planning.native.code import Block, Ended, TooLarge, Unsupported, current
from blindplay.planning.native.values import (
    NOTHING,
    UNBOUND,
    Cell,
    Choice,
    Float,
    Int,
    Made,
    Seq,
    Value,
    known,
)

_MOST_PASSES = 12


class Edge(NamedTuple):
    """A path that waits to be joined to others."""

    block: Block
    variables: dict[Any, Value]
    value: Value


def leave(value: Value = None) -> Edge:
    return Edge(current().block, current().variables, value)


def follow(path: Callable[[], Value]) -> list[Edge]:
    """Compile a path. Gives its end, unless it went elsewhere or trapped."""
    code = current()
    try:
        return [leave(path())]
    except Ended:
        return []
    except (TooLarge, MemoryError):
        raise
    except Exception as error:  # also the player's own, which Python will raise when it gets there
        code.obstacles.append(f"{code.line}: {error}")
        return []


def branch(condition: Value, then: Callable[[], Value], otherwise: Callable[[], Value]) -> Value:
    if known(condition):
        return then() if condition else otherwise()
    code = current()
    variables, blocks = code.variables, (code.new_block(), code.new_block())
    code.block.end = f"br i1 {condition.name}, label %{blocks[0].label}, label %{blocks[1].label}"
    edges = []
    for block, path in zip(blocks, (then, otherwise), strict=True):
        code.block, code.variables = block, dict(variables)
        edges += follow(path)
    return merge(edges)


def fork(choice: Choice, path: Callable[[Value], Value], first: int = 0) -> Value:
    """Follow the path once for each of the options."""

    def this() -> Value:
        try:
            return path(choice.options[first])
        except Exception as error:
            if choice.options[first] is None and not isinstance(error, TooLarge):
                raise Ended from None  # no obstacle: the player has most likely tested for None
            raise

    if first == len(choice.options) - 1:
        return this()
    here = n.compare(op.eq, choice.index, first)
    return branch(here, this, lambda: fork(choice, path, first + 1))


def merge(edges: Sequence[Edge]) -> Value:
    """Go on from where all the paths meet, with the value that they bring."""
    code = current()
    edges = [edge for edge in edges if not edge.block.discarded]
    if not edges:
        raise Ended
    if len(edges) == 1:
        code.block, code.variables, value = edges[0]
        return value
    columns = {None: [edge.value for edge in edges]}
    for key in _live(edges):
        absent = NOTHING if isinstance(key, Cell) else UNBOUND
        columns[key] = [edge.variables.get(key, absent) for edge in edges]
    merged = {key: column[0] for key, column in columns.items()}
    differing = {k: c for k, c in columns.items() if any(each is not c[0] for each in c)}
    joint = {key: shapes.join(column) for key, column in differing.items()}
    slots = [slot for shape in joint.values() for slot in shapes.slots(shape)]
    arrivals = [
        _arrive(edge, joint, {key: column[place] for key, column in differing.items()})
        for place, edge in enumerate(edges)
    ]
    meeting = code.new_block()
    numbers = []
    for place, slot in enumerate(slots):
        incoming = [(block, brought[place]) for block, brought in arrivals]
        if all(number is incoming[0][1] for _, number in incoming):
            numbers.append(incoming[0][1])
        else:
            numbers.append(_fresh(slot))
            meeting.lines.append(_phi(numbers[-1], incoming))
    for block, _ in arrivals:
        block.end = f"br label %{meeting.label}"
    filled = iter(numbers)
    merged |= {key: shapes.build(shape, filled) for key, shape in joint.items()}
    value = merged.pop(None)
    code.block, code.variables = meeting, merged
    return value


def _live(edges: Sequence[Edge]) -> list[Any]:
    """The variables, and the cells but for those that one path made and has let go of."""
    keys = dict.fromkeys(key for edge in edges for key in edge.variables)
    local = {k for k in keys if isinstance(k, Cell) and any(k not in e.variables for e in edges)}
    for edge in edges if local else ():
        waiting = [edge.value, *(v for key, v in edge.variables.items() if key not in local)]
        while waiting:
            for cell in local.intersection(_made(waiting.pop())):
                local.remove(cell)
                waiting += [other.variables.get(cell) for other in edges]
    return [key for key in keys if key not in local]


def _made(value: Value) -> Iterator[Made]:
    if isinstance(value, Made):
        yield value
    elif isinstance(value, Seq | Choice):
        for part in value.values if isinstance(value, Seq) else value.options:
            yield from _made(part)


def _arrive(
    edge: Edge, joint: dict[Any, Value], values: dict[Any, Value]
) -> tuple[Block, list[Value]]:
    code = current()
    code.block, code.variables = edge.block, edge.variables
    numbers = [each for key, shape in joint.items() for each in shapes.flatten(shape, values[key])]
    return code.block, numbers


def _fresh(slot: Int | Float) -> Int | Float:
    name = current().new_name()
    return Int(name, slot.low, slot.high, slot.kind) if isinstance(slot, Int) else Float(name)


def _phi(target: Int | Float, incoming: Iterable[tuple[Block, Value]]) -> str:
    bits = n.width(target.low, target.high) if isinstance(target, Int) else 0
    sources = []
    for block, number in incoming:
        current().block = block
        sources.append(f"[{n.operand(number, bits) if bits else _double(number)}, %{block.label}]")
    return f"{target.name} = phi {f'i{bits}' if bits else 'double'} {', '.join(sources)}"


def _double(number: Value) -> str:
    """It must not trap, since that would end the block that the phi names."""
    if isinstance(number, Int) and n.magnitude(number.low, number.high) > 53:
        raise Unsupported("a variable holds now a float and now a large integer")
    return n.double(number)


def loop(body: Callable[[], list[Edge]]) -> None:
    """Compile a loop, whose body gives the paths that go round again.

    The shapes of the variables are not known beforehand, so the body is compiled over and over,
    with wider shapes, until those that go round fit those that came in.
    """
    code = current()
    start, variables, began = code.block, code.variables, next(code.serial)
    joint: dict[Any, Value] = {}
    carried: dict[Any, Cell] = {}
    for _ in range(_MOST_PASSES):
        kept, obstacles = len(code.blocks), len(code.obstacles)
        entry = Edge(code.new_block(), variables, None)
        first = {key: variables.get(key, _absent(key)) for key in joint}
        arrivals = [_arrive(entry, joint, first)]
        numbers = [_fresh(slot) for shape in joint.values() for slot in shapes.slots(shape)]
        filled = iter(numbers)
        top = variables | {key: shapes.build(shape, filled) for key, shape in joint.items()}
        code.block = header = code.new_block()
        code.variables = dict(top)
        edges = [edge for edge in body() if not edge.block.discarded]
        rounds = [_carry(edge.variables, variables, carried, began) for edge in edges]
        wider = dict(joint)
        for key in dict.fromkeys(key for each in rounds for key in each):
            values = [each.get(key, _absent(key)) for each in rounds]
            if any(value is not top.get(key, _absent(key)) for value in values):
                old = joint.get(key, variables.get(key, _absent(key)))
                wider[key] = shapes.widen(old, shapes.join([old, *values]))
        if wider.keys() == joint.keys() and all(
            shapes.signature(wider[key]) == shapes.signature(joint[key]) for key in joint
        ):
            for edge, each in zip(edges, rounds, strict=True):
                arrivals.append(_arrive(edge, joint, {k: each.get(k, _absent(k)) for k in joint}))
            header.lines[:0] = [
                _phi(number, [(block, brought[place]) for block, brought in arrivals])
                for place, number in enumerate(numbers)
            ]
            for block, _brought in arrivals:
                block.end = f"br label %{header.label}"
            start.end = f"br label %{entry.block.label}"
            return
        joint = wider
        for block in code.blocks[kept:]:
            block.discarded = True
        del code.blocks[kept:], code.obstacles[obstacles:]
    raise TooLarge


def _absent(key: Any) -> Value:
    return NOTHING if isinstance(key, Cell) else UNBOUND


def _carry(
    variables: dict[Any, Value], before: dict[Any, Value], carried: dict[Any, Cell], began: int
) -> dict[Any, Value]:
    """The variables as the next round sees them.

    Each round makes new objects, and shapes cannot name them all. A container that one older
    variable holds moves to a cell of that variable's own; other holders may not be read.
    """

    def is_new(value: Value) -> bool:
        return any(made.born > began for made in _made(value))

    result, moved = {}, set()
    for key, value in variables.items():
        if isinstance(key, Cell):
            if key.born < began:
                result[key] = UNBOUND if is_new(value) else value
        elif key[0].born > began:
            continue
        elif not is_new(value):
            result[key] = value
        elif isinstance(value, Cell) and key in before and value not in moved:
            moved.add(value)
            cell = result[key] = carried.setdefault(key, Cell())
            result[cell] = UNBOUND if is_new(variables[value]) else variables[value]
        else:
            result[key] = UNBOUND
    return result
