"""Official recordings, read as our own events."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from blindplay.core.actions import RESET, Action
from blindplay.core.steps import Observation, Response, advance, first_observation, own_frames
from blindplay.games.engine import action_names, read_state
from blindplay.journal.game_events import Acted, Ended, Noted, Started, response_fields
from blindplay.journal.log import Event
from blindplay.journal.recording_file import Data, RecordedAction, RecordingFile
from blindplay.perception.timer import TimerBar

UNKNOWN = "unknown"  # a step's action, where the recording does not say
# The note that stands for an action after a death or a win, which the game ignores for free.
IGNORED = "an action that the game ignored"
NO_OPENING = "the opening board was not recorded: the first action's board stands in for it"
_NO_ACTIONS = "the recording does not say which actions were played"


@dataclass
class Recording:
    path: Path
    game_id: str = ""
    seed: int | None = None  # a practice game's, which our export puts in the first `reasoning`
    fork: str | None = None  # what it is a fork of, from the same place
    plays: list[list[Event]] = field(default_factory=list)  # a full reset starts a new one


def read_recording(path: Path) -> Recording:
    file = RecordingFile(path)
    reader = _Reader(path, _has_actions(file))
    for line in file:
        reader.add(line)
    reader.end("end_of_recording", file.note)
    return reader.recording


def unknown_action(index: int) -> Action:
    """A stand-in that equals no other step's action, so that no two are taken for a repeat."""
    action = str.__new__(Action, f"{UNKNOWN} {index}")
    action.name, action.row, action.col = UNKNOWN, None, None
    return action


def _has_actions(lines: Iterable[RecordedAction]) -> bool:
    """ARC-AGI-3-Agents records each answer without its action, which leaves id 0: a reset."""
    only_an_opening = True
    for number, line in enumerate(lines):
        if line.data.action_input.action != RESET:
            return True
        only_an_opening = not number and not line.data.levels_completed
    return only_an_opening


class _Reader:
    def __init__(self, path: Path, has_actions: bool) -> None:
        self.recording = Recording(path)
        self._has_actions = has_actions
        self._obs: Observation | None = None
        self._timer = TimerBar()
        self._time = 0.0
        self._flags_full_resets = False

    def add(self, line: RecordedAction) -> None:
        data = line.data
        action = data.action_input.action if self._has_actions else self._inferred(data)
        response = _response(data, action)
        self._time = line.timestamp.timestamp() if line.timestamp else self._time
        self.recording.game_id = self.recording.game_id or data.game_id
        if self._obs is None:
            self._flags_full_resets = data.full_reset
            self.recording.seed = _seed(data.action_input.reasoning)
            self.recording.fork = _fork(data.action_input.reasoning)
            if action == RESET:
                self._start(response)
            else:
                self._step(self._start_unseen(response), action, response, seen=False)
        elif action == RESET and self._restarts(self._obs, data):
            self.end("restarted")
            self._start(response)
        elif action != RESET and _is_ignored(self._obs, data, response):
            self._note(IGNORED)
        else:
            self._step(self._obs, action, response)

    def end(self, reason: str, detail: str = "") -> None:
        reason = "win" if self._obs and self._obs.state == "won" else reason
        self.recording.plays[-1].append(Ended(time=self._time, reason=reason, detail=detail))

    def _inferred(self, data: Data) -> Action:
        """A reset, where nothing else could have led to this answer. Any other costs the same."""
        obs = self._obs
        if data.full_reset:
            return RESET
        if obs is None:
            return unknown_action(0)
        goes_on = data.state in ("NOT_FINISHED", "NOT_PLAYED")
        if goes_on and (obs.state != "playing" or data.levels_completed < obs.levels_completed):
            return RESET
        return unknown_action(obs.actions_used)

    def _restarts(self, obs: Observation, data: Data) -> bool:
        if data.full_reset or obs.state == "won" or data.levels_completed < obs.levels_completed:
            return True
        # The toolkit's server never sets the flag, so on the first level only its rule can tell.
        return not self._flags_full_resets and obs.level == 1 and "reset" not in obs.actions

    def _step(
        self, obs: Observation, action: Action, response: Response, seen: bool = True
    ) -> None:
        completed = max(response.levels_completed, obs.levels_completed)
        response = replace(response, levels_completed=completed)
        step, self._obs = advance(obs, action, response)
        effect = self._timer.observe(step)
        fields = {
            "time": self._time,
            "action": UNKNOWN if action.name == UNKNOWN else action,
            # Without both boards, "none" would be a claim.
            "effect": effect if seen and len(response.frames) else "board",
        }
        self.recording.plays[-1].append(Acted.model_validate(response_fields(response) | fields))

    def _start(self, response: Response) -> Observation:
        if not len(response.frames):  # recorded without frame data
            response = replace(response, frames=own_frames([[[0] * 64] * 64]))
        opening = Started.model_validate(response_fields(response) | {"time": self._time})
        self.recording.plays.append([opening])
        if not self._has_actions:
            self._note(_NO_ACTIONS)
        self._obs = first_observation(response)
        return self._obs

    def _start_unseen(self, first: Response) -> Observation:
        """Open a play whose first line is already an action, which may have won a level."""
        completed = 0 if first.levels_completed == 1 else first.levels_completed
        obs = self._start(
            replace(first, frames=first.frames[:1], state="playing", levels_completed=completed)
        )
        self._note(NO_OPENING)
        return obs

    def _note(self, text: str) -> None:
        self.recording.plays[-1].append(Noted(time=self._time, text=text))


def _response(data: Data, action: Action) -> Response:
    done, levels = data.levels_completed, data.win_levels
    state = read_state(data.state, done, levels, after_reset=action == RESET)
    frames = own_frames([]) if data.frame is None else data.frame
    return Response(frames, state, done, levels, action_names(data.available_actions))


def _is_ignored(obs: Observation, data: Data, response: Response) -> bool:
    """Once a game is over, it answers with that state, no frames and no levels."""
    blank = data.frame is not None and not len(data.frame) and not response.levels
    return response.state != "playing" and (obs.state != "playing" or blank)


def _fork(reasoning: object) -> str | None:
    label = reasoning.get("blindplay_fork") if isinstance(reasoning, dict) else None
    return label if isinstance(label, str) else None


def _seed(reasoning: object) -> int | None:
    seed = reasoning.get("seed") if isinstance(reasoning, dict) else None
    return seed if isinstance(seed, int) and seed >= 0 else None
