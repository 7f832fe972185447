"""Games that run in this process, on arcengine."""

from typing import cast

from arcengine import ActionInput, ARCBaseGame, FrameDataRaw, GameAction

from blindplay.core.actions import NAMES, Action
from blindplay.core.errors import GameFailed
from blindplay.core.steps import Response
from blindplay.games.engine import Baselines, action_data, to_response

_GAME_ACTIONS = {name: GameAction.from_id(number) for number, name in enumerate(NAMES)}


class LocalEngine:
    def __init__(
        self, game: ARCBaseGame, opening: FrameDataRaw, baselines: Baselines | None
    ) -> None:
        self._game = game
        self.opening = to_response(opening)
        self.baselines = baselines

    def send(self, action: Action) -> Response:
        if action == "reset":
            # A game that reloads its own level (on a lost life, say) zeroes this count unseen,
            # and arcengine would then restart the whole game.
            self._game._action_count = max(1, self._game._action_count)
        try:
            return to_response(perform(self._game, action))
        except (Exception, SystemExit) as error:
            # Only its kind: its message could hold a secret, or give the game away.
            raise GameFailed(f"the game failed on {action} ({type(error).__name__})") from None


def perform(game: ARCBaseGame, action: Action) -> FrameDataRaw:
    # The position travels with the call: `GameAction.set_data` is shared by all threads.
    request = ActionInput(id=_GAME_ACTIONS[action.name], data=action_data(action))
    return cast(FrameDataRaw, game.perform_action(request, raw=True))
