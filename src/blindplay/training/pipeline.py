"""A training run from top to bottom. Each part is skipped if its result is already there."""

import shutil
from collections.abc import Callable
from functools import partial
from itertools import batched
from pathlib import Path

from accelerate import PartialState

from blindplay.training import report
from blindplay.training.chart import draw_curves
from blindplay.training.dataset import Json
from blindplay.training.episodes import held_out_games, new_episodes
from blindplay.training.folder import STAGES, Folder, Stage
from blindplay.training.grpo import grpo_trainer
from blindplay.training.policy import ON_GPU, fitted, load_policy, load_tokenizer
from blindplay.training.recipe import Recipe
from blindplay.training.rollouts import roll_out
from blindplay.training.sampling import TreeSampler
from blindplay.training.stage import run_stage
from blindplay.training.teacher import demonstrate
from blindplay.training.warm_start import warm_start_trainer

_TESTED_TOGETHER = 32  # episodes, each with a sandbox


class Training:
    """Under Accelerate, every process makes one, and the first does what needs doing once."""

    def __init__(self, recipe: Recipe, folder: Folder, tell: Callable[[str], None]) -> None:
        """Raises `UserError` for a model that cannot be trained, and writes nothing."""
        self._processes = PartialState(cpu=not ON_GPU)
        self._recipe = fitted(recipe)
        self._tokenizer = load_tokenizer(recipe)
        self._folder = folder
        self._tell = tell if self._processes.is_main_process else lambda _: None

    def run(self) -> Path:
        """Returns the last adapter."""
        recipe, folder = self._recipe, self._folder
        adapter = None
        if recipe.warm_start.steps:
            adapter = folder.adapter("warm-start")
            if not adapter.exists():
                self._warm_start()
            self._test("warm-start", adapter)
        if recipe.grpo.steps:
            if len(report.curve(folder.logs("grpo"))) < recipe.grpo.steps:
                self._grpo(adapter)
            adapter = folder.adapter("grpo")
            self._test("grpo", adapter)
        self._test("base", None)
        assert adapter
        return adapter

    def _warm_start(self) -> None:
        recipe, folder = self._recipe, self._folder.path / "warm-start"
        datasets = recipe.warm_start.datasets or (self._demonstrations(folder),)
        model = load_policy(recipe, None)
        run_stage(
            warm_start_trainer(recipe, model, self._tokenizer, datasets, folder),
            self._folder.adapter("warm-start"),
            partial(self._progress, "warm-start", recipe.warm_start.steps),
        )

    def _demonstrations(self, folder: Path) -> Path:
        count, dataset = self._recipe.warm_start.demonstrations, folder / "demonstrations.jsonl"
        if self._processes.is_main_process and not dataset.exists():
            self._tell(f"The solver plays {count:,} demonstrations.")
            demonstrate(self._recipe, count, folder / "demonstrations", dataset)
        self._processes.wait_for_everyone()
        return dataset

    def _grpo(self, start: Path | None) -> None:
        recipe, folder = self._recipe, self._folder
        shutil.rmtree(folder.test("grpo"), ignore_errors=True)  # of a shorter run
        run_stage(
            grpo_trainer(recipe, load_policy(recipe, start), self._tokenizer, folder.path / "grpo"),
            folder.adapter("grpo"),
            partial(self._progress, "grpo", recipe.grpo.steps),
        )

    def _progress(self, stage: Stage, steps: int, logs: list[Json]) -> None:
        logged = {each: self._folder.logs(each) for each in STAGES} | {stage: logs}
        curves: dict[str, list[Json]] = {each: report.curve(logged[each]) for each in STAGES}
        draw_curves(curves, self._folder.path / "curves.svg")
        self._tell(report.progress_line(stage, curves[stage][-1], steps))

    def _test(self, stage: Stage, adapter: Path | None) -> None:
        recipe, path = self._recipe, self._folder.test(stage)
        if self._processes.is_main_process and self._folder.tested(stage) < recipe.test_episodes:
            model = load_policy(recipe, adapter).to(self._processes.device)
            draft = path.with_name("test.new")
            episodes = new_episodes(recipe, held_out_games(recipe), draft)
            for number, batch in enumerate(batched(episodes, _TESTED_TOGETHER)):
                self._tell(f"Testing {stage}: {number * _TESTED_TOGETHER}/{recipe.test_episodes}")
                sample = TreeSampler(
                    model, self._tokenizer.eos_token_id, recipe.temperature, number
                )
                roll_out(batch, self._tokenizer, recipe.window, sample)
            shutil.rmtree(path, ignore_errors=True)
            draft.rename(path)
        self._processes.wait_for_everyone()
