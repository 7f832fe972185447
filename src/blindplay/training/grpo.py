"""Multi-turn GRPO: TRL's trainer, on rollouts that our own agent plays."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import torch
from accelerate import PartialState
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from blindplay import TERMS
from blindplay.training.episodes import new_episodes, training_games
from blindplay.training.prefix_tree import token_logprobs
from blindplay.training.recipe import Recipe
from blindplay.training.rollouts import Sampler, roll_out
from blindplay.training.sampling import TreeSampler, vllm_samples
from blindplay.training.stage import arguments


def grpo_trainer(recipe: Recipe, model: Any, tokenizer: Any, folder: Path) -> Any:
    stage = recipe.grpo
    rollouts = stage.groups * stage.group_size
    games = training_games(
        recipe, "grpo", stage.steps * stage.groups * PartialState().num_processes
    )
    config = GRPOConfig(
        **arguments(recipe, folder),
        max_steps=stage.steps,
        learning_rate=stage.learning_rate,
        num_generations=stage.group_size,
        per_device_train_batch_size=1 if recipe.vllm else rollouts,
        gradient_accumulation_steps=rollouts if recipe.vllm else 1,
        reward_weights=[getattr(recipe.play.rewards, name) for name in TERMS],
        # Scaled by its own spread, a group that differs only in its wording would teach as much
        # as one that differs in the levels won.
        scale_rewards="batch",
        temperature=recipe.temperature,
        max_completion_length=recipe.play.max_output_tokens,
        use_vllm=recipe.vllm,
        vllm_mode="colocate",  # episodes differ in length, so devices must not wait on each other
        vllm_max_model_length=recipe.play.context_window,
        vllm_importance_sampling_mode="token_truncate",  # over an episode, ratios would explode
    )
    os.environ["TRL_EXPERIMENTAL_SILENCE"] = "1"
    return (GRPOTrainer if recipe.vllm else _OnPrefixTree)(
        model,
        reward_funcs=[_reward(name) for name in TERMS],
        args=config,
        train_dataset=Dataset.from_dict({"prompt": [json.dumps(game) for game in games]}),
        processing_class=tokenizer,
        rollout_func=_Rollouts(recipe, folder / "rollouts"),
    )


@dataclass
class _Rollouts:
    """TRL's `rollout_func`. A prompt names a game and a seed, and comes once for each rollout."""

    recipe: Recipe
    folder: Path

    def __call__(self, prompts: list[str], trainer: Any) -> dict[str, list[Any]]:
        name = f"step-{trainer.state.global_step + 1:05}-{trainer.accelerator.process_index}"
        random = Random(f"{self.recipe.seed} {name}")
        games = [json.loads(prompt) for prompt in prompts]
        episodes = new_episodes(self.recipe, games, self.folder / name)
        sample = self._sampler(trainer, random.getrandbits(32))
        rollouts = roll_out(episodes, trainer.processing_class, self.recipe.window, sample)
        # TRL takes one sequence a rollout, so one part stands for an episode that was compacted.
        parts = [random.choice(rollout.sequences) for rollout in rollouts]
        split = [(part, part.written.index(True)) for part in parts]
        return {
            "prompt_ids": [part.ids[:start] for part, start in split],
            "completion_ids": [part.ids[start:] for part, start in split],
            "logprobs": [part.logprobs[start:] for part, start in split],
            "env_mask": [list(map(int, part.written[start:])) for part, start in split],
            "terms": [episode.terms for episode in episodes],
        }

    def _sampler(self, trainer: Any, seed: int) -> Sampler:
        if self.recipe.vllm:
            return partial(vllm_samples, trainer.vllm_generation)
        end = trainer.processing_class.eos_token_id
        return TreeSampler(trainer.model, end, self.recipe.temperature, seed)


def _reward(name: str) -> Callable[..., list[float]]:
    """One function a term, so that TRL logs each on its own."""

    def reward(terms: list[dict[str, float]], **_: Any) -> list[float]:
        return [each[name] for each in terms]

    reward.__name__ = name
    return reward


class _OnPrefixTree(GRPOTrainer):
    def _compute_loss(self, model: Any, inputs: dict[str, Any]) -> Any:
        # A rollout without an advantage has no gradient. One is kept, so that there is a loss.
        matters = inputs["advantages"] != 0
        matters[0] |= ~matters.any()
        self._wanted = inputs["completion_mask"] * inputs["tool_mask"] * matters[:, None]
        return super()._compute_loss(model, inputs)

    def _get_per_token_logps_and_entropies(
        self, model: Any, ids: torch.Tensor, real: torch.Tensor, length: int, **_: Any
    ) -> tuple[torch.Tensor, torch.Tensor, None]:
        wanted = torch.nn.functional.pad(self._wanted, (ids.shape[1] - length, 0))
        logprobs = token_logprobs(model, ids, real, wanted, self.temperature)[:, -length:]
        return logprobs, -logprobs.detach(), None  # a sample's surprise estimates the entropy
