"""Demonstrations for the warm start: the solver's plans, played through the workspace."""

from pathlib import Path

from blindplay import export_dataset, solution
from blindplay.training.episodes import new_episodes, training_games
from blindplay.training.recipe import Recipe


def demonstrate(recipe: Recipe, count: int, run: Path, dataset: Path) -> None:
    """The solver wins a level a call. It knows the plans, so it has no reasoning to show."""
    games = training_games(recipe, "warm start", count)
    # With no window, it is never asked for a summary, which it could not write.
    for episode in new_episodes(recipe, games, run, context_window=None, second_opinion=False):
        plans = iter(solution(episode.game_id, episode.seed))
        with episode:
            while episode.request():
                episode.reply(f"```python\nact({', '.join(map(repr, next(plans)))})\n```")
    export_dataset(run, dataset)
