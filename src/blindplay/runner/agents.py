"""From an agent's name to an agent."""

import importlib
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from blindplay.agents.base import Agent
from blindplay.core.errors import UserError, describe_error
from blindplay.env.workspace import Workspace
from blindplay.llm.model import Model
from blindplay.settings.run import Settings

MODEL_FREE = {
    "explorer": "blindplay.agents.explorer:Explorer",
    "frame-change": "blindplay.agents.frame_change:FrameChangeAgent",
    "random": "blindplay.agents.random:RandomAgent",
}
WITH_MODEL = ("inductive", "transductive")


def uses_model(settings: Settings) -> bool:
    return settings.agent_name.lower() in WITH_MODEL


def runs_code(settings: Settings) -> bool:
    return settings.agent_name.lower() == "inductive"


def check_agent(settings: Settings) -> None:
    """Raise `UserError` now for what would fail in every game."""
    if settings.base_url and not settings.name:
        raise UserError("--base-url needs --model NAME, the name that the server gives the model")
    if not uses_model(settings):
        _agent_class(settings.agent_name)
    elif not settings.name:
        raise UserError(f"the {settings.agent_name} agent needs a model: add --model NAME")


def make_agent(settings: Settings, model: Model | None, run: Path) -> Agent:
    if model is None:
        return _agent_class(settings.agent_name)()
    if not runs_code(settings):
        from blindplay.agents.transductive import TransductiveAgent

        return TransductiveAgent(model, settings, settings)
    from blindplay.agents.inductive import InductiveAgent

    workspace = partial(Workspace, settings=settings, hidden=hidden_folders(settings, run))
    return InductiveAgent(model, settings, workspace)


def make_fallback() -> Agent:
    return _agent_class("explorer")()


def hidden_folders(settings: Settings, run: Path) -> list[Path]:
    """What a player must never read, wherever it lies."""
    return [run, *filter(None, [settings.games_dir])]


def _agent_class(name: str) -> Callable[[], Agent]:
    module, colon, attribute = MODEL_FREE.get(name.lower(), name).partition(":")
    if not colon:
        names = ", ".join([*WITH_MODEL, *MODEL_FREE])
        raise UserError(f"there is no agent {name!r}; use {names} or package.module:Class")
    if "" not in sys.path:
        sys.path.append("")  # a user's file in the working directory, which scripts do not search
    try:
        found: Callable[[], Agent] = getattr(importlib.import_module(module), attribute)
    except (Exception, SystemExit) as error:
        raise UserError(f"cannot load the agent {name}: {describe_error(error)}") from None
    if not callable(getattr(found, "play", None)):
        raise UserError(f"{name} is not an agent: it has no play(session) method")
    return found
