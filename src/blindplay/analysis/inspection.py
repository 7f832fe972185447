"""What each action of a finished game did, as a player would have been told at the time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Literal

from blindplay.analysis.plays import Warn, read_sources
from blindplay.core.actions import RESET, Action
from blindplay.core.steps import Effect, Observation, Outcome, advance, first_observation
from blindplay.env.alerts import Alert, StuckDetector
from blindplay.journal.game_events import Acted, Noted, Started
from blindplay.journal.log import Event
from blindplay.journal.recordings import IGNORED, NO_OPENING, UNKNOWN, unknown_action
from blindplay.journal.run import Run
from blindplay.perception.diff import diff
from blindplay.perception.timer import TimerBar


@dataclass(frozen=True)
class Finding:
    action: str
    level: int
    effect: Effect | Literal["unknown"]
    change: str
    outcome: Outcome | None = None
    alert: Alert | None = None


def inspect_paths(paths: Sequence[Path], warn: Warn) -> Iterator[tuple[Path, list[Finding]]]:
    for source in read_sources(paths, warn):
        if isinstance(source, Run):
            for log in map(source.log, source.info.games):
                yield log.path, list(findings(log.events()))
        else:
            yield source.path, list(findings(chain.from_iterable(source.plays)))


def findings(events: Iterable[Event]) -> Iterator[Finding]:
    """One finding for each action after the opening reset."""
    obs: Observation | None = None
    for event in events:
        if isinstance(event, Started):
            before, obs = obs, first_observation(event.response())
            timer = TimerBar()
            detector = StuckDetector(timer)
            opening_known = True
            if before:
                same = before.grid.tobytes() == obs.grid.tobytes()
                yield Finding(
                    RESET, before.level, "none" if same else "board", "restarted the game"
                )
        elif obs and isinstance(event, Noted) and event.text == IGNORED:
            yield Finding("ignored", obs.level, "none", "the game was over")
        elif isinstance(event, Noted) and event.text == NO_OPENING:
            opening_known = False
        elif obs and isinstance(event, Acted):
            response = event.response()
            unknown = event.action == UNKNOWN
            action = unknown_action(obs.actions_used) if unknown else Action(event.action)
            step, obs = advance(obs, action, response)
            step = step.with_effect(timer.observe(step))
            if not len(response.frames) or not (step.index or opening_known):
                missing = "before" if len(response.frames) else "after"
                words = f"the board {missing} it was not recorded"
                yield Finding(event.action, step.level, "unknown", words, step.outcome)
                continue
            change = diff(step.before, step.after, ignore=timer.mask)
            words = str(change) if step.effect == "board" and change else ""
            detector.observe(step, obs)
            alert = detector.due()
            yield Finding(event.action, step.level, step.effect, words, step.outcome, alert)
