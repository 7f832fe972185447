"""A recipe: everything that decides a training run."""

from pathlib import Path
from typing import Any, Self

from pydantic import (
    BaseModel,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    field_validator,
    model_validator,
)

from blindplay.core.errors import UserError, first_problem
from blindplay.games import practice
from blindplay.runner.settings import Settings, read_toml

SHIPPED = Path(__file__).with_name("recipes")


class _Table(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    pass


class WarmStart(_Table, frozen=True):
    steps: NonNegativeInt = 30
    batch_size: PositiveInt = 8  # conversations a step, on each device
    learning_rate: PositiveFloat = 1e-4
    datasets: tuple[Path, ...] = ()  # from `blindplay export`; without any, the solver teaches
    look: str = ""  # a line of Python with which the solver shows itself the board


class Grpo(_Table, frozen=True):
    steps: NonNegativeInt = 20
    groups: PositiveInt = 4  # games a step, on each device
    group_size: int = Field(8, ge=2)  # rollouts of each
    learning_rate: PositiveFloat = 1e-5


class Recipe(_Table, frozen=True):
    model: str = Field(min_length=1)  # a name on the Hugging Face Hub, or a folder
    games: tuple[str, ...] = Field(min_length=1)
    seed: int = Field(0, ge=0, lt=2**32)
    max_turns: PositiveInt = 20  # replies an episode
    fenced_calls: bool = False  # use our chat template, for a model whose own has no tools
    lora_rank: PositiveInt = 16
    vllm: bool = False
    test_episodes: int = Field(0, ge=0, le=len(practice.TEST_SEEDS))
    save_steps: PositiveInt = 5
    warm_start: WarmStart = WarmStart()
    grpo: Grpo = Grpo()
    play: Settings = Settings()

    @field_validator("games")
    @classmethod
    def _are_practice_games(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in names:
            if not practice.find(name):
                raise ValueError(f"{name!r} is not a practice game; `blindplay games` lists them")
        return tuple(name.strip().lower() for name in names)

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        if not self.warm_start.steps and not self.grpo.steps:
            raise ValueError("there is nothing to train: warm_start and grpo both have 0 steps")
        if self.vllm and self.test_episodes:
            raise ValueError("with vllm, set test_episodes = 0 and test with `blindplay play`")
        if self.play.temperature == 0:
            raise ValueError("play.temperature must be above 0, or a group's rollouts are equal")
        return self

    @property
    def temperature(self) -> float:
        return self.play.temperature or 1.0

    def identity(self) -> dict[str, Any]:
        """What a resumed run must keep. It may train for longer, and test on more seeds."""
        free = {"grpo": {"steps"}, "test_episodes": True, "save_steps": True}
        return self.model_dump(mode="json", exclude=free)  # type: ignore[arg-type]


def load_recipe(name: str) -> Recipe:
    """A shipped recipe by its name, or a file. Datasets are found from the file's folder."""
    shipped = {path.stem: path for path in sorted(SHIPPED.glob("*.toml"))}
    path = shipped.get(name.strip().lower(), Path(name).expanduser())
    if not path.is_file():
        raise UserError(f"there is no recipe {name!r}; use {', '.join(shipped)} or a TOML file")
    try:
        recipe = Recipe.model_validate(read_toml(path))
    except ValidationError as error:
        raise UserError(f"{path}: {first_problem(error)}") from None
    datasets = tuple((path.parent / each.expanduser()).resolve() for each in recipe.warm_start.datasets)
    warm_start = recipe.warm_start.model_copy(update={"datasets": datasets})
    return recipe.model_copy(update={"warm_start": warm_start})
