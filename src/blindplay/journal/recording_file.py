"""The lines of an official recording, plain or packed by gzip, read within limits."""

import gzip
import json
import zlib
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    Field,
    ValidationError,
    field_validator,
)

from blindplay.core.actions import NAMES, Action, click
from blindplay.core.errors import UserError, first_problem
from blindplay.core.files import OVER_LIMIT, TooLarge, read_lines
from blindplay.core.steps import Grid, own_frames
from blindplay.games.engine import StateName
from blindplay.journal.frames import MAX_FRAMES

TOOLKIT_NAMES = ("RESET", *(f"ACTION{number}" for number in range(1, len(NAMES))))
# A small packed file can unpack almost without end. A frame takes 12 kB, so these hold any play.
MAX_UNPACKED = 4 * 2**30
MAX_LINES = 1_000_000


class NotARecording(UserError):
    """A file that shows no sign of being a recording, unlike one that is damaged."""


class _Position(BaseModel):
    x: int = 0
    y: int = 0


class _Input(BaseModel):
    id: int = Field(ge=0, lt=len(NAMES))
    data: _Position | None = None
    reasoning: Any = None

    @field_validator("id", mode="before")
    @classmethod
    def _number(cls, value: object) -> object:
        name = str(value).strip().upper()
        return TOOLKIT_NAMES.index(name) if name in TOOLKIT_NAMES else value

    @property
    def action(self) -> Action:
        position = self.data or _Position()
        name = NAMES[self.id]
        return click(position.y, position.x) if name == "click" else Action(name)


class Data(BaseModel):
    game_id: str = ""
    state: Annotated[StateName, BeforeValidator(lambda name: str(name).strip().upper())]
    levels_completed: int = Field(
        ge=0, le=255, validation_alias=AliasChoices("levels_completed", "score")
    )
    win_levels: int = Field(
        0, ge=0, le=255, validation_alias=AliasChoices("win_levels", "win_score")
    )
    action_input: _Input
    full_reset: bool = False
    available_actions: list[int] = []
    frame: Any = None  # a `Grid`, or None if the recording leaves frames out

    @field_validator("frame")
    @classmethod
    def _grids(cls, grids: Any) -> Grid | None:
        if grids is None:
            return None
        if len(grids) > MAX_FRAMES:
            raise ValueError(f"more than {MAX_FRAMES:,} frames, which no action returns")
        return own_frames([grid for grid in grids if grid])


class RecordedAction(BaseModel):
    timestamp: datetime | None = None
    data: Data


class RecordingFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.note = ""  # on what was left out
        self._recognised = False

    def __iter__(self) -> Iterator[RecordedAction]:
        """A line for each action, without the summaries and logs that agents write in between."""
        for number, text in self._texts():
            try:
                if line := self._parse(text):
                    yield line
            except json.JSONDecodeError as error:
                if text.endswith("\n") or not self._recognised:
                    raise self._fault(f", line {number}, is not JSON: {error.msg}") from None
                self.note = f"line {number} is cut short and was left out"
            except (ValueError, TypeError, OverflowError, RecursionError) as error:
                problem = first_problem(error) if isinstance(error, ValidationError) else error
                raise self._fault(f", line {number}, is not a recorded action: {problem}") from None
        if not self._recognised:
            raise self._fault(" is not a recording: it holds no action")

    def _parse(self, text: str) -> RecordedAction | None:
        stored = json.loads(text)
        if isinstance(stored, dict) and "data" in stored:
            data = stored["data"]
            if not isinstance(data, dict) or not ("action_input" in data or data.get("frame")):
                return None
            self._recognised |= "action_input" in data
        return RecordedAction.model_validate(stored)

    def _texts(self) -> Iterator[tuple[int, str]]:
        packed, size = self.path.suffix.lower() == ".gz", 0
        try:
            with (gzip.open if packed else open)(self.path, "rt", encoding="utf-8-sig") as file:
                for number, text in enumerate(read_lines(file, self.path), start=1):
                    size += len(text)
                    if packed and (size > MAX_UNPACKED or number > MAX_LINES):
                        raise self._fault(
                            f" unpacks to over the limit of {MAX_UNPACKED >> 30} GB "
                            f"or {MAX_LINES:,} lines"
                        )
                    if not text.isspace():
                        yield number, text
        except TooLarge:
            raise self._fault(f" has a line that {OVER_LIMIT}") from None
        except UnicodeDecodeError:
            raise self._fault(" is not UTF-8 text; save it as UTF-8") from None
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise self._fault(f" cannot be unpacked: {error}") from None

    def _fault(self, text: str) -> UserError:
        return (UserError if self._recognised else NotARecording)(f"{self.path}{text}")
