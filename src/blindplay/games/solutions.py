"""The practice games' solver, as a trainer's teacher."""

from blindplay.core.actions import Action
from blindplay.core.errors import UserError
from blindplay.games import practice


def is_practice_game(name: str) -> bool:
    return practice.find(name) is not None


def solution(name: str, seed: int) -> list[list[Action]]:
    """A shortest plan for each level. Test seeds are refused, so that nothing learns from them."""
    if not (game := practice.find(name)):
        raise UserError(f"{name!r} is not a practice game; `blindplay games` lists them")
    if seed not in practice.TRAIN_SEEDS:
        raise UserError(
            f"{seed!r} is not a training seed; those are 0 to {practice.TRAIN_SEEDS[-1]}"
        )
    return game.solution(seed)
