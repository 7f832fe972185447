"""What a resumed workspace takes from the journal."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field

from blindplay.journal.game_events import Acted
from blindplay.journal.log import Event
from blindplay.journal.workspace_events import Called, GoalChanged, Returned

RESTARTED = (
    "The Python session was restarted. Your files, history, goals, imports and functions are "
    "back; other variables and the goals' `when` tests are gone."
)

_DEFINITIONS = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)


@dataclass
class Past:
    goals: list[GoalChanged] = field(default_factory=list)
    finished_calls: list[str] = field(default_factory=list)
    cut_call: str | None = None  # the call that was running when the harness stopped
    cut_actions: int = 0  # the actions that it had played


def recall(events: Iterable[Event]) -> Past:
    past = Past()
    for event in events:
        match event:
            case GoalChanged():
                past.goals.append(event)
            case Called(code=code) if code != past.cut_call:
                past.cut_call, past.cut_actions = code, 0
            case Acted() if past.cut_call is not None:
                past.cut_actions += 1
            case Returned():
                past.finished_calls += [past.cut_call] if past.cut_call else []
                past.cut_call, past.cut_actions = None, 0
    return past


def definitions(calls: Iterable[str]) -> list[str]:
    """The top-level imports, functions and classes of earlier calls, in order."""
    sources: list[str] = []
    for code in calls:
        try:
            body = ast.parse(code).body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
        sources += [ast.unparse(node) for node in body if isinstance(node, _DEFINITIONS)]
    return list(reversed(dict.fromkeys(reversed(sources))))
