"""What a journal that was cut short in the middle of a turn still owes the model."""

from collections.abc import Sequence

from blindplay.env.workspace import Feedback
from blindplay.journal.log import Event
from blindplay.journal.model_events import Prompted, Replied
from blindplay.journal.workspace_events import Alerted, Returned
from blindplay.llm.transcript import is_aside


def last_turn(events: Sequence[Event]) -> Sequence[Event]:
    """The events since the player's last reply."""
    replies = [
        index
        for index, each in enumerate(events)
        if isinstance(each, Replied) and not (each.dropped or is_aside(each))
    ]
    return events[replies[-1] + 1 :] if replies else ()


def untold_result(turn: Sequence[Event]) -> Feedback | None:
    """The result of a call that ran to its end, if the conversation does not have it yet."""
    told = [event for event in turn if isinstance(event, Returned) or _is_told(event)]
    return Feedback.of(told[-1]) if told and isinstance(told[-1], Returned) else None


def a_call_failed(turn: Sequence[Event]) -> bool:
    return any(isinstance(event, Returned) and Feedback.of(event).failed for event in turn)


def advice_is_owed(turn: Sequence[Event]) -> bool:
    """Whether an alert called for a second opinion, and none has been passed on."""
    owed = asked = False
    for event in turn:
        if isinstance(event, Alerted) and event.stage == 3:
            owed = True
        elif is_aside(event):
            asked = True
        elif asked and _is_told(event):
            owed = False
    return owed


def _is_told(event: Event) -> bool:
    return isinstance(event, Prompted) and event.role != "system"
