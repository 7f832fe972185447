"""The user's own additions to the turn report. They run in the harness, outside the sandbox."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from blindplay.core.errors import RunError, describe_error
from blindplay.core.steps import Observation, Step
from blindplay.core.user_code import load_class


@dataclass(frozen=True)
class Turn:
    """What an observer is shown after a call. With the whole board, there is no call: no `code`."""

    report: str  # so far: blindplay's own, as earlier observers have left it
    obs: Observation
    history: Sequence[Step]
    steps: Sequence[Step] = ()  # those that the call played
    code: str = ""


class Observer(Protocol):
    """Made anew, without arguments, for each game. On a resume it is shown the past turns again."""

    def report(self, turn: Turn) -> str | None:
        """The whole report, or None to leave it as it is."""


def observer_class(name: str) -> type[Observer]:
    found: type[Observer] = load_class(name, "observer", "report")
    return found


class Observers:
    def __init__(self, names: Sequence[str]) -> None:
        self._observers = {name: observer_class(name)() for name in names}

    def report(self, turn: Turn) -> str:
        for name, observer in self._observers.items():
            try:
                text = observer.report(turn)
            except Exception as error:
                raise RunError(f"the observer {name} failed: {describe_error(error)}") from None
            if not isinstance(text, str | None):
                raise RunError(f"the observer {name} gave a {type(text).__name__}, and not text")
            turn = turn if text is None else replace(turn, report=text)
        return turn.report
