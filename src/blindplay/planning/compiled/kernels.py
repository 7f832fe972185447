"""The inner loops of the compiled search. They are never run as Python: `compiled` compiles them.

Each takes the address of a table of registers, which hold counts and the addresses of arrays.
Where the rules trap, a loop returns, Python leaves the answer in the registers, and the loop is
called again.
"""

import math
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from blindplay.planning.compiled.values import write_function
from blindplay.planning.native.code import Code, Library
from blindplay.planning.native.interpreter import call
from blindplay.planning.native.memory import at, invoke, mix, prefetch, truncate

# Registers. The three rules come first, so that a rule's number also names its answer.
EXPAND, GOAL, ESTIMATE = RULES = range(3)
ASKED, ANSWER = 3, 6  # and one for each rule: the node that Python has answered for, and with what
ROWS, PARENTS, TABLE, OFFERS, OFFER_PARENTS, HASHES, NUMBERS, SPENT, HEAP, RESULT = range(9, 19)
COUNT, SLOTS, OFFERED, QUEUED, PENDING, NODE, BEST, LOWEST, GREEDY, PRICED, PLACE = range(19, 30)
REGISTERS = 30

# What a loop returns, unless it is the number of a rule that has trapped on NODE.
DONE, FOUND, EXHAUSTED = 3, 4, 5

AHEAD = 24  # how many look-ups in the table are in flight
ENTRY = 4  # floats for a queued node: its priority, its estimate, itself and its cost so far


def _array(registers: int, register: int, kind: str) -> Any:
    return at(at(registers, "address")[register], kind)


def _ask(width: int, registers: int, rule: int, node: int, out: int) -> Any:
    numbers, addresses = at(registers, "number"), at(registers, "address")
    if numbers[ASKED + rule] == node:
        return numbers[ANSWER + rule]
    numbers[NODE] = node
    return invoke(addresses[rule], addresses[ROWS] + 8 * width * node, out)


def _hash(width: int, words: Any, first: int) -> Any:
    mixed = 1
    for word in range(width):
        mixed = mix(mixed, words[first + word])
    return mix(mixed, 0)


def _offer(width: int, registers: int, node: int) -> Any:
    """Add the node's children to the offers, and give their number."""
    numbers, parents = at(registers, "number"), _array(registers, OFFER_PARENTS, "node")
    offered = numbers[OFFERED]
    out = at(registers, "address")[OFFERS] + 8 * (width + 1) * offered
    count = _ask(width, registers, EXPAND, node, out)
    if count >= 0:
        numbers[ASKED + EXPAND] = -1
        numbers[OFFERED] = offered + count
        for child in range(count):
            parents[offered + child] = node
    return count


def admit(width: int, registers: int) -> int:
    """Give each offer its node in NUMBERS, a new one unless an equal row is known.

    A slot of the table is 32 bits: a node plus one, under as many bits of the hash as fit.
    """
    numbers, hashes = at(registers, "number"), _array(registers, HASHES, "word")
    offers, rows = _array(registers, OFFERS, "word"), _array(registers, ROWS, "word")
    table, nodes = _array(registers, TABLE, "node"), _array(registers, NUMBERS, "node")
    parents, givers = _array(registers, PARENTS, "node"), _array(registers, OFFER_PARENTS, "node")
    offered, count, low = numbers[OFFERED], numbers[COUNT], numbers[SLOTS] - 1 & 0xFFFFFFFF
    high = 0xFFFFFFFF - low
    for offer in range(offered):
        hashes[offer] = mixed = _hash(width, offers, offer * (width + 1))
        if offer < AHEAD:
            prefetch(table, mixed & low)
    for offer in range(offered):
        prefetch(table, hashes[offer + AHEAD] & low)  # waiting for memory is most of the cost
        slot, tag = hashes[offer] & low, hashes[offer] >> 32 & high
        while True:
            entry = table[slot]
            if entry == 0:
                nodes[offer], parents[count] = count, givers[offer]
                for word in range(width):
                    rows[count * width + word] = offers[offer * (width + 1) + word]
                count += 1
                table[slot] = tag | count
                break
            if entry & high == tag:
                node, differs = (entry & low) - 1, 0
                for word in range(width):
                    differs |= rows[node * width + word] ^ offers[offer * (width + 1) + word]
                if not differs:
                    nodes[offer] = node
                    break
            slot = slot + 1 & low
    numbers[COUNT] = count
    return DONE


def rehash(width: int, registers: int, first: int, end: int) -> int:
    """Enter these nodes in the table."""
    rows, table = _array(registers, ROWS, "word"), _array(registers, TABLE, "node")
    low = at(registers, "number")[SLOTS] - 1 & 0xFFFFFFFF
    for node in range(first, end):
        if node + AHEAD < end:
            prefetch(table, _hash(width, rows, (node + AHEAD) * width) & low)
        mixed = _hash(width, rows, node * width)
        slot = mixed & low
        while table[slot]:
            slot = slot + 1 & low
        table[slot] = mixed >> 32 & 0xFFFFFFFF - low | node + 1
    return DONE


def expand(width: int, registers: int, first: int, end: int, listed: int) -> int:
    """Offer the children of these nodes, or of those at these places in a list."""
    for place in range(first, end):
        if _offer(width, registers, at(listed, "node")[place] if listed else place) < 0:
            at(registers, "number")[PLACE] = place
            return EXPAND
    return DONE


def judge(width: int, registers: int, first: int, end: int, out: int) -> int:
    """Stop at the first goal among these nodes. With `out`, write there each node's estimate."""
    for node in range(first, end):
        at(registers, "number")[PLACE] = node
        reached = _ask(width, registers, GOAL, node, 0)
        if reached:
            return GOAL if reached < 0 else FOUND
        if out:
            if _ask(width, registers, ESTIMATE, node, at(registers, "address")[RESULT]) < 0:
                return ESTIMATE
            at(out, "float")[node] = _array(registers, RESULT, "float")[0]
    return DONE


def _entry(heap: Any, place: int) -> Any:
    return tuple(heap[ENTRY * place + part] for part in range(ENTRY))


def _put(heap: Any, place: int, entry: Any) -> None:
    for part in range(ENTRY):
        heap[ENTRY * place + part] = entry[part]


def _push(heap: Any, place: int, entry: Any) -> None:
    while place and entry[:3] < (parent := _entry(heap, place - 1 >> 1))[:3]:
        _put(heap, place, parent)
        place = place - 1 >> 1
    _put(heap, place, entry)


def _pop(heap: Any, last: int) -> None:
    place = 0
    while (child := 2 * place + 1) < last:
        child += child + 1 < last and _entry(heap, child + 1)[:3] < _entry(heap, child)[:3]
        _put(heap, place, _entry(heap, child))
        place = child
    _push(heap, place, _entry(heap, last))


def best_first(width: int, registers: int, rounds: int) -> int:
    """Queue the offers from PENDING on, and expand the best node, so many times.

    Nodes leave the queue in the same order as in the plain search. SPENT starts as infinity.
    """
    numbers, floats = at(registers, "number"), at(registers, "float")
    heap, spent = _array(registers, HEAP, "float"), _array(registers, SPENT, "float")
    nodes, costs = _array(registers, NUMBERS, "node"), _array(registers, OFFERS, "float")
    parents, givers = _array(registers, PARENTS, "node"), _array(registers, OFFER_PARENTS, "node")
    for _ in range(rounds):
        for offer in range(numbers[PENDING], numbers[OFFERED]):
            node, numbers[PENDING] = nodes[offer], offer
            cost = costs[offer * (width + 1) + width] if numbers[PRICED] else 1.0
            total = spent[givers[offer]] + cost
            if total < spent[node] and not (numbers[GREEDY] and spent[node] < math.inf):
                if _ask(width, registers, ESTIMATE, node, at(registers, "address")[RESULT]) < 0:
                    return ESTIMATE
                numbers[ASKED + ESTIMATE] = -1
                estimate = _array(registers, RESULT, "float")[0]
                spent[node], parents[node] = total, givers[offer]
                priority = estimate if numbers[GREEDY] else estimate + total
                _push(heap, numbers[QUEUED], (priority, estimate, float(node), total))
                numbers[QUEUED] += 1
                if estimate < floats[LOWEST]:
                    floats[LOWEST], numbers[BEST] = estimate, node
        numbers[PENDING] = numbers[OFFERED] = 0
        if not numbers[QUEUED]:
            return EXHAUSTED
        node = truncate(heap[2])
        if heap[3] == spent[node]:  # or else a cheaper way here has been found since
            reached = _ask(width, registers, GOAL, node, 0)
            if reached:
                numbers[NODE] = node
                return GOAL if reached < 0 else FOUND
            if _offer(width, registers, node) < 0:
                return EXPAND
            admit(width, registers)
        numbers[QUEUED] -= 1
        _pop(heap, numbers[QUEUED])
    return DONE


@cache
def _library(loop: Callable[..., int], width: int) -> Library:
    code = Code(trusted=True)
    write_function(code, "loop", loop.__code__.co_argcount - 1, partial(call, loop, width))
    assert not code.obstacles, code.obstacles
    return code.link()


@cache
def compiled(loop: Callable[..., int], width: int) -> Callable[..., int]:
    """The loop for rows of this many words."""
    return _library(loop, width).function("loop")
