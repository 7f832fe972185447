"""Finding a plan in a player's model of a game."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from blindplay.planning.prediction import takes
from blindplay.planning.problem import Problem, Result
from blindplay.planning.searching import Search
from blindplay.planning.states import clone, freeze, is_value


def search(
    start: Any,
    step: Callable[[Any, Any], Any],
    goal: Any,
    actions: Iterable[Any] | Callable[[Any], Iterable[Any]],
    *,
    heuristic: Callable[[Any], float] | None = None,
    greedy: bool = False,
    beam: int | None = None,
    cost: Callable[[Any, Any], float] | Mapping[Any, float] | None = None,
    seconds: float = 30,
    memory_mb: float = 2000,
    compiled: bool | None = None,
    parse: Callable[..., Any] | None = None,
) -> Result:
    """The shortest plan from `start` to a state where `goal(state)` holds. It costs no action.

    `step(state, action)` returns the next state, or None where the move is illegal or fatal.
    `actions` is a list, or a function of the state. States are tuples, arrays, lists, dicts or
    anything else. With `heuristic(state)`, a guess at what is left, the search is A*;
    `greedy=True` follows the guess alone, and `beam=N` keeps the N best states of each depth:
    both are quicker but not shortest. With `cost(state, action)` the plan is the cheapest.

    A long search is compiled; `compiled=True` or `False` decides. `parse` is the parser that
    gave `start`, which the result keeps so that its plan can be guarded.
    The result has .status ("found", "exhausted" or "out of budget"), .plan, .state and .more().
    """
    if callable(start) or not callable(step):
        raise TypeError("the order is search(start, step, goal, actions); step is a function")
    if not takes(step, 2):
        raise TypeError("step takes (state, action), and returns the next state or None")
    if callable(goal) and not takes(goal, 1):
        raise TypeError("goal takes the state, and returns True where the plan should end")
    if heuristic is not None and not (callable(heuristic) and takes(heuristic, 1)):
        raise TypeError("heuristic is a function of the state: a guess at the actions left")
    if beam is not None and not (isinstance(beam, int | np.integer) and beam > 1):
        raise ValueError("beam is how many states to keep at each depth, such as 10000")
    if (greedy or beam) and heuristic is None:
        needy = "greedy=True" if greedy else "beam="
        raise ValueError(f"{needy} needs heuristic=, a function of the state")
    if not callable(actions):
        if isinstance(actions, str) or not isinstance(actions, Iterable):
            raise TypeError("actions is a list, such as ['up', 'down'], or a function of the state")
        if not (actions := tuple(actions)):
            raise ValueError("actions is empty: list the actions to try")
    start = clone(start)
    goal = goal if callable(goal) else _is(goal, start)
    problem = Problem(start, step, goal, actions, heuristic, greedy, _pricing(cost), beam, parse)
    return Search(problem, compiled).run(seconds, memory_mb)


def _pricing(cost: Any) -> Callable[[Any, Any], Any] | None:
    if isinstance(cost, Mapping):
        prices = dict(cost)
        return lambda _, action: prices.get(action, 1)
    if cost is not None and not (callable(cost) and takes(cost, 2)):
        raise TypeError("cost is a function of (state, action), or a dict such as {'space': 3}")
    return cost  # type: ignore[no-any-return]


def _is(target: Any, start: Any) -> Callable[[Any], Any]:
    """The goal test for a goal that was given as a state."""
    if isinstance(start, np.ndarray):
        if np.shape(target) != start.shape:
            raise ValueError(f"goal is a function of the state, or a state of shape {start.shape}")
        array = np.array(target)
        return lambda state: np.array_equal(state, array)
    if isinstance(target, set | frozenset) and not isinstance(start, set | frozenset):
        if is_value(start):
            return lambda state: state in target
        return lambda state: freeze(state) in target
    if is_value(start) and is_value(target):
        return lambda state: state == target
    key = freeze(target)
    return lambda state: freeze(state) == key
