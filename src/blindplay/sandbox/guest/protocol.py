"""Steps on their way into the sandbox. Each board travels, and is held, only once."""

from typing import NamedTuple

import numpy as np

from blindplay.core.actions import BOARD_SIZE, Action
from blindplay.core.steps import Effect, Grid, Observation, Outcome, State, Step

MAX_VIEW_CHARACTERS = 4200  # a whole board, cell by cell

type _PackedStep = tuple[int, str, bytes, Effect, Outcome | None, bytes | None]


class Setup(NamedTuple):
    symbols: str
    seconds: float  # for one call
    mb: int
    helpers: dict[str, str]  # the source of each of the user's files


class Update(NamedTuple):
    """What the sandbox has not seen yet. Plain values pickle much faster than arrays."""

    first_board: bytes  # the game's; empty once the sandbox has steps
    steps: list[_PackedStep]
    status: tuple[int, int, State, tuple[str, ...], int]
    timer_mask: bytes


def pack(history: list[Step], have: int, obs: Observation, timer_mask: np.ndarray) -> Update:
    return Update(
        b"" if have else (history[0].before if history else obs.grid).tobytes(),
        [_pack_step(step) for step in history[have:]],
        (obs.level, obs.levels, obs.state, obs.actions, obs.actions_used),
        timer_mask.tobytes(),
    )


def unpack(update: Update, known: list[Step]) -> tuple[list[Step], Observation, np.ndarray]:
    board = _board_after(known[-1]) if known else _grids(update.first_board)[0]
    steps = []
    first = update.status[-1] - len(update.steps)
    for index, (level, action, cells, effect, outcome, next_cells) in enumerate(
        update.steps, first
    ):
        frames = _grids(cells)
        after, next_level = frames[-1], _grids(next_cells)[0] if next_cells else None
        steps.append(
            Step(index, level, Action(action), board, after, frames, effect, outcome, next_level)
        )
        board = _board_after(steps[-1])
    mask = np.frombuffer(update.timer_mask, bool).reshape(BOARD_SIZE, BOARD_SIZE)
    return steps, Observation(board, *update.status), mask


def _board_after(step: Step) -> Grid:
    return step.after if step.next_level is None else step.next_level


def _pack_step(step: Step) -> _PackedStep:
    next_level = None if step.next_level is None else step.next_level.tobytes()
    frames = step.frames.tobytes()
    return step.level, str(step.action), frames, step.effect, step.outcome, next_level


def _grids(cells: bytes) -> Grid:
    return np.frombuffer(cells, np.int8).reshape(-1, BOARD_SIZE, BOARD_SIZE)
