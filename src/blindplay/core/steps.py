"""What a player sees: the present observation, and the steps that led to it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from blindplay.core.actions import BOARD_SIZE, Action
from blindplay.core.palette import BLACK, PALETTE

type Grid = NDArray[np.int8]
type Mask = NDArray[np.bool_]
type State = Literal["playing", "dead", "won"]
type Effect = Literal["board", "timer", "none"]
type Outcome = Literal["level", "death", "win"]


def own_frames(frames: ArrayLike) -> Grid:
    """A read-only (n, 64, 64) copy: some games later draw into arrays that they have returned."""
    stack = np.array(frames, dtype=np.int8)
    if stack.size == 0:
        stack = stack.reshape(0, BOARD_SIZE, BOARD_SIZE)
    elif stack.shape[1:] != (BOARD_SIZE, BOARD_SIZE):
        raise ValueError(f"frames are {BOARD_SIZE}x{BOARD_SIZE}, not {stack.shape[1:]}")
    elif stack.view(np.uint8).max() >= len(PALETTE):
        stack[stack.view(np.uint8) >= len(PALETTE)] = BLACK  # as the toolkit draws them
    stack.flags.writeable = False
    return stack


@dataclass(frozen=True, slots=True, eq=False)
class Response:
    """A game's raw answer to one action, in our terms."""

    frames: Grid  # (n, 64, 64), from `own_frames`
    state: State
    levels_completed: int
    levels: int
    available: tuple[str, ...]  # action names, without "reset"


@dataclass(frozen=True, slots=True, eq=False)
class Observation:
    """The game as it stands."""

    grid: Grid
    level: int  # counted from 1; it stays on the last level once the game is won
    levels: int
    state: State
    actions: tuple[str, ...]  # the names that are legal now
    actions_used: int

    @property
    def levels_completed(self) -> int:
        return self.level if self.state == "won" else self.level - 1

    def __repr__(self) -> str:
        return (
            f"Observation(level={self.level}, levels={self.levels}, state={self.state!r}, "
            f"actions={self.actions}, actions_used={self.actions_used})"
        )


@dataclass(frozen=True, slots=True, eq=False)
class Step:
    """One action and what it did.

    `after` and `frames` always belong to the level that the action was played on. When it
    completes that level, the next level's first board is in `next_level`.
    """

    index: int  # its place in the history
    level: int
    action: Action
    before: Grid
    after: Grid
    frames: Grid  # (n, 64, 64), ending with `after`
    effect: Effect
    outcome: Outcome | None
    next_level: Grid | None = None

    def with_effect(self, effect: Effect) -> "Step":
        return self if effect == self.effect else replace(self, effect=effect)

    def __repr__(self) -> str:
        outcome = f", outcome={self.outcome!r}" if self.outcome else ""
        return (
            f"Step({self.index}, level={self.level}, action={self.action!r}, "
            f"effect={self.effect!r}, frames={len(self.frames)}{outcome})"
        )


def first_observation(opening: Response) -> Observation:
    return _observe(opening, opening.frames[-1], actions_used=0, fresh_level=True)


def advance(obs: Observation, action: Action, response: Response) -> tuple[Step, Observation]:
    """The step that a response makes, and the observation after it.

    The step's effect is "board" or "none": telling a timer's tick apart takes perception.
    """
    frames = response.frames if len(response.frames) else obs.grid[np.newaxis]
    shown = frames[-1]
    outcome: Outcome | None = None
    next_level = None
    if response.state == "won":
        outcome = "win"
    elif response.levels_completed > obs.levels_completed:
        outcome, next_level = "level", shown
        frames = frames[:-1] if len(frames) > 1 else obs.grid[np.newaxis]
    elif response.state == "dead":
        outcome = "death"
    after = shown if next_level is None else frames[-1]
    changed = outcome is not None or after.tobytes() != obs.grid.tobytes()
    effect: Effect = "board" if changed else "none"
    step = Step(
        obs.actions_used, obs.level, action, obs.grid, after, frames, effect, outcome, next_level
    )
    fresh_level = outcome == "level" or action == "reset"
    return step, _observe(response, shown, obs.actions_used + 1, fresh_level)


def _observe(response: Response, grid: Grid, actions_used: int, fresh_level: bool) -> Observation:
    actions: Sequence[str]
    if response.state == "won":
        actions = ()
    elif response.state == "dead":
        actions = ("reset",)
    elif fresh_level:
        actions = response.available  # a reset here would restart the whole game
    else:
        actions = (*response.available, "reset")
    level = response.levels_completed + (response.state != "won")
    return Observation(grid, level, response.levels, response.state, tuple(actions), actions_used)
