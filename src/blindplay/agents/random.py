"""The floor that any agent should beat."""

from random import Random

from blindplay.core.actions import BOARD_SIZE, click
from blindplay.core.errors import RunError
from blindplay.env.env import Env


class RandomAgent:
    """Picks evenly among the legal actions, clicks anywhere, and resets only after a death."""

    def play(self, env: Env) -> None:
        rng = Random(env.seed)
        while True:
            env.act(random_action(env, rng))


def random_action(env: Env, rng: Random) -> str:
    name = rng.choice(legal_moves(env))
    return click(rng.randrange(BOARD_SIZE), rng.randrange(BOARD_SIZE)) if name == "click" else name


def legal_moves(env: Env) -> list[str]:
    """The legal action names, with reset only if there is no other. Raises `Stop` at the end."""
    env.session.check()
    legal = env.obs.actions
    if not legal:
        raise RunError("the game offers no action")
    return [name for name in legal if name != "reset"] or list(legal)
