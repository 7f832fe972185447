"""Letting an agent play one game to its end, from its start or from its journal."""

from collections.abc import Callable
from contextlib import suppress

from blindplay.agents.base import Agent
from blindplay.core.errors import RiskyReset, Stop
from blindplay.core.stop_reasons import StopReason
from blindplay.env.env import Env
from blindplay.env.session import Diverged


def play_out(env: Env, new_agent: Callable[[], Agent]) -> StopReason:
    try:
        with suppress(Diverged):
            _play_on(env, new_agent)
        if env.session.backlog:  # the agent did not retrace its steps, so a new one takes over
            env.catch_up()
            _play_on(env, new_agent)
    except Stop as stop:
        return stop.reason
    return env.stop_reason or "gave_up"


def _play_on(env: Env, new_agent: Callable[[], Agent]) -> None:
    """An agent need not expect a legal reset to be held back: a new one then takes over."""
    held_back_at = None
    while True:
        try:
            return new_agent().play(env)
        except RiskyReset:
            if held_back_at == len(env.history):
                raise
            held_back_at = len(env.history)
