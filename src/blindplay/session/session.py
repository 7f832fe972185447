"""One game being played. Every action of every player goes through `Session.act`."""

import time
from collections.abc import Callable
from dataclasses import replace

from blindplay.core.actions import Action
from blindplay.core.errors import Refused, RunError, Stop
from blindplay.core.steps import Observation, Step, advance, first_observation
from blindplay.games.engine import Engine
from blindplay.journal.game_events import Acted, Started, response_fields
from blindplay.journal.log import Event, Writer
from blindplay.journal.run import Entry
from blindplay.journal.summary import Summary
from blindplay.perception.timer import TimerBar
from blindplay.session.budget import Budget
from blindplay.session.guard import refusal


class Session:
    """What an agent is given. `obs`, `history`, `seed` and `act` are public; the rest is not."""

    def __init__(
        self,
        engine: Engine,
        entry: Entry,
        journal: Writer,
        budget: Budget,
        halted: Callable[[], str | None] = lambda: None,
    ) -> None:
        """`halted` gives a stop reason from outside the game, such as Ctrl-C."""
        self.seed = entry.seed
        self.obs: Observation = first_observation(engine.opening)
        self.history: list[Step] = []
        self.timer = TimerBar()
        self.journal = journal
        self.budget = budget
        self._engine = engine
        self._halted = halted
        self._spent = Summary(entry.game_id, entry.seed)
        self._began = time.monotonic()
        opening = response_fields(engine.opening)
        if baselines := engine.baselines:
            opening |= {"baselines": baselines.actions, "baseline_source": baselines.source}
        self.record(Started.model_validate(opening))

    def act(self, action: str) -> Step:
        """Play one action. Raises `Refused` if it is illegal, and `Stop` once play is over."""
        self.check()
        action = Action(action)
        if reason := refusal(self.obs, action):
            raise Refused(reason)
        response = self._engine.send(action)
        if response.levels_completed < self.obs.levels_completed:
            raise RunError(f"the game went back to an earlier level after {action}")
        step, self.obs = advance(self.obs, action, response)
        effect = self.timer.observe(step)
        if effect != step.effect:
            step = replace(step, effect=effect)
        self.history.append(step)
        fields = response_fields(response) | {"action": action, "effect": effect}
        self.record(Acted.model_validate(fields))
        return step

    @property
    def stop_reason(self) -> str | None:
        """Why play is over, or None while it may go on."""
        if self.obs.state == "won":
            return "win"
        return self.budget.exceeded(self._spent, time.monotonic() - self._began) or self._halted()

    def check(self) -> None:
        """Raise `Stop` if play is over."""
        if reason := self.stop_reason:
            raise Stop(reason)

    def record(self, event: Event) -> None:
        """Append an event to the journal, and count what it spent."""
        self.journal.append(event)
        self._spent.add(event)
