"""What an agent is."""

from typing import Protocol

from blindplay.env.session import Session


class Agent(Protocol):
    """A player of one game. A new one is made for each game."""

    def play(self, session: Session) -> None:
        """Call `session.act` until it raises `Stop`, or return to give the game up."""
