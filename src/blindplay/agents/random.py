"""The floor that any agent should beat."""

import random

from blindplay.core.actions import BOARD_SIZE, click
from blindplay.session.session import Session


class RandomAgent:
    """Picks evenly among the legal actions, clicks anywhere, and resets only after a death."""

    def play(self, session: Session) -> None:
        rng = random.Random(session.seed)
        while names := moves(session):
            name = rng.choice(names)
            if name == "click":
                session.act(click(rng.randrange(BOARD_SIZE), rng.randrange(BOARD_SIZE)))
            else:
                session.act(name)


def moves(session: Session) -> list[str]:
    """The legal action names, with reset only if there is no other. Raises `Stop` at the end."""
    session.check()
    legal = session.obs.actions
    return [name for name in legal if name != "reset"] or list(legal)
