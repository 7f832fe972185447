"""What a search is asked, and what it answers."""

from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal, NamedTuple

from blindplay.planning.states import clone

type Status = Literal["found", "exhausted", "out of budget"]
type Why = Literal["found", "exhausted", "time", "memory", "beam"]
# A search as it runs: None whenever it can be stopped, or else why it can go no further.
type Progress = Generator[Why | None]

_RUNS_SHOWN = 40
_GOING_ON = {
    "time": "`result = result.more()` goes on",
    "memory": "try beam=10000 with a heuristic, or smaller states",
    "beam": "`result = result.more()` tries a wider beam",
}


@dataclass(frozen=True)
class Problem:
    start: Any
    step: Callable[[Any, Any], Any]
    goal: Callable[[Any], Any]
    actions: tuple[Any, ...] | Callable[[Any], Iterable[Any]]
    heuristic: Callable[[Any], Any] | None
    greedy: bool
    cost: Callable[[Any, Any], Any] | None
    beam: int | None
    parse: Callable[..., Any] | None

    @property
    def order(self) -> Literal["breadth", "best", "beam"]:
        return "beam" if self.beam else "best" if self.heuristic or self.cost else "breadth"

    def estimate(self, state: Any) -> float:
        return float(self.heuristic(state)) if self.heuristic else 0.0  # an int8 would overflow

    def price(self, state: Any, action: Any) -> float:
        if not (cost := float(self.cost(state, action)) if self.cost else 1.0) >= 0:
            raise ValueError(f"a cost is 0 or more, but that of {action!r:.40} is {cost:g}")
        return cost

    def children(self, state: Any) -> list[tuple[Any, Any, float]]:
        """Each legal action, with the state that it leads to and its cost."""
        actions = self.actions(clone(state)) if callable(self.actions) else self.actions
        tried = [(action, self.step(clone(state), action)) for action in actions]
        return [(a, child, self.price(state, a)) for a, child in tried if child is not None]


class Ending(NamedTuple):
    """Where a search stopped, with the path to its goal or else to its best state."""

    why: Why
    plan: list[Any]
    state: Any
    states: int
    cost: float


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """True when a plan was found. It can stand for its plan: `act(result)`, `len(result)`."""

    status: Status
    plan: list[Any]  # to the goal; when out of budget, to the best state; empty when exhausted
    state: Any  # the goal, or else the state of lowest heuristic, or else the deepest
    states: int  # distinct states seen
    seconds: float
    compiled: bool
    limit: str | None  # "time", "memory" or "beam", when out of budget
    note: str  # why the search was not compiled
    cost: float  # of the plan
    model: tuple[Any, Any] | None  # (parse, step), if the start was parsed: `act` expects it
    _go_on: Callable[[float | None, float | None], "Result"] | None = None

    def more(self, seconds: float | None = None, memory_mb: float | None = None) -> "Result":
        """Go on from the limit, by default for as long again, and give the new result."""
        return self._go_on(seconds, memory_mb) if self._go_on else self

    def __bool__(self) -> bool:
        return self.status == "found"

    def __iter__(self) -> Iterator[Any]:
        return iter(self._whole_plan())

    def __len__(self) -> int:
        return len(self._whole_plan())

    def __getitem__(self, index: int | slice) -> Any:
        return self._whole_plan()[index]

    def _whole_plan(self) -> list[Any]:
        # Actions are dear: a path that reaches no goal is played only when asked for by name.
        if not self:
            raise ValueError(f"the search found no plan ({self.status}); test `if result:` first")
        return self.plan

    def __repr__(self) -> str:
        work = f"{self.states:,} states, {self.seconds:.1f} s{', compiled' * self.compiled}"
        if self.status == "found":
            words = f"found ({work}): .plan has {len(self.plan)} actions: {_runs(self.plan)}"
        elif self.status == "exhausted":
            words = f"exhausted ({work}): no reachable state is a goal, so a rule or the goal is "
            words += "wrong, or an action is missing"
        else:
            words = f"out of budget ({self.limit}; {work}): .plan has {len(self.plan)} actions "
            words += f"to .state, the best so far, which is no goal; {_GOING_ON[str(self.limit)]}"
        return f"{words}\n{self.note}" if self.note else words


def _runs(plan: list[Any]) -> str:
    runs = [(action, len(list(run))) for action, run in groupby(map(str, plan))]
    words = [f"{action:.30}" + (f" x{count}" if count > 1 else "") for action, count in runs]
    return (
        ", ".join(words[:_RUNS_SHOWN] + ["..."] * (len(words) > _RUNS_SHOWN)) or "start is a goal"
    )
