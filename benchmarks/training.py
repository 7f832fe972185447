"""What sharing prefixes saves in training: `python -m benchmarks.training`. Needs the train extra.

It times the forward and backward pass over one warm-start batch of the cpu recipe, in CPU time on
one thread. The ratios are against the usual attention, one sequence at a time.
"""

import tempfile
import time
from pathlib import Path
from typing import Any

import torch
from trl.trainer.utils import pad

from blindplay.training.dataset import read_dataset
from blindplay.training.policy import load_policy, load_tokenizer
from blindplay.training.prefix_tree import token_logprobs
from blindplay.training.recipe import Recipe, load_recipe
from blindplay.training.teacher import demonstrate
from blindplay.training.token_sequence import TokenSequence


def batches(recipe: Recipe) -> tuple[list[TokenSequence], list[TokenSequence]]:
    tokenizer, size, tapes = load_tokenizer(recipe), recipe.warm_start.batch_size, []
    with tempfile.TemporaryDirectory() as folder:
        demonstrate(recipe, 2 * size, Path(folder, "run"), dataset := Path(folder, "dataset.jsonl"))
        for row in read_dataset(dataset):
            tapes.append(TokenSequence(tokenizer, row["tools"]))
            tapes[-1].replay(row["messages"])
    return tapes[:size], tapes[size:]


def separately(model: Any, tapes: list[TokenSequence]) -> float:
    total = 0.0
    for tape in tapes:
        ids, places = torch.tensor(tape.ids), torch.tensor(tape.written).nonzero()[:, 0]
        logits = model(ids[None], logits_to_keep=places - 1, use_cache=False).logits[0]
        loss = torch.nn.functional.cross_entropy(logits, ids[places], reduction="sum")
        loss.backward()
        total += loss.item()
    return total


def on_a_tree(model: Any, tapes: list[TokenSequence]) -> float:
    rows = [(tape.ids, [1] * len(tape.ids), tape.written) for tape in tapes]
    padded = (pad(list(map(torch.tensor, column))) for column in zip(*rows, strict=True))
    loss = -token_logprobs(model, *padded).sum()
    loss.backward()
    return loss.item()


def main() -> None:
    torch.set_num_threads(1)
    recipe = load_recipe("cpu")
    earlier, batch = batches(recipe)
    plain = load_policy(recipe.model_copy(update={"vllm": True}), None)
    fresh, used = load_policy(recipe, None), load_policy(recipe, None)
    on_a_tree(used, earlier)
    ways = {
        "separate sequences": (separately, plain),
        "prefix tree, first step": (on_a_tree, fresh),
        "prefix tree, second step": (on_a_tree, used),
        "prefix tree, boards seen before": (on_a_tree, used),
    }
    print(f"{len(batch)} conversations, {sum(len(tape.ids) for tape in batch):,} tokens")
    slowest = 0.0
    for name, (way, model) in ways.items():
        began = time.process_time()
        loss = way(model, batch)
        seconds = time.process_time() - began
        slowest = slowest or seconds
        print(f"{name:32} {seconds:5.1f} s  {slowest / seconds:4.1f}x  loss {loss:.3f}")


if __name__ == "__main__":
    main()
