"""How full a context is, from the server's own counts."""

from collections import deque

from blindplay.journal.log import Event
from blindplay.journal.model_events import Prompted, Replied, Trimmed
from blindplay.llm.transcript import Transcript, estimate_tokens, turn_starts

SUMMARY_TOKENS = 1500
RESULT_TOKENS = 2000  # a large result of one call
SMALLEST_CUT = 2000  # no server cuts prompts shorter than this; it has counted only a part


class ContextGauge:
    def __init__(self) -> None:
        self.tokens = 0  # the server's last count, plus an estimate of what came since
        self._replies: deque[int] = deque([0], maxlen=10)  # the latest lengths, in tokens
        self._counts: list[int] = []  # of this process's prompts, while they only grew

    def add(self, event: Event, messages: Transcript) -> None:
        """`messages` are the conversation after the event."""
        match event:
            case Prompted(role="system"):
                kept = self.tokens if event.keeps_turns else 0
                self.tokens, self._counts = kept + estimate_tokens(event), []
            case Prompted():
                self.tokens += estimate_tokens(event)
            case Replied(usage=usage) if event.cut_off and not event.dropped:  # it was shortened
                kept = min(usage.output_tokens, estimate_tokens(messages[-1]))
                self.tokens = usage.input_tokens + kept
            case Replied(usage=usage) if not event.dropped:
                self.tokens = usage.input_tokens + usage.output_tokens
                self._replies.append(usage.output_tokens)
            case Trimmed():
                self.tokens, self._counts = min(self.tokens, estimate_tokens(*messages)), []

    @property
    def summary_room(self) -> int:
        """What a summary needs: a thought as long as the model's latest, and the text."""
        return max(self._replies) + SUMMARY_TOKENS

    def reserve(self, window: int, longest_reply: int) -> int:
        """The room that one more turn and then a summary may take."""
        thought = max(self._replies)
        summary = min(thought + min(SUMMARY_TOKENS, window // 10), longest_reply)
        needed = thought + min(RESULT_TOKENS, window // 10) + summary + window // 16
        return min(max(needed, min(window // 5, 2 * longest_reply + 8192)), window * 3 // 5)

    def silent_cut(self, sent: Transcript, counted: int, may_cut: bool) -> int | None:
        """The most that the server reads, if its count shows that it cut this prompt.

        A conversation only grows, so a count that does not is evidence. Where the server told its
        window (`may_cut` is false), the counts must have been seen to grow first.
        """
        before, self._counts = self._counts, [*self._counts, counted]
        most = max(self._counts)
        if not before or not SMALLEST_CUT <= most <= 2 * estimate_tokens(*sent):
            return None
        if not may_cut and len(set(before)) == 1:
            return None
        replies = [message for message in sent if isinstance(message, Replied)]
        # After a user's message, which pictures may travel in, some templates drop past reasoning.
        news = [each for each in sent[turn_starts(sent)[-1] :] if isinstance(each, Prompted)]
        spoken = any(prompt.call_id is None or prompt.pictures for prompt in news)
        reasoning = sum(len(reply.reasoning) for reply in replies) // 2 if spoken else 0
        characters = sum(len(message.text) for message in sent)
        shrank = counted == before[-1] or counted < before[-1] - reasoning
        return most if shrank or counted < characters // 12 else None
