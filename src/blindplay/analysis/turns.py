"""Where a journal's turns begin. The tables, the report and the viewer all number them so."""

from blindplay.journal.log import Event


class TurnCounter:
    """A turn is a reply that joined a conversation, or a call that no reply asked for.

    Turn 0 is what comes before the first: the brief, or all the play of a model-free agent.
    """

    def __init__(self) -> None:
        self.number = 0
        self.rerun = False  # the last call is one that was cut off, run again on resuming
        self._calls_due = 0
        self._open_code: str | None = None  # of a call that has no result yet

    def begins_turn(self, event: Event) -> bool:
        """Take in the next event."""
        if event.type == "reply" and not event.dropped:
            # A user's own agent may take the code out of a reply itself.
            self._calls_due, self._open_code = max(1, len(event.calls)), None
            self.number += 1
            return True
        if event.type == "result":
            self._open_code = None
        elif event.type == "call":
            self.rerun, self._open_code = event.code == self._open_code, event.code
            if self.rerun:
                return False
            if self._calls_due or event.same_turn:
                self._calls_due = max(0, self._calls_due - 1)
                return False
            self.number += 1
            return True
        return False
