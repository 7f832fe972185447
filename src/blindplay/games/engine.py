"""The contract between a game and the harness, and its form for games on arcengine."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Protocol

from blindplay.core.actions import NAMES, Action
from blindplay.core.steps import Response, State, own_frames

if TYPE_CHECKING:
    from arcengine import FrameDataRaw

STATES: dict[str, State] = {
    "NOT_PLAYED": "playing",
    "NOT_FINISHED": "playing",
    "GAME_OVER": "dead",
    "WIN": "won",
}


@dataclass(frozen=True)
class Baselines:
    """The actions that each level should take. Players never see them."""

    actions: tuple[int, ...]
    source: Literal["human", "solver"]


class Engine(Protocol):
    """A game that has just been opened. It checks nothing: the session guards it."""

    @property
    def opening(self) -> Response: ...

    @property
    def baselines(self) -> Baselines | None: ...

    def send(self, action: Action) -> Response:
        """Play one action, or raise `RunError`."""


def action_data(action: Action) -> dict[str, int]:
    """The toolkit's payload for an action. This is where (row, col) becomes x and y."""
    return {"x": action.position[1], "y": action.position[0]} if action.position else {}


def action_names(ids: Iterable[int]) -> tuple[str, ...]:
    listed = set(ids)
    return tuple(name for number, name in enumerate(NAMES) if number and number in listed)


def to_response(raw: "FrameDataRaw") -> Response:
    return Response(
        frames=own_frames(raw.frame),
        state=STATES[raw.state.name],
        levels_completed=raw.levels_completed,
        levels=raw.win_levels,
        available=action_names(raw.available_actions),
    )
