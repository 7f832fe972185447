"""The goal ledger: every guess at the goal, its evidence, and its status."""

from collections.abc import Callable
from typing import Literal

from blindplay.core.errors import Refused
from blindplay.journal.workspace_events import GoalChanged

MAX_GUESSES = 200
_MAX_TEXT = 300
_KEPT_EVIDENCE = 6


class Ledger:
    def __init__(self, record: Callable[[GoalChanged], None]) -> None:
        self._record = record
        self._guesses: dict[int, GoalChanged] = {}

    def recall(self, guess: GoalChanged) -> None:
        self._guesses[guess.number] = guess

    def state(self, text: str, evidence: str) -> GoalChanged:
        """Add a guess. Stating one again adds evidence, and leaves its status as it was."""
        text = _one_line(text)
        for guess in self._guesses.values():
            if guess.text.casefold() == text.casefold():
                return self.settle(guess.number, guess.status, evidence)
        if len(self._guesses) == MAX_GUESSES:
            raise Refused(f"the ledger is full at {MAX_GUESSES} guesses")
        number = len(self._guesses) + 1
        self._guesses[number] = GoalChanged(number=number, text=text, status="open")
        return self.settle(number, "open", evidence)

    def settle(
        self, number: int, status: Literal["open", "confirmed", "ruled out"], evidence: str
    ) -> GoalChanged:
        if number not in self._guesses:
            raise Refused(f"there is no guess {number}; print(goal) lists them")
        old = self._guesses[number]
        known = dict.fromkeys(filter(None, (*old.evidence, _one_line(evidence))))
        guess = GoalChanged(
            number=number, text=old.text, status=status, evidence=tuple(known)[-_KEPT_EVIDENCE:]
        )
        self._guesses[number] = guess
        self._record(guess)
        return guess

    @property
    def ruled_out(self) -> list[str]:
        return [guess.text for guess in self._guesses.values() if guess.status == "ruled out"]

    def __str__(self) -> str:
        return "\n".join(describe(guess) for guess in self._guesses.values())


def describe(guess: GoalChanged) -> str:
    evidence = f" ({'; '.join(guess.evidence)})" if guess.evidence else ""
    return f"Goal {guess.number}, {guess.status}: {guess.text}{evidence}"


def _one_line(text: str) -> str:
    return " ".join(text.split())[:_MAX_TEXT]
