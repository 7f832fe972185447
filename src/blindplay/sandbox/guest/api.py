"""The names that a player finds in its Python session."""

from pathlib import Path
from typing import Any

import numpy as np

from blindplay.core.actions import click
from blindplay.sandbox.guest import offers
from blindplay.sandbox.guest.acting import Actor, Played
from blindplay.sandbox.guest.goals import Goals
from blindplay.sandbox.guest.inventory import inventory
from blindplay.sandbox.guest.maps import Maps
from blindplay.sandbox.guest.names import publish_ours
from blindplay.sandbox.guest.own_view import OwnView
from blindplay.sandbox.guest.pausing import Pauses
from blindplay.sandbox.guest.proxy import Call, GameProxy, publish
from blindplay.sandbox.guest.tools import TOOLS, Tools


class Api:
    def __init__(self, call: Call, pauses: Pauses) -> None:
        self.namespace: dict[str, Any] = {"np": np}
        self.pauses = pauses
        self.told: set[str] = set()  # what is said only once
        self.game = game = GameProxy(call)
        self.goals, self.tools, folder = Goals(game), Tools(game), Path.cwd()
        actor = Actor(game, self.goals)
        self.parts = {"game": game, "history": game.history, "actor": actor}
        self.parts |= {"goals": self.goals, "tools": self.tools, "pauses": pauses}
        self.maps, self.view = Maps(game), OwnView(game)
        self.parts |= {"maps": self.maps, "view": self.view}
        names = {name: getattr(self.tools, name) for name in TOOLS}
        names |= {"act": actor.act, "click": click, "goal": self.goals}
        names |= {"tiles": self.maps.tiles, "click_tile": self.maps.click_tile}
        names |= {"set_view": self.view.set_view}
        self.names: dict[str, Any] = names | {"more": pauses.more, "np": np}
        publish_ours(self.names)
        publish(
            _inventory=lambda: print(inventory(self.namespace, folder, pauses.paused is not None))
        )

    def before_call(self, steps: int | None) -> None:
        self.game.refresh(steps)
        self.view.begin_call()

    def offer_search(self, code: str) -> None:
        """For a call that was slow, and did not use `search`."""
        if "search" not in self.told and offers.searches_by_hand(code, self.namespace):
            self._tell_once("search", offers.SEARCH)

    def _tell_once(self, topic: str, words: str) -> None:
        if topic not in self.told:
            self.told.add(topic)
            print(f"Note: {words}")

    def display(self, value: object) -> None:
        """Print a call's last expression, unless the report is about to say the same."""
        if value is not None and not isinstance(value, Played):
            print(repr(value))
        self.view.report()  # here, since the player's function runs within the call's limits

    def after_call(self) -> None:
        # A variable called `obs` would go stale unnoticed, which costs actions.
        for name in ("obs", "history"):
            if name in self.namespace:
                del self.namespace[name]
                print(f"Note: `{name}` is the workspace's again; use another name for your own.")
        # With a function of its own called `act`, a player could not play, and might see no error.
        if callable(own := self.namespace.get("act")) and own != self.names["act"]:
            self._tell_once("act", "`act` is now your own; `del act` brings back the game's.")
