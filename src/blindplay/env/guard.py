"""The checks that an action passes before it is sent. The toolkit itself enforces none."""

from blindplay.core.actions import BOARD_SIZE, Action
from blindplay.core.steps import Observation


def refusal(obs: Observation, action: Action) -> str | None:
    """Why the action may not be played now, or None if it may."""
    if action.name in obs.actions:
        return off_board(action)
    if obs.state == "won":
        return "the game is won"
    if obs.state == "dead":
        return f"{action} cannot be played after a death: only reset can"
    if action == "reset":
        return "the level is already at its start, where reset would restart the whole game"
    return f"{action.name} is not an action of this game now; it has {', '.join(obs.actions)}"


def off_board(action: Action) -> str | None:
    if action.position and not all(0 <= part < BOARD_SIZE for part in action.position):
        return f"{action} is off the board: row and col run from 0 to {BOARD_SIZE - 1}"
    return None
