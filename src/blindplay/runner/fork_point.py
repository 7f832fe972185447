"""The part of a journal that a fork inherits."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from blindplay.core.errors import UserError
from blindplay.env.recovery import PastCall, recall
from blindplay.games.engine import Engine
from blindplay.journal.game_events import Acted, Ended, Joined, Sent, Started, Unanswered
from blindplay.journal.log import Event
from blindplay.journal.model_events import Compacted, Prompted, Replied
from blindplay.journal.workspace_events import Called, Returned
from blindplay.runner.agents import runs_code
from blindplay.settings.run import Settings

_TAKING_OVER = "Another player has played up to here, and left no summary."


def until_level(
    events: Sequence[Event], level: int, game: str, warn: Callable[[str], None]
) -> list[Event]:
    """Up to the level's first board. Where a call reached it, up to that call's result."""
    boards = [event for event in events if isinstance(event, Started | Acted)]
    if not boards:
        raise UserError(f"{game} was never opened, so there is nothing to fork")
    last = boards[-1].levels_completed + (boards[-1].state != "won")
    if not 1 <= level <= last:
        reached = f"levels 1 to {last}" if last > 1 else "level 1 only"
        raise UserError(f"{game} has no level {level} to fork at: it reached {reached}")
    steps = next(n for n, board in enumerate(boards) if board.levels_completed >= level - 1)
    end: Event = boards[steps]
    calls = (turn for _, turn in recall(events).turns if isinstance(turn, PastCall))
    if (call := next((c for c in calls if c.start < steps <= c.end), None)) and call.result:
        end, after = call.result, boards[call.end]
        if after.levels_completed >= level:
            ends = (boards[call.start].levels_completed + 1, after.levels_completed + 1)
            choices = " or ".join(str(each) for each in ends if each <= last)
            raise UserError(
                f"one call played into level {level} of {game} and won it, and a fork cannot "
                f"begin inside a call; fork at level {choices}"
            )
        if more := call.end - steps:
            warn(
                f"The call that reached level {level} played on, so the fork begins "
                f"{more} action{'s' * (more > 1)} into that level."
            )
    kept = events[: next(n for n, event in enumerate(events) if event is end) + 1]
    if any(isinstance(event, Unanswered) and event.fate != "not applied" for event in kept):
        raise UserError(f"a reply of the API was lost before level {level}, so no replay can match")
    return [event for event in kept if not isinstance(event, Ended | Joined | Sent | Unanswered)]


def adapted(events: Sequence[Event], before: Mapping[str, Any], now: Settings) -> list[Event]:
    """Less what the new settings cannot send: pictures, or another model's signed replies."""
    blind = before.get("pictures") and not now.pictures

    def adapt(event: Event) -> Event:
        if blind and isinstance(event, Prompted | Returned):
            return event.model_copy(update={"pictures": ()})
        if isinstance(event, Replied) and event.signed and now.name != before.get("model"):
            return event.model_copy(update={"signed": None})
        return event

    return list(map(adapt, events))


def with_baselines(events: Sequence[Event], game: Engine) -> list[Event]:
    known = game.baselines
    fields = {"baselines": known and known.actions, "baseline_source": known and known.source}
    return [e.model_copy(update=fields) if isinstance(e, Started) else e for e in events]


def handover(events: Sequence[Event], before: Mapping[str, Any], now: Settings) -> list[Event]:
    """Ends the conversation, unless it is this agent's own and has led up to the fork."""
    turns = [event for event in events if isinstance(event, Prompted | Called | Returned)]
    if not turns or not runs_code(now):
        return []
    in_call = events[-1] is turns[-1] or isinstance(turns[-1], Called)
    own = str(before.get("agent")).lower() == now.agent_name.lower() and in_call
    return [] if own else [Compacted(summary=_TAKING_OVER)]
