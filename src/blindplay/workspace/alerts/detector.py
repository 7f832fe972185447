"""When to speak up."""

from blindplay.core.steps import Observation, Step
from blindplay.perception.timer import TimerBar
from blindplay.workspace.alerts.alert import Alert


class StuckDetector:
    def __init__(self, timer: TimerBar) -> None:
        self._timer = timer

    def observe(self, step: Step, obs: Observation) -> Alert | None:
        return None

    def observe_turn(self, acted: bool, text: str, obs: Observation) -> Alert | None:
        return None
