"""What a search is asked, and what it answers."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal, NamedTuple

type Status = Literal["found", "exhausted", "out of budget"]
type Why = Literal["found", "exhausted", "time", "memory"]

_RUNS_SHOWN = 40


@dataclass(frozen=True)
class Problem:
    start: Any
    step: Callable[[Any, Any], Any]
    goal: Callable[[Any], Any]
    actions: tuple[Any, ...] | Callable[[Any], Iterable[Any]]
    heuristic: Callable[[Any], Any] | None
    greedy: bool


class Limits(NamedTuple):
    deadline: float  # on the clock of `time.monotonic`
    memory: float  # bytes


class Ending(NamedTuple):
    """Where a search stopped, with the path to its goal or else to its best state."""

    why: Why
    plan: list[Any]
    state: Any
    states: int


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """True when a plan was found. It can stand for its plan: `act(result)`, `len(result)`."""

    status: Status
    plan: list[Any]  # to the goal; when out of budget, to the best state; empty when exhausted
    state: Any  # the goal, or else the state of lowest heuristic, or else the deepest
    states: int  # distinct states seen
    seconds: float
    compiled: bool
    limit: str | None  # "time" or "memory", when out of budget
    note: str  # why the search was not compiled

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
            words += "to .state, the best so far, which is no goal"
        return f"{words}\n{self.note}" if self.note else words


def _runs(plan: list[Any]) -> str:
    runs = [(action, len(list(run))) for action, run in groupby(map(str, plan))]
    words = [f"{action:.30}" + (f" x{count}" if count > 1 else "") for action, count in runs]
    return (
        ", ".join(words[:_RUNS_SHOWN] + ["..."] * (len(words) > _RUNS_SHOWN)) or "start is a goal"
    )
