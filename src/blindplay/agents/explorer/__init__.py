"""The agent that plays when there is no model."""

from blindplay.agents.explorer.agent import Explorer

__all__ = ["Explorer"]
