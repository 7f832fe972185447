"""A recipe: everything that decides a training run."""

from pathlib import Path
from typing import Any, Self

from pydantic import (
    BaseModel,
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    field_validator,
    model_validator,
)

from blindplay import EPISODE_SETTINGS, TEST_SEEDS, Settings, UserError, is_practice_game
from blindplay.core.errors import first_problem
from blindplay.settings.run import read_toml

SHIPPED = Path(__file__).with_name("recipes")


class _Table(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    pass


class WarmStart(_Table, frozen=True):
    steps: int = Field(default=30, ge=0, le=100_000)
    batch_size: int = Field(default=8, ge=1, le=256)  # conversations a step, on each device
    learning_rate: PositiveFloat = 1e-4
    datasets: tuple[Path, ...] = ()  # from `blindplay export`; without any, the solver teaches
    demonstrations: int = Field(default=128, ge=1, le=100_000)  # the episodes that it plays


class Grpo(_Table, frozen=True):
    steps: int = Field(default=20, ge=0, le=100_000)
    groups: int = Field(default=4, ge=1, le=64)  # games a step, on each device
    group_size: int = Field(default=8, ge=2, le=64)  # rollouts of each
    learning_rate: PositiveFloat = 1e-5


class Recipe(_Table, frozen=True):
    model: str = Field(min_length=1)  # a name on the Hugging Face Hub, or a folder
    games: tuple[str, ...] = Field(min_length=1)
    seed: int = Field(default=0, ge=0, lt=2**32)
    max_turns: PositiveInt = 20  # replies an episode
    fenced_calls: bool = False  # use our chat template, for a model whose own has no tools
    lora_rank: PositiveInt = 16
    lora_layers: PositiveInt | None = None  # adapt only so many top layers, which is faster
    vllm: bool = False
    test_episodes: int = Field(default=0, ge=0, le=len(TEST_SEEDS))
    save_steps: PositiveInt = 5
    warm_start: WarmStart = WarmStart()
    grpo: Grpo = Grpo()
    play: Settings = Settings()

    @field_validator("games")
    @classmethod
    def _are_practice_games(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in names:
            if not is_practice_game(name):
                raise ValueError(f"{name!r} is not a practice game; `blindplay games` lists them")
        return tuple(name.strip().lower() for name in names)

    @field_validator("play")
    @classmethod
    def _shapes_an_episode(cls, play: Settings) -> Settings:
        used = EPISODE_SETTINGS - {"games_dir", "disguise"}  # the solver knows neither
        if unused := play.model_fields_set - used:
            known = ", ".join(sorted(used))
            raise ValueError(f"training does not use {min(unused)}; it uses {known}")
        if play.temperature == 0:
            raise ValueError("temperature must be above 0, or a group's rollouts are all the same")
        return play

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        if not self.warm_start.steps and not self.grpo.steps:
            raise ValueError("there is nothing to train: warm_start and grpo both have 0 steps")
        if self.vllm and self.test_episodes:
            raise ValueError("with vllm, set test_episodes = 0 and test with `blindplay play`")
        return self

    @property
    def temperature(self) -> float:
        return self.play.temperature or 1.0

    @property
    def window(self) -> int:
        """Known once the recipe is `fitted` to its model."""
        return self.play.context_window or 0

    def identity(self) -> dict[str, Any]:
        """What a resumed run must keep. It may train for longer, and test on more seeds."""
        kept = self.model_dump(mode="json", exclude={"test_episodes", "save_steps"})
        del kept["grpo"]["steps"]
        return kept


def load_recipe(name: str, model: str | None = None) -> Recipe:
    """A shipped recipe by its name, or a file. Paths in a file are relative to it."""
    shipped = {path.stem: path for path in sorted(SHIPPED.glob("*.toml"))}
    path = shipped.get(name.strip().lower(), Path(name).expanduser())
    if not path.is_file():
        raise UserError(f"there is no recipe {name!r}; use {', '.join(shipped)} or a TOML file")
    try:
        recipe = Recipe.model_validate(read_toml(path) | ({"model": model} if model else {}))
    except ValidationError as error:
        raise UserError(f"{path}: {first_problem(error)}") from None
    datasets = tuple((path.parent / p.expanduser()).resolve() for p in recipe.warm_start.datasets)
    for dataset in datasets:
        if not dataset.is_file():
            raise UserError(f"{path}: there is no file {dataset}; `blindplay export` writes one")
    warm_start = recipe.warm_start.model_copy(update={"datasets": datasets})
    play = _located(recipe.play, path.parent)
    return recipe.model_copy(update={"warm_start": warm_start, "play": play})


def _located(play: Settings, folder: Path) -> Settings:
    def at(path: str | Path) -> Path:
        return (folder / Path(path).expanduser()).resolve()

    paths = {
        "prompts_dir": play.prompts_dir and at(play.prompts_dir),
        "helpers": tuple(map(at, play.helpers)),
        "observers": tuple(str(at(name)) if ".py:" in name else name for name in play.observers),
    }
    return play.model_copy(update={key: value for key, value in paths.items() if value})
