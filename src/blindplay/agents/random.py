"""The floor that any agent should beat."""

from random import Random

from blindplay.core.actions import BOARD_SIZE, click
from blindplay.core.errors import RunError
from blindplay.env.session import Session


class RandomAgent:
    """Picks evenly among the legal actions, clicks anywhere, and resets only after a death."""

    def play(self, session: Session) -> None:
        rng = Random(session.seed)
        while True:
            session.act(random_action(session, rng))


def random_action(session: Session, rng: Random) -> str:
    name = rng.choice(legal_moves(session))
    return click(rng.randrange(BOARD_SIZE), rng.randrange(BOARD_SIZE)) if name == "click" else name


def legal_moves(session: Session) -> list[str]:
    """The legal action names, with reset only if there is no other. Raises `Stop` at the end."""
    session.check()
    legal = session.obs.actions
    if not legal:
        raise RunError("the game offers no action")
    return [name for name in legal if name != "reset"] or list(legal)
