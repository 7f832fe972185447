"""The signs of being stuck that a level's actions and frames give."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blindplay.core.palette import PALETTE
from blindplay.core.steps import Grid, Step
from blindplay.perception.timer import TimerBar

# Boards that are new only as a mix of old parts foretell a lost level better than plain repeats.
SHUFFLE_WEIGHT = 2.5
SHUFFLE_FADE = 0.95  # at each new sight, so that a long level which goes well never adds up
# A few quick deaths are how winners learn a hazard too, so failures count once they are costly.
COSTLY_ACTIONS = 24
COSTLY_DEATHS = 4
MIN_REPEATED = 4  # actions; shorter attempts are alike by chance

_ABOUT_THE_BAR = "The bar is the energy or time that you have left: emptying it is not the goal."


class Sign(NamedTuple):
    kind: str
    evidence: str
    urgent: bool = False  # given whatever the rate limit


class Novelty:
    """Whether play still shows anything new: a colour in a cell that has not held it yet."""

    def __init__(self, timer: TimerBar, start: Grid) -> None:
        self._timer = timer
        self._colours_held = _colour_bits(start)
        self._states: set[int] = set()
        self._drought: Counter[str] = Counter()  # the actions since anything new, by what they did
        self._actions = 0
        self._shuffles = 0
        self._shuffle_load = 0.0

    @property
    def staleness(self) -> float:
        return self._drought.total() + self._shuffle_load

    def start_afresh(self) -> None:
        """Drop the evidence that has been given, and keep the memory of what was seen."""
        self._drought.clear()
        self._actions = self._shuffles = 0
        self._shuffle_load = 0.0

    def observe(self, step: Step) -> None:
        before, after = (hash(self._timer.state_key(grid)) for grid in (step.before, step.after))
        self._states.add(before)
        self._actions += 1
        if before == after:
            self._drought["none" if np.array_equal(step.before, step.after) else "timer"] += 1
        elif after in self._states:
            self._drought["revisit"] += 1
        else:
            held = self._colours_held | _colour_bits(step.after)
            if ((held != self._colours_held) > self._timer.mask).any():
                self._drought.clear()
                self._shuffle_load *= SHUFFLE_FADE
            else:
                self._drought["shuffle"] += 1
                self._shuffles += 1
                self._shuffle_load += SHUFFLE_WEIGHT
            self._colours_held = held

    def sign(self) -> Sign:
        """What the staleness mostly consists of."""
        drought = self._drought
        actions, wasted = drought.total(), drought["timer"] + drought["none"]
        last = f"Of your last {actions} actions,"
        if actions < self._shuffle_load:
            return Sign(
                "stale",
                f"Little is new: {self._shuffles} of your last {self._actions} actions only "
                "rearranged things over places where they had already been.",
            )
        if drought["revisit"] >= wasted:
            return Sign("cycle", f"{last} {drought['revisit']} led back to a board already seen.")
        if 4 * drought["timer"] >= wasted:  # some bars tick only every few actions
            evidence = f"{last} {wasted} did nothing but run the timer bar down. {_ABOUT_THE_BAR}"
            return Sign("timer", evidence)
        return Sign("stale", f"{last} {wasted} changed nothing.")


class Attempts:
    """The tries at a level that ended in a death or a reset."""

    def __init__(self, timer: TimerBar) -> None:
        self._timer = timer
        self._failed_paths: set[int] = set()  # every beginning of every failed try, hashed
        self._failed_ends: set[int] = set()
        self._path: list[int] = []  # every beginning of this try, hashed
        self._dead = False
        self._actions = 0
        self._deaths: dict[int, list[int]] = {}  # their steps, by what they looked like
        self._timeouts: list[int] = []

    def retracing(self, at_least: int) -> Sign | None:
        if len(self._path) < at_least or self._path[-1] not in self._failed_paths:
            return None
        return Sign(
            "repeat",
            f"The {len(self._path)} actions of this try so far repeat a try that already failed.",
        )

    def observe(self, step: Step) -> Sign | None:
        was_dead, self._dead = self._dead, step.outcome == "death"
        if was_dead and self._dead:  # in a recording, actions may go on after a death
            return None
        self._actions += 1
        if step.action != "reset":
            self._path.append(hash((*self._path[-1:], step.action)))
            if step.outcome != "death":
                return None
        repeat = self._end_try()
        return (self._death(step) if step.outcome == "death" else None) or repeat

    def _end_try(self) -> Sign | None:
        path, self._path = self._path, []
        repeated = len(path) >= MIN_REPEATED and path[-1] in self._failed_ends
        self._failed_paths.update(path)
        self._failed_ends.update(path[-1:])
        evidence = f"Your last try was the very same {len(path)} actions as an earlier failed one."
        return Sign("repeat", evidence) if repeated and self._actions >= COSTLY_ACTIONS else None

    def _death(self, step: Step) -> Sign | None:
        if self._timer.is_running_out(step.before):
            self._timeouts.append(step.index)
            if len(self._timeouts) < 2:
                return None
            return Sign(
                "timer",
                f"You ran the timer bar down and died {_tally(self._timeouts)}. {_ABOUT_THE_BAR}",
                urgent=len(self._timeouts) == 2,
            )
        alike = self._deaths.setdefault(self._look_of(step), [])
        alike.append(step.index)
        if len(alike) < (2 if self._actions >= COSTLY_ACTIONS else COSTLY_DEATHS):
            return None
        return Sign("death", f"You have died in the same way {_tally(alike)}.")

    def _look_of(self, death: Step) -> int:
        """Which colours turned into which: the same hazard looks alike wherever it is met."""
        changed = (death.before != death.after) > self._timer.mask
        turns = np.unique(death.before[changed].astype(int) * len(PALETTE) + death.after[changed])
        return hash(turns.tobytes() or self._timer.state_key(death.before))


def _colour_bits(grid: Grid) -> NDArray[np.uint16]:
    return np.uint16(1) << grid.astype(np.uint16)


def _tally(deaths: list[int]) -> str:
    return (
        f"{len(deaths)} times on this level (see history[{deaths[-2]}] and history[{deaths[-1]}])"
    )
