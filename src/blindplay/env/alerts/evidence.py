"""What has gone wrong on a level, for the words of an alert. None of it raises one."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from blindplay.core.actions import Action
from blindplay.core.palette import PALETTE
from blindplay.core.steps import Step
from blindplay.perception.timer import TimerBar

MIN_REPEATED = 4  # actions; shorter tries are alike by chance
MIN_SHARE = 0.25  # of a level's actions, for waste to be worth telling

_ABOUT_THE_BAR = "The bar is the energy or time that you have left: emptying it is not the goal."


class Sign(NamedTuple):
    kind: str
    words: str


class Evidence:
    def __init__(self, timer: TimerBar) -> None:
        self._timer = timer
        self._actions = 0
        self._boards: set[int] = set()
        self._wasted: Counter[str] = Counter()
        self._try: list[Action] = []  # since the last death or reset
        self._failed_tries: Counter[tuple[Action, ...]] = Counter()
        self._dead = False
        self._timeouts: list[int] = []
        self._deaths: dict[int, list[int]] = {}  # their steps, by what they looked like

    def observe(self, step: Step) -> None:
        self._actions += 1
        was_dead, self._dead = self._dead, step.outcome == "death"
        if was_dead and self._dead:  # in a recording, actions may go on after a death
            return
        if step.action != "reset":
            self._try.append(step.action)
            self._note_waste(step)
        if step.action == "reset" or self._dead:
            if len(self._try) >= MIN_REPEATED:
                self._failed_tries[tuple(self._try)] += 1
            self._try = []
        if self._dead and self._timer.is_running_out(step.before):
            self._timeouts.append(step.index)
        elif self._dead:
            self._deaths.setdefault(self._look_of(step), []).append(step.index)

    def sign(self) -> Sign:
        """The level's cost so far, and the most telling thing that went wrong."""
        kind, words = self._failure() or self._waste() or Sign("long", "")
        return Sign(kind, f"This level has taken {self._actions} actions. {words}".strip())

    def _failure(self) -> Sign | None:
        alike = max(self._deaths.values(), key=len, default=[])
        if len(alike) >= max(2, len(self._timeouts) + 1):
            return Sign("death", f"You have died in the same way {_tally(alike)}.")
        if self._timeouts:
            words = f"You ran the timer bar down and died {_tally(self._timeouts)}."
            return Sign("timer", f"{words} {_ABOUT_THE_BAR}")
        for actions, times in self._failed_tries.most_common(1):
            if times > 1:
                words = f"{times} failed tries were the very same {len(actions)} actions."
                return Sign("repeat", words)
        return None

    def _waste(self) -> Sign | None:
        ticks, revisits = self._wasted["timer"], self._wasted["revisit"]
        idle = ticks + self._wasted["none"]
        if max(idle, revisits) < MIN_SHARE * self._actions:
            return None
        if revisits >= idle:
            return Sign("cycle", f"{revisits} of them led back to a board already seen.")
        if 4 * ticks >= idle:  # some bars tick only every few actions
            words = f"{idle} of them did nothing but run the timer bar down."
            return Sign("timer", f"{words} {_ABOUT_THE_BAR}")
        return Sign("stale", f"{idle} of them changed nothing.")

    def _note_waste(self, step: Step) -> None:
        before, after = (hash(self._timer.state_key(grid)) for grid in (step.before, step.after))
        self._boards.add(before)
        if before == after:
            self._wasted["none" if np.array_equal(step.before, step.after) else "timer"] += 1
        elif after in self._boards:
            self._wasted["revisit"] += 1

    def _look_of(self, death: Step) -> int:
        """Which colours turned into which: the same hazard looks alike wherever it is met."""
        changed = (death.before != death.after) > self._timer.mask
        turns = np.unique(death.before[changed].astype(int) * len(PALETTE) + death.after[changed])
        return hash(turns.tobytes() or self._timer.state_key(death.before))


def _tally(deaths: list[int]) -> str:
    times = f"{len(deaths)} times" if len(deaths) > 1 else "once"
    return f"{times} (see {' and '.join(f'history[{index}]' for index in deaths[-2:])})"
