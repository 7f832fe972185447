"""Sampling replies to a batch of prompts, from the model in training or from its copy in vLLM."""

from collections.abc import Sequence
from typing import Any

import torch

from blindplay.training.prefix_tree import PrefixTree
from blindplay.training.rollouts import Sample


class TreeSampler:
    """It remembers all that it has computed, so make a new one once the weights have changed."""

    def __init__(self, model: Any, end: int, temperature: float, seed: int) -> None:
        self._model = model
        self._end = end
        self._temperature = temperature
        self._random = torch.Generator().manual_seed(seed)
        self._tree = PrefixTree()
        self._computed = 0  # nodes

    @torch.no_grad()
    def __call__(self, prompts: Sequence[list[int]], limits: Sequence[int]) -> list[Sample]:
        samples = [Sample([], []) for _ in prompts]
        tips = {row: self._tree.add(prompt)[-1] for row, prompt in enumerate(prompts)}
        while tips:
            for row, logprobs in zip(list(tips), self._next(list(tips.values())), strict=True):
                token = int(torch.multinomial(logprobs.exp(), 1, generator=self._random))
                samples[row].ids.append(token)
                samples[row].logprobs.append(float(logprobs[token]))
                if token == self._end or len(samples[row].ids) == limits[row]:
                    del tips[row]
                else:
                    [tips[row]] = self._tree.add([token], tips[row])
        return samples

    def _next(self, tips: list[int]) -> torch.Tensor:
        nodes = sorted({*tips, *range(self._computed, len(self._tree))})
        self._computed = len(self._tree)
        logits = self._tree.logits(self._model, nodes, tips)
        return (logits / self._temperature).log_softmax(-1).cpu()


def vllm_samples(engine: Any, prompts: Sequence[list[int]], limits: Sequence[int]) -> list[Sample]:
    """`engine` is TRL's, and has one limit for all prompts."""
    _, replies, logprobs, *_ = engine.generate(prompts=prompts, images=None, num_generations=1)
    return [
        Sample(ids[:limit], [candidates[0] for candidates in chances[:limit]])
        for ids, chances, limit in zip(replies, logprobs, limits, strict=True)
    ]
