"""What we know of a game on the server, some of whose replies were lost. No route rereads it."""

from dataclasses import dataclass, replace

from blindplay.core.steps import Response, State, own_frames
from blindplay.journal.game_events import Fate
from blindplay.online.routes import Tally


@dataclass
class ServerState:
    last: Response
    counted: int = 0  # actions that the server has certainly applied
    doubtful: int = 0  # and those that it may have
    unseen: int = 0  # steps since the last board that arrived
    hidden_moves: int = 0  # those of them that may have completed a level without our knowing
    may_have_died: bool = False  # ever: from then on, the scorecard's state says nothing

    def learn(self, action: str, response: Response, fate: Fate | None) -> None:
        """Take in a step. It has a fate if its reply was lost."""
        self.last = response
        self.unseen = 0 if fate is None else self.unseen + 1
        self.may_have_died |= response.state == "dead" or fate == "unknown"
        if fate == "unknown":
            self.doubtful += 1
            self.hidden_moves += action != "reset"
        else:
            self.counted += fate != "refused"
            self.hidden_moves = 0

    @property
    def may_have_won(self) -> bool:
        return 0 < self.last.levels - self.last.levels_completed <= self.hidden_moves

    def fate(self, tally: Tally | None) -> Fate:
        """What the scorecard's count says of an action that was sent after the last step."""
        if tally and tally.actions == self.counted + self.doubtful + 1:
            return "applied"
        return "not applied" if tally and tally.actions == self.counted else "unknown"

    def guess(self, action: str, fate: Fate, tally: Tally | None) -> Response:
        """A response with no board. If the game has ended unseen, the next action will tell."""
        state: State = "dead" if fate == "refused" else "playing"
        levels_completed = self.last.levels_completed
        if tally:
            levels_completed = tally.levels_completed
            if tally.state == "won" or (action != "reset" and not self.may_have_died):
                state = tally.state
        frames = own_frames([])
        return replace(self.last, frames=frames, state=state, levels_completed=levels_completed)
