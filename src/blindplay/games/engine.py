"""The contract between a game and the harness, and its form for games on arcengine."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Protocol

from blindplay.core.actions import NAMES, Action
from blindplay.core.steps import Response, State, own_frames

if TYPE_CHECKING:
    from arcengine import FrameDataRaw

# The toolkit has NOT_PLAYED, and the API's specification NOT_STARTED.
type StateName = Literal["NOT_PLAYED", "NOT_STARTED", "NOT_FINISHED", "GAME_OVER", "WIN"]
# "metadata": a game's own file gives them, and does not say who set them.
type BaselineSource = Literal["human", "solver", "metadata"]


@dataclass(frozen=True)
class Baselines:
    """The actions that each level should take. Players never see them."""

    actions: tuple[int, ...]
    source: BaselineSource


class Engine(Protocol):
    """A game that has just been opened. It checks nothing: the session guards it."""

    @property
    def opening(self) -> Response: ...

    @property
    def baselines(self) -> Baselines | None: ...

    def send(self, action: Action) -> Response:
        """Play one action, or raise `RunError`."""


def read_state(name: StateName, levels_completed: int, levels: int, *, after_reset: bool) -> State:
    if name == "NOT_STARTED" and not after_reset:  # specified as: ended, in a win or a death
        return "won" if 0 < levels <= levels_completed else "dead"
    return "won" if name == "WIN" else "dead" if name == "GAME_OVER" else "playing"


def action_data(action: Action) -> dict[str, int]:
    """The toolkit's payload for an action. This is where (row, col) becomes x and y."""
    return {"x": action.position[1], "y": action.position[0]} if action.position else {}


def action_names(ids: Iterable[int]) -> tuple[str, ...]:
    listed = set(ids)
    return tuple(name for number, name in enumerate(NAMES) if number and number in listed)


def to_response(raw: "FrameDataRaw") -> Response:
    return Response(
        frames=own_frames(raw.frame),
        state=read_state(raw.state.value, raw.levels_completed, raw.win_levels, after_reset=False),
        levels_completed=raw.levels_completed,
        levels=raw.win_levels,
        available=action_names(raw.available_actions),
    )
