"""A run: a folder with `run.json` and one journal for each game played."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError

from blindplay.core.errors import UserError, first_problem
from blindplay.journal.log import GameLog

FORMAT = 1
INFO_FILE = "run.json"


class Entry(BaseModel, frozen=True):
    """One play of one game."""

    key: str = Field(pattern=r"^\w[\w.-]*$")  # its folder's name
    game_id: str
    seed: int
    pass_number: int = 1


class RunInfo(BaseModel, frozen=True):
    format: int = FORMAT
    version: str = Field(default_factory=lambda: version("blindplay"))
    created: datetime = Field(default_factory=lambda: datetime.now(UTC))
    player: Literal["built-in", "external"] = "built-in"
    sandbox: str | None = None  # the back end in use; None if the agent runs no code
    settings: dict[str, Any]
    games: tuple[Entry, ...]


def plan_entries(game_ids: Sequence[str], seed: int, passes: int = 1) -> tuple[Entry, ...]:
    """Every game once a pass. Each pass takes the next seed."""
    plays = [(game_id, number) for number in range(passes) for game_id in game_ids]
    return tuple(
        Entry(
            key=f"{place:03}-{re.sub(r'[^A-Za-z0-9-]', '_', game_id)[:60]}",
            game_id=game_id,
            seed=seed + number,
            pass_number=number + 1,
        )
        for place, (game_id, number) in enumerate(plays, start=1)
    )


@dataclass(frozen=True)
class Run:
    path: Path
    info: RunInfo

    @classmethod
    def create(cls, path: Path, info: RunInfo) -> Self:
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise UserError(f"{path} is already in use; choose a new folder with --out")
        try:
            path.mkdir(parents=True, exist_ok=True)
            draft = path / f"{INFO_FILE}.new"
            draft.write_text(info.model_dump_json(indent=2) + "\n", encoding="utf-8")
            draft.replace(path / INFO_FILE)
        except OSError as error:
            raise UserError(f"cannot write the run to {path}: {error.strerror}") from None
        return cls(path, info)

    @classmethod
    def open(cls, path: Path) -> Self:
        file = path / INFO_FILE
        if not file.is_file():
            raise UserError(f"{path} is not a run: it has no {INFO_FILE}")
        try:
            stored = json.loads(file.read_bytes())
            if isinstance(stored, dict) and stored.get("format", FORMAT) != FORMAT:
                raise UserError(
                    f"{path} has run format {stored['format']}, and this blindplay reads "
                    f"format {FORMAT}; upgrade blindplay"
                )
            return cls(path, RunInfo.model_validate(stored))
        except ValidationError as error:
            raise UserError(f"{file} is damaged: {first_problem(error)}") from None
        except ValueError as error:
            raise UserError(f"{file} is damaged: {error}") from None

    def log(self, entry: Entry) -> GameLog:
        return GameLog(self.path / "games" / entry.key)
