"""`act`: playing a plan until it ends or goes wrong."""

import threading
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from typing import Any

from blindplay.core.actions import Action
from blindplay.core.errors import Refused
from blindplay.core.steps import Step
from blindplay.sandbox.guest.goals import Goals
from blindplay.sandbox.guest.proxy import GameProxy

MAX_BATCH = 10_000

_busy = ContextVar("busy", default=False)  # for each call apart, since one may be paused in a plan


class Played(list[Step]):
    """The steps that were played. `stopped` says why the plan ended early, if it did."""

    stopped: str | None = None

    def __repr__(self) -> str:
        # The report that follows gives the details.
        return f"<{len(self)} played{', stopped early' if self.stopped else ''}>"


class Actor:
    def __init__(self, game: GameProxy, goals: Goals) -> None:
        self._game = game
        self._goals = goals
        self._turn = threading.RLock()

    def act(self, *actions: Any, expect: Any = None, stop_on: str | Iterable[str] = ()) -> Played:
        """Play actions in order, and return their steps; `.stopped` says why it ended early.

        It stops at a level's end, at a death, or when `expect` fails. `expect` is
        (parse, step) as for `check`, which a result of search(parse, ...) brings with it. Or it is
        a predicate f(step), a model f(grid, action), a predicted last grid or one grid per action;
        -1 in a grid matches anything. `stop_on` adds any of "no_effect", "scroll" and "new".
        """
        plan = _plan(actions)
        judge = None
        if expect is None and len(actions) == 1:
            expect = getattr(actions[0], "model", None)
        if expect is not None:
            from blindplay.planning.expect import expectation

            game = self._game
            judge = expectation(expect, len(plan), symbols=game.symbols, history=game.steps)
        stops = [stop_on] if isinstance(stop_on, str) else list(stop_on)
        with self._turn:  # the harness follows one plan at a time
            if _busy.get():
                raise Refused("`expect` and `when` only judge a step: they cannot act")
            token = _busy.set(True)
            try:
                return self._play(plan, judge, stops)
            finally:
                _busy.reset(token)

    def _play(self, plan: list[Action], judge: Any, stops: list[str]) -> Played:
        played = Played()
        request: dict[str, Any] = {"plan": plan, "stop_on": stops}
        while len(played) < len(plan) and not played.stopped:
            # A prediction is judged here, so the harness must wait after each action.
            count = 1 if judge else len(plan)
            steps, played.stopped = self._game.play(count=count, expecting=bool(judge), **request)
            request = {"after": len(self._game.steps)}
            played += steps
            self._goals.test(steps)
            if (
                judge
                and steps
                and (miss := judge(len(played) - 1, steps[0], self._game.timer_mask))
            ):
                played.stopped = self._game.ask("mispredict", detail=miss, **request)
        return played


def _plan(actions: Iterable[Any]) -> list[Action]:
    plan: list[Action] = []
    for action in _flatten(actions):
        if len(plan) == MAX_BATCH:
            raise Refused(f"a batch is limited to {MAX_BATCH:,} actions")
        plan.append(Action(action))
    return plan


def _flatten(actions: Iterable[Any]) -> Iterator[Any]:
    for item in actions:
        if isinstance(item, str) or not isinstance(item, Iterable):
            yield item
        else:
            yield from _flatten(item)
