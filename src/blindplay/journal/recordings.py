"""Official recordings, read as our own events."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, BaseModel, Field, ValidationError, field_validator

from blindplay.core.actions import NAMES, Action, click
from blindplay.core.errors import UserError, first_problem
from blindplay.core.steps import Observation, Response, advance, first_observation, own_frames
from blindplay.games.engine import STATES, action_names
from blindplay.journal.game_events import Acted, Ended, Noted, Started, response_fields
from blindplay.journal.log import Event
from blindplay.perception.timer import TimerBar

# The note that stands for an action after a death or a win, which the game ignores for free.
IGNORED = "an action that the game ignored"
TOOLKIT_NAMES = ("RESET", *(f"ACTION{number}" for number in range(1, len(NAMES))))
_MAX_LINE = 64 * 2**20  # five times the longest animation that the engine allows


class _Position(BaseModel):
    x: int = 0
    y: int = 0


class _Input(BaseModel):
    id: int = Field(ge=0, lt=len(NAMES))
    data: _Position | None = None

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


class _Data(BaseModel):
    game_id: str = ""
    state: str
    levels_completed: int = Field(
        ge=0, le=255, validation_alias=AliasChoices("levels_completed", "score")
    )
    win_levels: int = Field(
        0, ge=0, le=255, validation_alias=AliasChoices("win_levels", "win_score")
    )
    action_input: _Input
    full_reset: bool = False
    available_actions: list[int] = []
    frame: Any = None

    def response(self) -> Response:
        state = self.state.strip().upper()
        if state not in STATES:
            raise ValueError(f"state {self.state!r} is none of {', '.join(STATES)}")
        grids = own_frames([grid for grid in self.frame or () if grid])
        available = action_names(self.available_actions)
        return Response(grids, STATES[state], self.levels_completed, self.win_levels, available)


class _Line(BaseModel):
    timestamp: datetime | None = None
    data: _Data


@dataclass
class Recording:
    game_id: str = ""
    plays: list[list[Event]] = field(default_factory=list)  # a full reset starts a new one


def read_recording(path: Path) -> Recording:
    reader, note = _Reader(), ""
    for number, text in _lines(path):
        try:
            stored = json.loads(text)
            if not _is_summary(stored):
                reader.add(_Line.model_validate(stored))
        except json.JSONDecodeError as error:
            if text.endswith("\n") or not reader.recording.plays:
                raise UserError(f"{path}, line {number}, is not JSON: {error.msg}") from None
            note = f"line {number} is cut short and was left out"
        except (ValueError, TypeError, OverflowError, RecursionError) as error:
            problem = first_problem(error) if isinstance(error, ValidationError) else error
            raise UserError(f"{path}, line {number}, is not a recorded action: {problem}") from None
    if not reader.recording.plays:
        raise UserError(f"{path} is not a recording: it holds no action")
    reader.end("end_of_recording", note)
    return reader.recording


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            for number, text in enumerate(iter(lambda: file.readline(_MAX_LINE), ""), start=1):
                if len(text) == _MAX_LINE:
                    raise UserError(f"{path}, line {number}, is over {_MAX_LINE >> 20} MB long")
                if text.strip():
                    yield number, text
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def _is_summary(stored: object) -> bool:
    data = stored.get("data") if isinstance(stored, dict) else None
    return isinstance(data, dict) and "action_input" not in data and not data.get("frame")


class _Reader:
    def __init__(self) -> None:
        self.recording = Recording()
        self._obs: Observation | None = None
        self._timer = TimerBar()
        self._time = 0.0
        self._flags_full_resets = False

    def add(self, line: _Line) -> None:
        data = line.data
        action, response = data.action_input.action, data.response()
        self._time = line.timestamp.timestamp() if line.timestamp else self._time
        self.recording.game_id = self.recording.game_id or data.game_id
        if self._obs is None:
            self._flags_full_resets = data.full_reset
            if action == "reset":
                self._start(response)
                return
            obs = self._start(replace(response, state="playing"))  # the opening line is missing
        elif action == "reset" and self._restarts(self._obs, data):
            self.end("restarted")
            self._start(response)
            return
        else:
            obs = self._obs
        blank = not len(response.frames) and response.state != "playing" and not response.levels
        if action != "reset" and (obs.state != "playing" or (blank and data.frame is not None)):
            self.recording.plays[-1].append(Noted(time=self._time, text=IGNORED))
            return
        completed = max(response.levels_completed, obs.levels_completed)
        response = replace(response, levels_completed=completed)
        step, self._obs = advance(obs, action, response)
        fields = {"time": self._time, "action": action, "effect": self._timer.observe(step)}
        self.recording.plays[-1].append(Acted.model_validate(response_fields(response) | fields))

    def end(self, reason: str, detail: str = "") -> None:
        reason = "win" if self._obs and self._obs.state == "won" else reason
        self.recording.plays[-1].append(Ended(time=self._time, reason=reason, detail=detail))

    def _restarts(self, obs: Observation, data: _Data) -> bool:
        if data.full_reset or obs.state == "won" or data.levels_completed < obs.levels_completed:
            return True
        # The toolkit's server never sets the flag, so on the first level only its rule can tell.
        return not self._flags_full_resets and obs.level == 1 and "reset" not in obs.actions

    def _start(self, response: Response) -> Observation:
        if not len(response.frames):  # recorded without frame data
            response = replace(response, frames=own_frames([[[0] * 64] * 64]))
        opening = Started.model_validate(response_fields(response) | {"time": self._time})
        self.recording.plays.append([opening])
        self._obs = first_observation(response)
        return self._obs
