"""The sandbox's copy of the game so far, kept in step with the harness."""

import builtins
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from blindplay.core.errors import Refused
from blindplay.core.steps import Mask, Observation, Step
from blindplay.sandbox.guest import protocol

type Call = Callable[[dict[str, Any]], Any]


class History(list[Step]):
    """A type of its own, so that a snapshot can tell it from a copy."""


class GameProxy:
    obs: Observation
    timer_mask: Mask

    def __init__(self, call: Call) -> None:
        self._call = call
        self._updating = threading.RLock()
        self._looking = False
        self.steps: list[Step] = []
        self.history = History()  # the player may change this one
        self.setup: protocol.Setup = self.ask("setup")
        self.symbols = self.setup.symbols
        self.refresh()

    def ask(self, op: str, **fields: Any) -> Any:
        """Send a request to the harness, and raise its refusal, if it gives one."""
        answer = self._call({"op": op, **fields})
        if isinstance(answer, Refused):
            raise answer
        return answer

    def refresh(self, steps: int | None = None) -> None:
        """Catch up, and undo whatever the player did to its `history` list."""
        self._looking = False  # a view that ran out of time may have been left paused
        with self._updating:
            if steps != len(self.steps):
                self._absorb(self.ask("update", have=len(self.steps)))
            self.history[:] = self.steps
            publish(obs=self.obs, history=self.history)

    def play(self, **request: Any) -> tuple[list[Step], str | None]:
        """The steps that were played, and why the plan ends early, if it does."""
        if self._looking:
            raise Refused("a view only looks at the board: it cannot act")
        with self._updating:  # or two threads would each be sent the same steps
            update, stopped = self.ask("act", have=len(self.steps), **request)
            return self._absorb(update), stopped

    @contextmanager
    def looking_only(self) -> Iterator[None]:
        self._looking = True
        try:
            yield
        finally:
            self._looking = False

    def _absorb(self, update: protocol.Update) -> list[Step]:
        steps, self.obs, self.timer_mask = protocol.unpack(update, self.steps)
        self.steps += steps
        self.history += steps
        publish(obs=self.obs, history=self.history)
        return steps


def publish(**names: object) -> None:
    """Make names built-ins: the player's own files see them too, and `del` uncovers them."""
    vars(builtins).update(names)
