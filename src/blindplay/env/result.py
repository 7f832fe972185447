"""What a step of an `Env` gives."""

from dataclasses import dataclass
from pathlib import Path

from blindplay.core.stop_reasons import StopReason


@dataclass(frozen=True)
class StepResult:
    text: str  # what the code printed, then the report
    pictures: tuple[Path, ...]  # PNG files
    reward: float  # this step's: a game's rewards add up to its weighted terms
    terms: dict[str, float]  # the game's so far, unweighted
    done: bool
    stop_reason: StopReason | None
    failed: bool = False  # the code raised, or was stopped
    stuck: bool = False  # the alerts have reached their last stage
