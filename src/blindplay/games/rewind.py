"""Taking back an action on which a game raised."""

from collections.abc import Callable

import numpy as np

from blindplay.core.actions import Action
from blindplay.core.errors import GameFailed, RunError
from blindplay.core.steps import Response
from blindplay.games.engine import Engine


class RewindingEngine:
    """A game that raises may be left half changed, so a new one is played up to the same point."""

    def __init__(self, open_engine: Callable[[], Engine]) -> None:
        self._open_engine = open_engine
        self._engine = open_engine()
        self._played: list[Action] = []
        self.opening = self._last = self._engine.opening
        self.baselines = self._engine.baselines

    def send(self, action: Action) -> Response:
        try:
            self._last = self._engine.send(action)
        except GameFailed as failure:
            if not self._rewind():
                raise RunError(f"{failure}, and did not replay the same afterwards") from None
            raise
        self._played.append(action)
        return self._last

    def _rewind(self) -> bool:
        self._engine = self._open_engine()
        response = self._engine.opening
        try:
            for action in self._played:
                response = self._engine.send(action)
        except GameFailed:
            return False
        return np.array_equal(response.frames[-1:], self._last.frames[-1:])
