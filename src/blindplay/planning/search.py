"""Finding a plan in a player's model of a game."""

import importlib.util
import inspect
import time
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from blindplay.planning.plain import search_plain
from blindplay.planning.problem import Ending, Limits, Problem, Result
from blindplay.planning.states import clone, freeze

# Compiling takes seconds, and most searches end sooner than that in plain Python.
PLAIN_SECONDS = 1.0
COMPILING_SECONDS = 8
LARGEST_COMPILED = 4096  # numbers in a state: a whole board


def search(
    start: Any,
    step: Callable[[Any, Any], Any],
    goal: Any,
    actions: Iterable[Any] | Callable[[Any], Iterable[Any]],
    *,
    heuristic: Callable[[Any], float] | None = None,
    greedy: bool = False,
    seconds: float = 30,
    memory_mb: float = 2000,
    compiled: bool | None = None,
) -> Result:
    """The shortest plan from `start` to a state where `goal(state)` holds. It costs no action.

    `step(state, action)` returns the next state, or None where the move is illegal or fatal.
    `actions` is a list, or a function of the state. States are tuples, arrays, lists, dicts or
    anything else. With `heuristic(state)`, a guess at the actions left, the search is A*;
    `greedy=True` follows the guess alone, which is quicker but not shortest.

    A long search over an integer numpy array is compiled; `compiled=True` or `False` decides.
    The result has .status ("found", "exhausted" or "out of budget"), .plan and .state.
    """
    began = time.monotonic()
    problem = _problem(start, step, goal, actions, heuristic, greedy)
    if not (seconds > 0 and memory_mb > 0):
        raise ValueError("seconds and memory_mb must be above 0")
    limits = Limits(began + seconds, memory_mb * 1e6)

    def result(ending: Ending, *, compiled: bool = False, obstacle: str = "") -> Result:
        why, plan, state, states = ending
        status = why if why == "found" or why == "exhausted" else "out of budget"
        limit = None if status == why else why
        note = obstacle and f"Not compiled: {obstacle}."
        plan = [] if why == "exhausted" else plan
        return Result(status, plan, state, states, time.monotonic() - began, compiled, limit, note)

    if compiled is not None and not compiled:
        return result(search_plain(problem, limits))
    obstacle = _obstacle(problem)
    if not (obstacle or compiled) and seconds < COMPILING_SECONDS:
        obstacle = f"compiling takes a while; allow seconds={COMPILING_SECONDS} or more"
    if obstacle:
        ending = search_plain(problem, limits)
        matters = compiled or ending.why in ("time", "memory")
        return result(ending, obstacle=obstacle if matters else "")
    if not compiled:
        ending = search_plain(
            problem, limits._replace(deadline=began + min(seconds, PLAIN_SECONDS))
        )
        if ending.why in ("found", "exhausted") or time.monotonic() > limits.deadline:
            return result(ending)

    from blindplay.planning.compiled.driver import search_compiled
    from blindplay.planning.compiled.translate import NotCompiled

    try:
        return result(search_compiled(problem, limits), compiled=True)
    except NotCompiled as error:
        obstacle = str(error)
    deadline = max(limits.deadline, time.monotonic() + min(seconds, PLAIN_SECONDS))
    return result(search_plain(problem, limits._replace(deadline=deadline)), obstacle=obstacle)


def _problem(
    start: Any, step: Any, goal: Any, actions: Any, heuristic: Any, greedy: bool
) -> Problem:
    if callable(start) or not callable(step):
        raise TypeError("the order is search(start, step, goal, actions); step is a function")
    if not _takes(step, 2):
        raise TypeError("step takes (state, action), and returns the next state or None")
    if callable(goal) and not _takes(goal, 1):
        raise TypeError("goal takes the state, and returns True where the plan should end")
    if heuristic is not None and not (callable(heuristic) and _takes(heuristic, 1)):
        raise TypeError("heuristic is a function of the state: a guess at the actions left")
    if greedy and heuristic is None:
        raise ValueError("greedy=True needs heuristic=, a function of the state")
    if not callable(actions):
        if isinstance(actions, str) or not isinstance(actions, Iterable):
            raise TypeError("actions is a list, such as ['up', 'down'], or a function of the state")
        if not (actions := tuple(actions)):
            raise ValueError("actions is empty: list the actions to try")
    start = clone(start)
    return Problem(
        start, step, goal if callable(goal) else _is(goal, start), actions, heuristic, greedy
    )


def _takes(function: Callable[..., Any], count: int) -> bool:
    try:
        inspect.signature(function).bind(*[None] * count)
    except TypeError:
        return False
    except ValueError:  # some built-in functions do not say
        pass
    return True


def _is(target: Any, start: Any) -> Callable[[Any], Any]:
    """The goal test for a goal that was given as a state."""
    if isinstance(start, np.ndarray):
        if np.shape(target) != start.shape:
            raise ValueError(f"goal is a function of the state, or a state of shape {start.shape}")
        array = np.array(target)
        return lambda state: np.array_equal(state, array)
    if isinstance(target, set | frozenset) and not isinstance(start, set | frozenset):
        return lambda state: freeze(state) in target
    key = freeze(target)
    return lambda state: freeze(state) == key


def _obstacle(problem: Problem) -> str:
    """What rules out compiling, as far as can be told without trying."""
    start = problem.start
    if importlib.util.find_spec("numba") is None:
        return "numba is not installed (it comes with blindplay's `fast` extra)"
    if not isinstance(start, np.ndarray) or start.dtype.kind not in "iub" or not start.ndim:
        return "make the state a small numpy array of integers, for a far faster search"
    if not 0 < start.size <= LARGEST_COMPILED:
        return f"the state has {start.size} numbers; keep it within 1 to {LARGEST_COMPILED}"
    if callable(problem.actions):
        return "give actions as a list, and let step return None for those that do not apply"
    return ""
