"""What one game's journal counts up to, turn by turn and level by level."""

from collections import defaultdict
from dataclasses import dataclass, field

from blindplay.analysis.turns import TurnCounter
from blindplay.journal.log import Event
from blindplay.journal.model_events import Purpose, Replied
from blindplay.journal.run import EpisodeSpec
from blindplay.journal.summary import Summary

# The columns that add up: a game's are the sums of its levels', and of its turns'.
NOTHING: dict[str, float] = {
    "actions": 0,
    "deaths": 0,
    "input_tokens": 0,
    "cached_tokens": 0,
    "output_tokens": 0,
    "reasoning_tokens": 0,
    "cost": 0.0,
    "seconds": 0.0,
    "model_seconds": 0.0,
    "code_seconds": 0.0,
    "queue_seconds": 0.0,
    "replies": 0,
    "calls": 0,
    "errors": 0,
    "bad_calls": 0,
    "cut_offs": 0,
    "refusals": 0,
    "alerts": 0,
    "compactions": 0,
}
_PLAY = ("step", "call")


@dataclass(slots=True)
class TurnTally:
    number: int
    level: int  # on which it began
    purpose: Purpose = "turn"
    dropped: bool = False  # a reply that is no turn: it has the number of the turn before it
    estimated: bool = False
    inherited: bool = False
    counts: dict[str, float] = field(default_factory=NOTHING.copy)


class GameTally:
    """Feed it a journal's events with `add`."""

    def __init__(self, entry: EpisodeSpec, inherited: int = 0) -> None:
        """`inherited` is how many of the events a fork took over from its parent."""
        self.entry = entry
        self.summary = Summary(entry.game_id, entry.seed)
        self.turn = TurnTally(0, 1, inherited=inherited > 0)  # the one under way
        self.turns = [self.turn]
        self.levels: defaultdict[int, dict[str, float]] = defaultdict(NOTHING.copy)
        self.counter = TurnCounter()
        self._inherited = inherited
        self._events = 0
        self._timed = 0.0  # the seconds of play that are in the counts
        self._in_call = False
        self._level = 1

    def add(self, event: Event) -> None:
        self._events += 1
        self.summary.add(event)
        if self.counter.begins_turn(event):
            self.turn = self._new_turn()
        elif self.turn.inherited and self._events > self._inherited and event.type in _PLAY:
            self.turn = self._new_turn()  # the fork plays on in a turn that it inherited
        turn = self.turn
        match event.type:
            case "step":
                self._count(turn, "actions", 1)
                if event.state == "dead":
                    self._count(turn, "deaths", 1)
            case "reply":
                self._add_reply(event, self._new_turn() if event.dropped else turn)
            case "call" if not self.counter.rerun:
                self._count(turn, "calls", 1)
            case "result" if not event.ok:
                self._count(turn, "errors", 1)
            case "alert":
                self._count(turn, "alerts", 1)
            case "compaction":
                self._count(turn, "compactions", 1)
            case "note" | "trim":  # these come during a request, whose time goes with its reply
                return
        self._add_time(event)
        if event.type in ("start", "step"):
            self._level = min(self.summary.levels_completed + 1, self.summary.levels or 255)

    def finish(self) -> None:
        """Take in the time of a request that has no reply yet."""
        self._count(self.turn, "seconds", self._elapsed())

    def _new_turn(self) -> TurnTally:
        inherited = self._events <= self._inherited
        self.turns.append(TurnTally(self.counter.number, self._level, inherited=inherited))
        return self.turns[-1]

    def _add_reply(self, reply: Replied, turn: TurnTally) -> None:
        usage, seconds = reply.usage, self._elapsed()
        turn.purpose, turn.dropped, turn.estimated = reply.purpose, reply.dropped, usage.estimated
        queued = min(reply.queued, seconds)
        level = self.levels[self._level]
        for name, amount in (
            ("input_tokens", usage.input_tokens),
            ("cached_tokens", usage.cached_tokens),
            ("output_tokens", usage.output_tokens),
            ("reasoning_tokens", usage.reasoning_tokens),
            ("cost", usage.cost),
            ("seconds", seconds),
            ("model_seconds", seconds - queued),
            ("queue_seconds", queued),
            ("replies", 1),
            ("bad_calls", sum(call.problem is not None for call in reply.calls)),
            ("cut_offs", reply.cut_off),
            ("refusals", reply.refusal is not None),
        ):
            if amount:
                turn.counts[name] += amount
                level[name] += amount

    def _add_time(self, event: Event) -> None:
        if seconds := self._elapsed():
            self._count(self.turn, "seconds", seconds)
            # An adviser's calls are not journalled: only what it was told of them is.
            advising = event.type == "prompt" and event.purpose == "second opinion"
            if self._in_call or (advising and event.type == "prompt" and event.role == "tool"):
                self._count(self.turn, "code_seconds", seconds)
        if event.type in ("call", "result", "resume", "end"):
            self._in_call = event.type == "call"

    def _elapsed(self) -> float:
        before, self._timed = self._timed, self.summary.seconds
        return self._timed - before

    def _count(self, turn: TurnTally, name: str, amount: float) -> None:
        turn.counts[name] += amount
        self.levels[self._level][name] += amount
