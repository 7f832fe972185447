"""The names that a player finds in its Python session."""

from pathlib import Path
from typing import Any

import numpy as np

from blindplay.core.actions import click
from blindplay.sandbox.guest.acting import Actor, Played
from blindplay.sandbox.guest.goals import Goals
from blindplay.sandbox.guest.inventory import inventory
from blindplay.sandbox.guest.proxy import Call, GameProxy, publish
from blindplay.sandbox.guest.tools import TOOLS, Tools


class Api:
    def __init__(self, call: Call) -> None:
        self.namespace: dict[str, Any] = {"np": np}
        self.game = game = GameProxy(call)
        self.goals, self.tools, folder = Goals(game), Tools(game), Path.cwd()
        actor = Actor(game, self.goals)
        self.parts = {"game": game, "history": game.history, "actor": actor}
        self.parts |= {"goals": self.goals, "tools": self.tools}
        names = {name: getattr(self.tools, name) for name in TOOLS}
        names |= {"act": actor.act, "click": click, "goal": self.goals}
        publish(**names, _inventory=lambda: print(inventory(self.namespace, folder)))

    def before_call(self, steps: int | None) -> None:
        self.game.refresh(steps)

    def display(self, value: object) -> None:
        """Print a call's last expression, unless the report is about to say the same."""
        if value is not None and not isinstance(value, Played):
            print(repr(value))

    def after_call(self) -> None:
        # A variable called `obs` would go stale unnoticed, which costs actions.
        for name in ("obs", "history"):
            if name in self.namespace:
                del self.namespace[name]
                print(f"Note: `{name}` is the workspace's again; use another name for your own.")
