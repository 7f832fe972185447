import gc
import linecache
import signal
import subprocess
import sys
from dataclasses import dataclass
from itertools import count

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import shortest_path

from benchmarks.search import own_bfs, with_arrays, with_tuples
from blindplay.core.actions import Action, click
from blindplay.planning import searching
from blindplay.planning.search import search

ROOM = ["#######", "#.....#", "#.$.$.#", "#@..#.#", "#.....#", "#######"]


def never(state):
    return False


def climb(state, action):
    return state + action


def graph(seed, nodes=60):
    """Random moves (-1 is illegal), with the true distances from scipy."""
    rng = np.random.default_rng(seed)
    moves = np.where(rng.random((nodes, 3)) < 0.25, -1, rng.integers(nodes, size=(nodes, 3)))
    links = np.zeros((nodes, nodes + 1))
    links[np.arange(nodes)[:, None], moves] = 1
    distances = shortest_path(links[:, :nodes], unweighted=True)[:, nodes - 1]
    # Admissible but not consistent, so that A* must reopen states.
    return moves, distances, np.floor(np.minimum(distances, 9) * rng.random(nodes))


def follow(moves, plan):
    node = 0
    for action in plan:
        node = moves[node, action]
        assert node >= 0
    return node


def typed(source):
    """Code as the sandbox runs it: with no file behind it."""
    name = f"<call {hash(source)}>"
    linecache.cache[name] = (len(source), None, source.splitlines(True), name)
    namespace = {"np": np, "__name__": "__main__"}
    exec(compile(source, name, "exec"), namespace)
    return namespace


@pytest.mark.req("PLN-1", "PLN-2")
@settings(derandomize=True, deadline=None, database=None)
@given(st.integers(0, 10**6), st.sampled_from(["breadth", "a*", "greedy"]))
def test_plans_are_shortest(seed, kind):
    moves, distances, guesses = graph(seed)
    result = search(
        0,
        lambda node, action: moves[node, action] if moves[node, action] >= 0 else None,
        lambda node: node == len(moves) - 1,
        range(3),
        heuristic=None if kind == "breadth" else guesses.__getitem__,
        greedy=kind == "greedy",
    )
    if np.isinf(distances[0]):
        assert (result.status, result.plan, bool(result)) == ("exhausted", [], False)
        assert "a rule or the goal is wrong" in repr(result)
    else:
        assert follow(moves, result) == result.state == len(moves) - 1
        assert len(result) == distances[0] or kind == "greedy"


@pytest.mark.slow
@pytest.mark.req("PLN-1")
@pytest.mark.parametrize("kind", ["breadth", "a*", "greedy"])
@pytest.mark.parametrize("seed", [1, 4])
def test_compiled_plans_are_shortest(seed, kind):
    moves, distances, guesses = graph(seed, nodes=1500)

    def step(state, action):
        state[0] = moves[state[0], action]
        return state if state[0] >= 0 else None

    result = search(
        np.array([0]),
        step,
        lambda state: state[0] == len(moves) - 1,
        range(3),
        heuristic=None if kind == "breadth" else lambda state: guesses[state[0]],
        greedy=kind == "greedy",
        compiled=True,
        seconds=600,
    )
    assert result.compiled
    assert bool(result) == np.isfinite(distances[0])
    if result:
        assert follow(moves, result) == len(moves) - 1
        assert len(result) == distances[0] or kind == "greedy"


@pytest.mark.req("PLN-1")
def test_a_result_reads_and_plays_as_its_plan():
    steps = {"up": 1, "right": 10}
    result = search(0, lambda state, action: state + steps[action], 13, steps)
    assert list(result) == result[:] == ["up", "up", "up", "right"]
    assert repr(result).endswith("4 actions: up x3, right")
    assert search(0, climb, 0, [1]).status == "found"
    assert search(1, climb, {8, 99}, lambda state: [state]).plan == [1, 2, 4]


@pytest.mark.req("PLN-3")
@pytest.mark.parametrize("limit", ["time", "memory"])
def test_a_limit_leaves_the_best_state(limit, monkeypatch):
    ticks = count()
    monkeypatch.setattr("time.thread_time", lambda: next(ticks))
    budget = {"seconds": 100} if limit == "time" else {"seconds": 1e9, "memory_mb": 0.1}
    result = search(
        0, climb, never, [1, -1], heuristic=lambda state: abs(state - 7), compiled=False, **budget
    )
    assert (result.status, result.limit, result.state) == ("out of budget", limit, 7)
    assert result.plan == [1] * 7
    assert gc.isenabled()
    with pytest.raises(ValueError, match="no plan"):
        list(result)


@pytest.mark.req("PLN-3")
@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("order", [{}, {"heuristic": abs}, {"heuristic": abs, "beam": 10**6}])
def test_a_search_goes_on_from_its_limit(compiled, order):
    def step(state, action):
        return 2 * state + action

    first = search(1, step, 2**16 + 5, [0, 1], memory_mb=0.7, compiled=compiled, **order)
    assert (first.limit, first.compiled) == ("memory", compiled)
    assert first.more().states == first.states
    second = first.more(seconds=1e-9, memory_mb=100)
    assert first.states <= second.states and "result.more()" in repr(second)
    last = second.more(seconds=600)
    assert last.plan == [0] * 13 + [1, 0, 1] and last.compiled == compiled and last.more() is last


@pytest.mark.req("PLN-3")
def test_a_search_that_a_later_one_has_displaced_starts_again():
    first = search(0, climb, 5000, [1], seconds=1e-9)
    assert not first and search(0, climb, 2, [1])
    assert len(first.more(seconds=600)) == 5000


@pytest.mark.req("PLN-1", "PLN-2")
def test_a_beam_that_dies_out_is_no_proof_and_can_be_widened():
    roads = {0: [1, 2, 3], 3: [9]}
    result = search(0, lambda _, to: to, 9, lambda at: roads.get(at, []), heuristic=abs, beam=2)
    assert (result.status, result.limit) == ("out of budget", "beam")
    assert result.more().plan == [3, 9]
    assert search(0, lambda *_: None, 9, [1], heuristic=abs, beam=2).status == "exhausted"


@pytest.mark.req("PLN-1")
@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("cost", [{5: 9}, lambda state, action: action**2 - 16 * (action == 5)])
def test_with_costs_the_plan_is_the_cheapest(cost, compiled):
    result = search(0, climb, 10, [5, 1], cost=cost, compiled=compiled)
    assert (result.plan, result.cost, result.compiled) == ([1] * 10, 10, compiled)


@dataclass
class Place:
    at: int


class Bare:
    def __init__(self):
        self.at = 0


def move_item(state, action):
    state[0] = (state[0] + action) % 9
    return state


def move_field(state, action):
    state.at = (state.at + action) % 9
    return state


@pytest.mark.req("PLN-1")
@pytest.mark.parametrize(
    ("start", "step"),
    [
        ([0], move_item),
        ({0: 0, "keys": set()}, move_item),
        (np.zeros((1, 2), int), move_item),
        ((np.zeros(1), "x"), lambda state, action: (move_item(state[0], action), "x")),
        ((0,), lambda state, action: [(state[0] + action) % 9]),
        ({0}, lambda state, action: {(state.pop() + action) % 9}),
        (Place(0), move_field),
        (Bare(), move_field),
    ],
)
@pytest.mark.parametrize("heuristic", [None, lambda state: 0])
def test_states_of_any_kind(start, step, heuristic):
    before = repr(start)
    result = search(start, step, never, [1, 3], heuristic=heuristic, compiled=False)
    assert (result.status, result.states, repr(start)) == ("exhausted", 9, before)


@pytest.mark.slow
@pytest.mark.req("PLN-5")
def test_a_long_search_is_compiled_and_sees_the_same_states(monkeypatch):
    assert not search(np.zeros(1, int), climb, [2], [1]).compiled
    monkeypatch.setattr(searching, "PLAIN_SECONDS", 0)
    result = search(*with_arrays(ROOM), seconds=600)
    assert (result.status, result.compiled) == ("exhausted", True)
    assert result.states == own_bfs(*with_tuples(ROOM))


MAZE = """
MOVES = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
WALLS = {(0, 1), (1, 1)}
FLOOR = [[1, 1, 1], [1, 1, 1], [1, 1, 1]]
END = np.array([0, 2])

def free(row, col, size=3):
    return 0 <= row < size and 0 <= col < size and (row, col) not in WALLS and FLOOR[row][col] == 1

def step(state, action):
    d_row, d_col = MOVES[action]
    if free(state[0] + d_row, state[1] + d_col):
        return np.array([state[0] + d_row, state[1] + d_col])
"""


@pytest.mark.slow
@pytest.mark.req("PLN-5")
def test_compiled_code_sees_helpers_and_current_globals():
    player = typed(MAZE)
    actions = [Action(name) for name in player["MOVES"]]

    def solve():
        start = np.array([0, 0])
        result = search(start, player["step"], player["END"], actions, compiled=True, seconds=600)
        assert result.compiled, result
        return result.plan

    assert solve() == ["down", "down", "right", "right", "up", "up"]
    player["WALLS"].clear()
    assert solve() == solve() == ["right", "right"]
    player["END"][1] = 1
    assert solve() == ["right"]
    player["FLOOR"][0][1] = 0
    assert solve() == []


LIGHTS = """
LAMPS = {(0, 0), (1, 1), (2, 2)}

def step(grid, action):
    grid[action.row, :] ^= 1
    grid[:, action.col] ^= 1
    return grid

def goal(grid):
    return all(grid[row, col] for row, col in LAMPS) and not any(grid[0, k] for k in (1, 2))

def unlit(grid):
    return min(1, sum(1 - grid[lamp] for lamp in LAMPS))
"""


@pytest.mark.slow
@pytest.mark.req("PLN-5")
def test_clicks_generators_and_loops_over_sets_compile():
    player = typed(LIGHTS)
    clicks = [click(row, col) for row in range(3) for col in range(3)]
    puzzle = np.tri(3, dtype=np.int8), player["step"], player["goal"], clicks
    result = search(*puzzle, heuristic=player["unlit"], compiled=True, seconds=600)
    assert result.compiled, result
    plain = search(*puzzle, compiled=False)
    assert (result.status, result.states) == (plain.status, plain.states)


@pytest.mark.slow
@pytest.mark.req("PLN-3", "PLN-5")
def test_compiled_states_outgrow_bytes_and_tables_until_memory_is_spent():
    def step(state, action):
        after = state.copy()
        after[action] += 1
        return after

    start = np.zeros((2, 3), np.int64)
    result = search(start, step, never, [(0, 0), (1, 2)], compiled=True, seconds=600, memory_mb=9)
    assert (result.compiled, result.limit) == (True, "memory")
    depth = len(result.plan)
    assert result.state.sum() == depth > 255
    assert depth * (depth + 1) / 2 < result.states <= (depth + 1) * (depth + 2) / 2


@pytest.mark.slow
@pytest.mark.req("PLN-5")
@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("return state + int(str(action).zfill(2), 10)", "`return state + int(str(action)"),
        ("LOG.append(action); return state + 1", "LOG.append"),
        ("import math; return state + 1", "import"),
        ("return [state[0] + 1]", "must return an array"),
        ("return np.full(state[0] + 2, state[0] + 1)", "shape"),
    ],
)
def test_what_cannot_be_compiled_is_explained_and_searched(body, reason):
    step = typed(f"LOG = []\ndef step(state, action):\n    {body}\n")["step"]
    result = search(np.array([0]), step, lambda s: s[0] == 3, [1], compiled=True, seconds=600)
    assert (result.plan, result.compiled) == ([1, 1, 1], False)
    assert reason in result.note and "\n" not in result.note


@pytest.mark.req("PLN-3", "PLN-5")
def test_a_short_time_limit_is_not_spent_on_compiling():
    result = search(np.array([0]), climb, never, [1], seconds=0.01)
    assert (result.limit, result.compiled) == ("time", False)


@pytest.mark.req("PLN-5")
def test_no_compiler_is_loaded_before_it_is_needed():
    code = (
        "import sys; from blindplay.planning.search import search\n"
        "assert search(0, lambda n, a: n + a, 99, [1])\n"
        "assert not {'llvmlite', 'numba'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.slow
@pytest.mark.req("PLN-5")
def test_a_bad_index_raises_as_in_python():
    table = np.arange(1, 5)
    with pytest.raises(IndexError):
        search(np.array([0]), lambda s, a: s + table[s[0] * 10**9], never, [0], compiled=True)


@pytest.mark.slow
@pytest.mark.req("PLN-5")
def test_a_signal_stops_a_compiled_search():
    class Interrupted(BaseException):
        pass

    def interrupt(_, frame):
        while frame:
            if frame.f_code.co_name == "_breadth_first":
                raise Interrupted
            frame = frame.f_back

    previous = signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, 0.2, 0.2)
    try:
        with pytest.raises(Interrupted):
            search(np.array([0]), climb, never, [1, -1], compiled=True, seconds=600)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


@pytest.mark.parametrize(
    ("arguments", "options", "mend"),
    [
        ((climb, 0, never, [1]), {}, "the order is"),
        ((0, climb, never, "up"), {}, "actions is a list"),
        ((0, climb, never, []), {}, "actions is empty"),
        ((0, climb, never, [1]), {"greedy": True}, "needs heuristic"),
        ((0, climb, never, [1]), {"heuristic": 3}, "heuristic is a function"),
        ((0, climb, never, [1]), {"beam": 9}, "needs heuristic"),
        ((0, climb, never, [1]), {"beam": True, "heuristic": abs}, "how many states"),
        ((0, climb, never, [1]), {"cost": 3}, "cost is a function"),
        ((0, climb, never, [1]), {"cost": {1: -1}}, "0 or more"),
        ((0, climb, never, [1]), {"seconds": 0}, "above 0"),
        ((0, lambda state: [state + 1], never, [1]), {}, "step takes"),
        ((0, climb, lambda: True, [1]), {}, "goal takes"),
        ((np.zeros(2), climb, (1, 2, 3), [1]), {}, "a state of shape"),
    ],
)
def test_misuse_names_the_mend(arguments, options, mend):
    with pytest.raises((TypeError, ValueError), match=mend):
        search(*arguments, **options)
