"""What the two stages share: arguments, checkpoints, and a line of progress a step."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from transformers import PrinterCallback, TrainerCallback

from blindplay.training.dataset import Json
from blindplay.training.folder import TRAINER_STATE
from blindplay.training.policy import ON_GPU
from blindplay.training.recipe import Recipe

type Logged = Callable[[list[Json]], None]  # given all that the trainer has logged


def arguments(recipe: Recipe, folder: Path) -> dict[str, Any]:
    return {
        "output_dir": str(folder),
        "seed": recipe.seed,
        "use_cpu": not ON_GPU,
        "bf16": ON_GPU,
        "activation_checkpointing": recipe.vllm,
        "ddp_find_unused_parameters": False,
        "shuffle_dataset": False,  # it is in random order already, and a longer run extends it
        "lr_scheduler_type": "constant",  # so that a longer run begins as a shorter one does
        "adam_beta2": 0.95,  # or the large gradients of the first steps damp all later ones
        "save_steps": recipe.save_steps,
        "save_total_limit": 2,
        "logging_steps": 1,
        "disable_tqdm": True,
        "report_to": "none",
    }


def run_stage(trainer: Any, adapter: Path, logged: Logged) -> None:
    """Train from the last checkpoint, if any. The adapter's folder appears only once whole."""
    trainer.remove_callback(PrinterCallback)
    trainer.add_callback(_Progress(logged))
    trainer.train(resume_from_checkpoint=_last_checkpoint(Path(trainer.args.output_dir)))
    draft = adapter.with_name(f"{adapter.name}.new")
    trainer.save_model(str(draft))
    if trainer.is_world_process_zero():
        trainer.state.save_to_json(str(draft / TRAINER_STATE))
        shutil.rmtree(adapter, ignore_errors=True)
        draft.rename(adapter)
    trainer.accelerator.wait_for_everyone()


def _last_checkpoint(folder: Path) -> str | None:
    """The trainer's state is written last, so a checkpoint without one was cut short."""
    whole = [state.parent for state in folder.glob(f"checkpoint-*/{TRAINER_STATE}")]
    return max(map(str, whole), key=lambda path: int(path.rpartition("-")[2]), default=None)


class _Progress(TrainerCallback):
    def __init__(self, logged: Logged) -> None:
        self._logged = logged

    def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, float], **_: Any) -> None:
        if state.is_world_process_zero and "loss" in logs:
            self._logged(state.log_history)
