"""The folder of a training run, which says how far the run has got."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from blindplay.core.errors import UserError, first_problem
from blindplay.journal.run import Run
from blindplay.journal.summary import summarise_run
from blindplay.training.recipe import Recipe

type Stage = Literal["base", "warm-start", "grpo"]


@dataclass(frozen=True)
class Folder:
    path: Path

    def stored_recipe(self) -> Recipe | None:
        """None if no run has begun here."""
        try:
            return Recipe.model_validate_json((self.path / "recipe.json").read_bytes())
        except FileNotFoundError:
            return None
        except ValidationError as error:
            raise UserError(f"{self.path}/recipe.json is damaged: {first_problem(error)}") from None

    def store(self, recipe: Recipe) -> None:
        draft = self.path / "recipe.json.new"
        draft.write_text(recipe.model_dump_json(indent=2) + "\n", encoding="utf-8")
        draft.replace(self.path / "recipe.json")

    def adapter(self, stage: Stage) -> Path:
        return self.path / stage / "adapter"

    def test(self, stage: Stage) -> Path:
        """The run on the test seeds."""
        return self.path / stage / "test"

    def tested(self, stage: Stage) -> int:
        return len(Run.open(self.test(stage)).info.games) if self.test(stage).exists() else 0

    def history(self, stage: Stage) -> list[dict[str, Any]]:
        """What the trainer logged at each step of a finished stage."""
        state = self.adapter(stage) / "trainer_state.json"
        logs = json.loads(state.read_bytes())["log_history"] if state.exists() else []
        return [log for log in logs if "loss" in log]
