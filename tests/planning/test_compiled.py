"""The compiled search against the plain one, on rules as players write them."""

import linecache
import operator
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from blindplay.core.actions import click
from blindplay.planning import searching
from blindplay.planning.search import search

_, *BLOCKS = Path(__file__).with_name("puzzles.txt").read_text().split("# %% ")
PUZZLES = dict(block.split("\n", 1) for block in BLOCKS)
BOARD = PUZZLES.pop("board")


def typed(source):
    """Code as the sandbox runs it: with no file behind it."""
    name = f"<call {hash(source)}>"
    linecache.cache[name] = (len(source), None, source.splitlines(True), name)
    namespace = {"np": np, "click": click, "__name__": "__main__"}
    exec(compile(source, name, "exec"), namespace)
    return namespace


def both_ways(player, **options):
    puzzle = {name: player[name] for name in ("start", "step", "goal", "actions")} | options
    plain = search(**puzzle, compiled=False, seconds=600)
    fast = search(**puzzle, compiled=True, seconds=600)
    assert fast.compiled, fast
    for name in ("status", "limit", "plan", "state", "states", "cost"):
        assert getattr(fast, name) == getattr(plain, name), name
    return fast


@pytest.fixture
def little_seen(monkeypatch):
    """Compile at once, so that the states outgrow the first layout."""
    monkeypatch.setattr(searching, "_LEAST_SEEN", 8)


@pytest.mark.req("PLN-1", "PLN-5")
@pytest.mark.parametrize(
    "name",
    [*list(PUZZLES)[:2], *(pytest.param(n, marks=pytest.mark.slow) for n in list(PUZZLES)[2:])],
)
def test_everyday_rules_are_compiled_and_give_the_plain_result(name):
    player = typed(BOARD + PUZZLES[name])
    both_ways(player, **{key: player[key] for key in ("heuristic", "cost") if key in player})
    assert both_ways(player, goal=lambda state: False).states > 100


@pytest.mark.slow
@pytest.mark.req("PLN-5")
@pytest.mark.parametrize("name", ["wide bitmask", "gems that are taken, and a trail that grows"])
def test_states_may_outgrow_their_first_layout(name, little_seen):
    player = typed(BOARD + PUZZLES[name])
    assert both_ways(player, heuristic=player["heuristic"])


@pytest.mark.slow
@pytest.mark.req("PLN-1", "PLN-5")
@pytest.mark.parametrize(
    "options",
    [{"greedy": True}, {"beam": 30}, {"beam": 2}, {"beam": 30, "cost": {"up": 4}}],
    ids=str,
)
def test_each_order_of_search_gives_the_plain_result(options):
    player = typed(BOARD + PUZZLES["frozenset of pairs"])
    assert both_ways(player, heuristic=player["heuristic"], **options).plan


EDGES = [0, 1, -1, 2**31, 2**63 - 1, -(2**63), 2**64, 2**127, -(2**130)]
OPERATORS = ["+", "-", "*", "//", "%", "&", "|", "^", "<", "==", ">> 70 >", "<< 65 >"]


@pytest.mark.slow
@pytest.mark.req("PLN-5")
@settings(derandomize=True, deadline=None, database=None, max_examples=6)
@given(st.lists(st.integers() | st.sampled_from(EDGES), min_size=3, max_size=6))
@example(EDGES)
def test_arithmetic_is_pythons(numbers):
    sums = ", ".join(f"a {how} b" for how in OPERATORS)
    player = typed(
        f"N = {numbers}\nstart, actions, goal = (0,) * 13, range(len(N)), lambda s: False\n"
        "def step(s, k):\n"
        "    a, b = N[s[0]], abs(N[k]) + 1\n"
        f"    return k, {sums}\n"
    )
    assert both_ways(player).status == "exhausted"


@pytest.mark.req("PLN-5")
def test_python_answers_for_the_states_that_compiled_code_cannot():
    player = typed(
        "start, actions, goal = 0, [1, 2], 5000\n"
        "def step(n, a):\n"
        "    try:\n"
        "        return n + a + 0 * (1 // abs(n - 3000)) if n != 2500 else eval('2600')\n"
        "    except ZeroDivisionError:\n"
        "        return 4000\n"
    )
    assert len(both_ways(player)) < 2500


@pytest.mark.slow
@pytest.mark.req("PLN-5")
def test_an_error_deep_in_a_compiled_search_is_raised_as_in_python():
    table = list(range(1, 9000))
    with pytest.raises(IndexError):
        search(0, lambda n, _: table[n], -1, [0], compiled=True)


@pytest.mark.req("PLN-5")
@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("LOG.append(n); return n + 1", "`LOG.append(n); return n + 1` (line 3)"),
        ("return n + 1 if n < 0 else step(-1, a) + n + 1", ""),
        ("return eval('n + 1')", "eval cannot be compiled"),
    ],
)
def test_rules_that_cannot_be_compiled_are_searched_plainly(body, reason, little_seen):
    step = typed(f"LOG = []\ndef step(n, a):\n    {body}\n")["step"]
    result = search(0, step, 600, [1], compiled=True)
    assert len(result) == 600 and reason in result.note


@pytest.mark.req("PLN-5")
def test_a_long_search_is_compiled_unasked_or_else_in_silence(monkeypatch):
    assert not search(0, lambda n, a: n + a, 50, [1]).compiled
    monkeypatch.setattr(searching, "PLAIN_SECONDS", 0)
    assert search(0, lambda n, a: n + a, 3, [1]).compiled
    result = search("", operator.add, "abba" * 2, ["a", "b"])
    assert result and (result.compiled, result.note) == (False, "")
