"""What an agent is."""

from typing import Protocol

from blindplay.env.env import Env


class Agent(Protocol):
    """A player of one game. A new one is made, without arguments, for each game."""

    def play(self, env: Env) -> None:
        """Play until `Stop` is raised or a step is `done`, or return to give the game up."""
