"""When to speak up: after so many actions on a level, or when the player stops trying."""

from collections.abc import Sequence
from dataclasses import dataclass

from blindplay.core.steps import Grid, Observation, Step
from blindplay.env.alerts.alert import Alert, Stage
from blindplay.env.alerts.evidence import Evidence, Sign
from blindplay.env.alerts.untried import Untried
from blindplay.env.alerts.work import Work, was_paused
from blindplay.perception.timer import TimerBar

FIRST_ALERT = 70  # actions on a level; see `python -m benchmarks.alerts`
IDLE_TURNS = 4
QUIET_TURNS = 3  # after an alert; it doubles with each
STAGES: tuple[Stage, ...] = (1, 2, 3)  # and then 2 again: a level gets one second opinion


@dataclass(frozen=True)
class Activity:
    """What a player did in one call, or in a reply with none.

    All of it comes from the journal, so that a resumed game has the alerts of an unbroken one.
    """

    claim: str | None = None  # see `claim_of_impossibility`
    code: str = ""
    output: str = ""
    ok: bool = True
    same_turn: bool = False  # a later call of one reply
    predicted: Sequence[int] = ()  # the steps that met an `expect`


class _Level:
    def __init__(self, number: int, start: Grid, timer: TimerBar) -> None:
        self.number = number
        self.evidence = Evidence(timer)
        self.untried = Untried()
        self.board = start  # the latest one that does not show a death
        self.actions = 0  # not counting those that went as predicted
        self.due_at = FIRST_ALERT
        self.alerts = self.idle_turns = self.quiet_turns = 0


class StuckDetector:
    """Watches one game. Show it each step after the timer has seen it."""

    def __init__(self, timer: TimerBar) -> None:
        self._timer = timer
        self._level: _Level | None = None
        self._work = Work()
        self._alerted = False

    def observe(self, step: Step, obs: Observation) -> None:
        self._work.clear()
        if step.outcome in ("level", "win"):
            self._level = None
            return
        level = self._on_level(step.level, step.before)
        level.board = step.before if step.outcome else step.after
        level.untried.offer(obs)
        level.untried.observe(step)
        level.evidence.observe(step)
        level.actions += 1
        level.idle_turns = 0

    def due(self) -> Alert | None:
        """The alert that the level's count of actions calls for. Each is given once."""
        level = self._level
        if level is None or level.actions < level.due_at:
            return None
        level.due_at = max(2 * level.due_at, level.actions + FIRST_ALERT)
        return self._alert(level, level.evidence.sign())

    def end_turn(
        self, did: Activity, steps: Sequence[Step], obs: Observation, news: bool
    ) -> Alert | None:
        """The turn's alert. `news` says that its report showed something new to the level."""
        if obs.state == "won":
            return None
        level = self._on_level(obs.level, obs.grid)
        level.untried.offer(obs)
        predicted = set(did.predicted)
        foreseen = [step.index in predicted and not step.outcome for step in steps]
        level.actions -= sum(
            held for step, held in zip(steps, foreseen, strict=True) if step.level == level.number
        )
        computing = was_paused(did.output, did.ok) or (
            not steps and self._work.is_real(did.code, did.output, did.ok)
        )
        if computing:
            level.idle_turns = 0
        if not did.same_turn:
            level.quiet_turns -= 1
            level.idle_turns += not (steps or computing)
        if computing or any(foreseen[-1:]) or any(step.outcome == "level" for step in steps):
            return None
        if steps and not news and (alert := self.due()):
            return alert
        if did.same_turn or level.quiet_turns > 0:
            return None
        if did.claim:
            words = (
                f'You wrote "{did.claim}", but every level can be won: a belief of yours is wrong.'
            )
            return self._alert(level, Sign("impossible", words))
        if level.idle_turns >= IDLE_TURNS:
            words = f"Your last {level.idle_turns} turns played no action."
            return self._alert(level, Sign("idle", words))
        return None

    def _on_level(self, number: int, grid: Grid) -> _Level:
        if self._level is None or self._level.number != number:
            self._level = _Level(number, grid, self._timer)
        return self._level

    def _alert(self, level: _Level, sign: Sign) -> Alert:
        stage = STAGES[level.alerts] if level.alerts < len(STAGES) else 2
        level.quiet_turns = QUIET_TURNS << level.alerts
        level.alerts += 1
        first, self._alerted = not self._alerted, True
        untried = level.untried.describe(level.board, self._timer.mask)
        return Alert(sign.kind, stage, sign.words, untried, first)
