"""`goal`: the player's side of the ledger. Predicates are player code, so they are run here."""

from collections.abc import Callable, Iterable

from blindplay.core.steps import Grid, Step
from blindplay.sandbox.guest.proxy import GameProxy


class Goals:
    """Guesses at the goal. `goal(text)` states one, and `print(goal)` lists them all."""

    def __init__(self, game: GameProxy) -> None:
        self._game = game
        self.predicates: dict[int, Callable[[Grid], object]] = {}

    def __call__(
        self, text: str, evidence: str = "", when: Callable[[Grid], object] | None = None
    ) -> int:
        """State a guess, or add evidence to one, and return its number.

        If `when(grid)` comes true and the level goes on, the guess is ruled out.
        """
        already_true = when is not None and bool(when(self._game.obs.grid))
        number: int = self._game.ask("goal", text=str(text), evidence=str(evidence))
        if already_true:
            self._judge(number, "ruled out", "it is true already, and the level has not ended")
        elif when is not None:
            self.predicates[number] = when
        return number

    def confirm(self, number: int, evidence: str = "") -> None:
        self._settle(number, "confirmed", evidence)

    def rule_out(self, number: int, evidence: str = "") -> None:
        self._settle(number, "ruled out", evidence)

    def __repr__(self) -> str:
        return str(self._game.ask("ledger")) or "No guess yet."

    def test(self, steps: Iterable[Step]) -> None:
        for step in steps:
            for number, predicate in list(self.predicates.items()):
                try:
                    came_true = bool(predicate(step.after))
                except Exception as error:
                    self._judge(number, "open", f"its test raised {error!r} and was dropped")
                    continue
                where = f"it came true at step {step.index}"
                if came_true and step.outcome in ("level", "win"):
                    self._judge(number, "confirmed", f"{where}, which won level {step.level}")
                elif came_true:
                    self._judge(number, "ruled out", f"{where}, and the level was not won")

    def _judge(self, number: int, status: str, evidence: str) -> None:
        self._settle(number, status, evidence, announce=True)

    def _settle(self, number: int, status: str, evidence: str, announce: bool = False) -> None:
        self._game.ask(
            "settle", number=number, status=status, evidence=str(evidence), announce=announce
        )
        self.predicates.pop(number, None)
