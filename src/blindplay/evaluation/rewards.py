"""Shaped rewards: four terms, each a pure function of one game's events."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from blindplay.journal.log import Event
from blindplay.journal.model_events import Replied
from blindplay.journal.summary import Summary
from blindplay.journal.workspace_events import Returned

_LONG_REASONING = 8000  # characters a turn at which the penalty is whole


@dataclass(frozen=True)
class Terms:
    levels: float  # the levels completed
    efficiency: float  # RHAE, from 0 to 1
    code: float  # the share of calls that ran to their end
    reasoning: float  # from 0 down to -1 as the mean turn grows longer


def reward_terms(events: Iterable[Event]) -> Terms:
    summary = Summary("")
    ran: list[bool] = []
    lengths: list[int] = []
    for event in events:
        summary.add(event)
        if isinstance(event, Returned):
            ran.append(event.ok)
        elif isinstance(event, Replied):
            lengths.append(len(event.reasoning) + len(event.text))
    return Terms(
        levels=summary.levels_completed,
        efficiency=(summary.score or 0.0) / 100,
        code=fmean(ran[1:] or [0]),
        reasoning=-min(1.0, fmean(lengths or [0]) / _LONG_REASONING),
    )
