"""The supervised warm start: imitating the model's side of recorded conversations."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import Any

from datasets import Dataset
from trl import SFTConfig, SFTTrainer

from blindplay import UserError
from blindplay.training.dataset import read_dataset
from blindplay.training.prefix_tree import token_logprobs
from blindplay.training.recipe import Recipe
from blindplay.training.stage import arguments
from blindplay.training.token_sequence import TokenSequence

IGNORED = -100  # the label of a token that is not trained on


def warm_start_trainer(
    recipe: Recipe, model: Any, tokenizer: Any, datasets: Sequence[Path], folder: Path
) -> Any:
    stage, window = recipe.warm_start, recipe.window
    rows = list(_examples(datasets, tokenizer, window))
    if not rows:
        raise UserError(f"no conversation of the warm start has a reply within {window:,} tokens")
    Random(recipe.seed).shuffle(rows)
    config = SFTConfig(
        **arguments(recipe, folder),
        max_steps=stage.steps,
        learning_rate=stage.learning_rate,
        per_device_train_batch_size=1 if recipe.vllm else stage.batch_size,
        gradient_accumulation_steps=stage.batch_size if recipe.vllm else 1,
        max_length=None,
    )
    trainer = SFTTrainer if recipe.vllm else _OnPrefixTree
    return trainer(model, config, train_dataset=Dataset.from_list(rows), processing_class=tokenizer)


def _examples(datasets: Sequence[Path], tokenizer: Any, window: int) -> Iterator[dict[str, Any]]:
    for path in datasets:
        for row in read_dataset(path):
            tokens = TokenSequence(tokenizer, row["tools"])
            tokens.replay(row["messages"])
            ids, written = tokens.ids[:window], tokens.written[:window]
            if any(written):
                labels = [id if own else IGNORED for id, own in zip(ids, written, strict=True)]
                yield {"input_ids": ids, "labels": labels}


class _OnPrefixTree(SFTTrainer):
    def compute_loss(self, model: Any, inputs: dict[str, Any], *_: Any, **__: Any) -> Any:
        wanted = inputs["labels"] != IGNORED
        logprobs = token_logprobs(model, inputs["input_ids"], inputs["attention_mask"], wanted)
        return -logprobs.sum() / wanted.sum()
