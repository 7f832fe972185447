"""Demonstrations for the warm start: the solver's plans, played through the workspace."""

import sys
from pathlib import Path

from blindplay.games import practice
from blindplay.journal.model_events import Replied, ToolCall
from blindplay.journal.run import EpisodeSpec, Run
from blindplay.llm.calls import new_call_id
from blindplay.llm.model import Request, Traits
from blindplay.training.episodes import new_run, play_episode, training_games
from blindplay.training.recipe import Recipe


def demonstrate(recipe: Recipe, count: int, path: Path) -> Run:
    run = new_run(recipe, training_games(recipe, "warm start", count), path)
    for entry in run.info.games:
        play_episode(recipe, run, entry, _Teacher(entry))
    return run


class _Teacher:
    """It wins a level a call. It knows the plans beforehand, so it has no reasoning to show."""

    traits = Traits(window=sys.maxsize)

    def __init__(self, entry: EpisodeSpec) -> None:
        game = practice.find(entry.game_id)
        assert game and entry.seed in practice.TRAIN_SEEDS
        self._plans = iter(game.solution(entry.seed))

    def complete(self, request: Request) -> Replied:
        code = f"act({', '.join(map(repr, next(self._plans)))})"
        return Replied(calls=(ToolCall(id=new_call_id(), code=code),))
