"""When to speak up: rarely, on evidence, and more firmly each time within a level."""

from blindplay.core.steps import Grid, Observation, Step
from blindplay.env.alerts.alert import Alert, Stage
from blindplay.env.alerts.signs import Attempts, Novelty, Sign
from blindplay.env.alerts.untried import Untried
from blindplay.perception.timer import TimerBar

STALENESS = 30  # midway between the two that `python -m benchmarks.alerts` chooses
IDLE_TURNS = 4  # a few turns of study between moves are good play
QUIET_ACTIONS = 12  # after an alert
QUIET_TURNS = 3
RETRACED = 10  # actions
STAGES: tuple[Stage, ...] = (1, 2, 3)  # and then 2 again: a level gets one second opinion


class StuckDetector:
    """Watches one game. Show it each step after the timer has seen it."""

    def __init__(self, timer: TimerBar) -> None:
        self._timer = timer
        self._level: _LevelWatch | None = None

    def observe(self, step: Step, obs: Observation) -> Alert | None:
        if step.outcome in ("level", "win"):
            self._level = None
            return None
        return self._watch(step.level, step.before).observe(step, obs)

    def observe_turn(self, acted: bool, claim: str | None, obs: Observation) -> Alert | None:
        """Take in one turn: whether it played any action, and its `claim_of_impossibility`."""
        if obs.state == "won":
            return None
        return self._watch(obs.level, obs.grid).observe_turn(acted, claim, obs)

    def _watch(self, level: int, grid: Grid) -> "_LevelWatch":
        if self._level is None or self._level.number != level:
            self._level = _LevelWatch(level, grid, self._timer)
        return self._level


class _LevelWatch:
    def __init__(self, number: int, start: Grid, timer: TimerBar) -> None:
        self.number = number
        self._timer = timer
        self._novelty = Novelty(timer, start)
        self._attempts = Attempts(timer)
        self._untried = Untried()
        self._board = start  # the latest one that does not show a death
        self._alerts = 0
        self._idle_turns = 0
        self._quiet_actions = self._quiet_turns = 0  # still to pass before the next alert

    @property
    def _patience(self) -> int:
        """Every wait doubles with each alert, so a long level gets few of them."""
        return 1 << self._alerts

    def observe(self, step: Step, obs: Observation) -> Alert | None:
        self._board = step.before if step.outcome else step.after
        self._untried.offer(obs)
        self._untried.observe(step)
        self._novelty.observe(step)
        self._quiet_actions -= 1
        self._idle_turns = 0
        sign = self._attempts.observe(step)
        if not sign and self._novelty.staleness > STALENESS * self._patience:
            sign = self._attempts.retracing(RETRACED) or self._novelty.sign()
        return self._alert(sign) if sign and (sign.urgent or self._quiet_actions <= 0) else None

    def observe_turn(self, acted: bool, claim: str | None, obs: Observation) -> Alert | None:
        self._untried.offer(obs)
        self._idle_turns = 0 if acted else self._idle_turns + 1
        self._quiet_turns -= 1
        if self._quiet_turns > 0:
            return None
        if claim:
            evidence = (
                f'You wrote "{claim}", but every level can be won: a belief of yours is wrong.'
            )
            return self._alert(Sign("impossible", evidence))
        if self._idle_turns >= IDLE_TURNS:
            evidence = f"Your last {self._idle_turns} turns played no action."
            return self._alert(Sign("idle", evidence))
        return None

    def _alert(self, sign: Sign) -> Alert:
        stage = STAGES[self._alerts] if self._alerts < len(STAGES) else 2
        self._quiet_actions = QUIET_ACTIONS * self._patience
        self._quiet_turns = QUIET_TURNS * self._patience
        self._alerts += 1
        self._novelty.start_afresh()
        untried = self._untried.describe(self._board, self._timer.mask)
        return Alert(sign.kind, stage, sign.evidence, untried)
