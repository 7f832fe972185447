"""A conversation with a model: journalled, append-only, and made to fit what the server takes."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import cast

from blindplay.core.errors import UserError
from blindplay.journal.game_events import Noted
from blindplay.journal.log import Event
from blindplay.journal.model_events import (
    Compacted,
    ModelEvent,
    Prompted,
    Purpose,
    Replied,
    ToolCall,
    Trimmed,
    Usage,
)
from blindplay.llm.calls import recover_calls
from blindplay.llm.model import Model, Rejected, Request, TooLong, TooManyPictures
from blindplay.llm.settings import ModelSettings
from blindplay.llm.transcript import (
    Transcript,
    apply,
    count_pictures,
    estimate_tokens,
    is_aside,
    keep_pictures,
    tool_description,
    turn_starts,
    unanswered,
)
from blindplay.session.session import Session

SMALLEST_GUESSED_WINDOW = 8192
SMALLEST_REPLY = 256  # tokens
SHORTEST_PROMPT = 400  # characters
LONGEST_THOUGHT = 4000  # characters of reasoning that stand in for a missing answer


class Conversation:
    """Every change goes through `_record`, so the journal always yields the same messages."""

    def __init__(
        self, model: Model, settings: ModelSettings, session: Session, purpose: Purpose = "turn"
    ) -> None:
        self.messages: Transcript = ()
        self.summary: str | None = None  # from the last compaction
        self.replies = 0  # since it began, dropped ones included
        self._model = model
        self._settings = settings
        self._session = session
        self._purpose = purpose
        self._tokens = 0  # the server's last count, plus an estimate of what came since
        self._ever_answered = False
        self._lost_turns = False
        # What the server's refusals have taught.
        self._max_window: int | None = None
        self._max_pictures: int | None = None

    def restore(self, events: Iterable[Event]) -> None:
        """Carry on from what a journal holds."""
        for event in events:
            if is_aside(event) == (self._purpose == "second opinion"):
                self._apply(event)

    def aside(self) -> "Conversation":
        """An empty conversation for a second opinion, which knows the server's limits."""
        aside = Conversation(self._model, self._settings, self._session, "second opinion")
        aside._max_window, aside._max_pictures = self._max_window, self._max_pictures
        return aside

    @property
    def begun(self) -> bool:
        return len(self.messages) > 1

    @property
    def open_reply(self) -> Replied | None:
        """The last reply, if it is not yet wholly answered."""
        starts = turn_starts(self.messages)
        if starts and (starts[-1] == len(self.messages) - 1 or unanswered(self.messages)):
            return cast(Replied, self.messages[starts[-1]])
        return None

    def begin(self, brief: str, tool_description: str | None = None) -> None:
        self._record(
            Prompted(
                purpose=self._purpose, role="system", text=brief, tool_description=tool_description
            )
        )

    def tell(self, text: str, pictures: Sequence[str] = (), call: ToolCall | None = None) -> None:
        """Add a user's message, or the result of a call."""
        prompt = Prompted(
            purpose=self._purpose,
            role="tool" if call else "user",
            text=text,
            pictures=tuple(pictures),
            call_id=call.id if call else None,
        )
        if self._max_pictures is not None:
            prompt = keep_pictures(prompt, self._max_pictures)
        self._record(prompt)

    def ask(self) -> Replied:
        """The model's next reply, with any call that it wrote as text made a real one."""
        reply = self._complete(self._purpose)
        if tool_description(self.messages):
            reply = recover_calls(reply)
        self._record(reply)
        return reply

    def ask_in_words(self, question: str, purpose: Purpose) -> str:
        """A last question. The tool stays on offer, since withdrawing it would spoil the cache.

        After a resume the question, and even its answer, may be there already.
        """
        latest = self.messages[-2:]
        if not any(isinstance(each, Prompted) and each.text == question for each in latest):
            self._record(Prompted(purpose=purpose, role="user", text=question))
        if not (reply := self.open_reply):
            self._record(reply := self._complete(purpose))
        return reply.text.strip() or reply.reasoning.strip()[-LONGEST_THOUGHT:]

    @property
    def full(self) -> bool:
        """It is time to compact: one more turn might leave no room for the summary."""
        if self._lost_turns or self.messages[-1].purpose == "summary":
            return True
        starts = turn_starts(self.messages)
        reserve = min(self._window // 5, 2 * self._settings.max_output_tokens + 8192)
        if not starts or self._tokens < self._window - reserve:
            return False
        # In a window too small for it, compaction must not follow compaction.
        beginning, turns = self.messages[: starts[0]], self.messages[starts[0] :]
        return len(starts) > 2 or estimate_tokens(*turns) > estimate_tokens(*beginning)

    def compact(self, question: str) -> None:
        """End the conversation with the model's summary of it. `begin` comes next."""
        summary = self.ask_in_words(question, "summary")
        self._record(Compacted(summary=summary or self.summary or ""))

    @property
    def _window(self) -> int:
        window = self._model.context_window
        return min(window, self._max_window or window)

    @property
    def _output_cap(self) -> int:
        """Servers refuse a request whose longest reply would not fit."""
        room = self._window * 15 // 16 - self._tokens  # the rest allows for a low estimate
        return min(self._settings.max_output_tokens, max(room, SMALLEST_REPLY))

    def _record(self, event: ModelEvent) -> None:
        self._session.record(event)
        self._apply(event)

    def _apply(self, event: Event) -> None:
        self.messages = apply(self.messages, event)
        match event:
            case Compacted():
                self.summary = event.summary
            case Prompted(role="system"):
                self._tokens, self.replies, self._lost_turns = estimate_tokens(event), 0, False
            case Prompted():
                self._tokens += estimate_tokens(event)
            case Replied(usage=usage):
                self._tokens = usage.input_tokens + usage.output_tokens
                self.replies += 1
                self._ever_answered = True
            case Trimmed():
                self._lost_turns |= event.turns > 0
                self._tokens = min(self._tokens, estimate_tokens(*self.messages))

    def _complete(self, purpose: Purpose) -> Replied:
        while True:
            self._session.check()
            self._fit_pictures()
            request = Request(
                self.messages,
                self._output_cap,
                self._session.journal.log.pictures,
                self._session.check,
                self._note,
                purpose,
            )
            try:
                reply = self._model.complete(request)
            except Rejected as refusal:
                self._note(str(refusal))
                self._shrink(refusal)
            else:
                usage, actions = self._usage(reply), len(self._session.history)
                facts = {"purpose": purpose, "usage": usage, "actions_used": actions}
                return reply.model_copy(update=facts)

    def _usage(self, reply: Replied) -> Usage:
        """Budgets must bind even where the server counts nothing."""
        usage = reply.usage
        if not usage.input_tokens:
            sent, received = estimate_tokens(*self.messages), estimate_tokens(reply)
            usage = Usage(input_tokens=sent, output_tokens=received, estimated=True)
        if prices := self._settings.prices:
            usage = usage.model_copy(update={"cost": prices.cost(usage)})
        return usage

    def _fit_pictures(self) -> None:
        if self._max_pictures is not None and count_pictures(self.messages) > self._max_pictures:
            # Down to half, so that the cached prefix is not broken again at the next picture.
            self._record(Trimmed(purpose=self._purpose, pictures=(self._max_pictures + 1) // 2))

    def _shrink(self, refusal: Rejected) -> None:
        """Make the next request smaller than the refused one, or raise."""
        pictures, starts = count_pictures(self.messages), turn_starts(self.messages)
        longest = max(len(message.text) for message in self.messages[1:])
        refused_cap = self._output_cap
        if isinstance(refusal, TooLong):
            self._max_window = min(self._window, refusal.limit or self._guess_window(bool(starts)))

        if isinstance(refusal, TooManyPictures) and pictures:
            named = refusal.limit is not None and refusal.limit < pictures
            self._max_pictures = refusal.limit if named else pictures // 2
        elif starts:
            # A refusal in unknown words may be an overflow too, or about one of the turns.
            self._record(Trimmed(purpose=self._purpose, turns=self._oldest_third(), pictures=1))
        elif SMALLEST_REPLY < self._output_cap < refused_cap:
            self._note("the window was smaller than thought: asking for a shorter reply")
        elif pictures:
            self._record(Trimmed(purpose=self._purpose, pictures=0))
            if not isinstance(refusal, TooLong) and not self._ever_answered:
                self._max_pictures = 0
        elif isinstance(refusal, TooLong) and longest > 2 * SHORTEST_PROMPT:
            self._record(Trimmed(purpose=self._purpose, characters=longest // 2))
        elif self._ever_answered or self._purpose != "turn":
            raise refusal
        elif isinstance(refusal, TooLong):
            raise UserError(f"{refusal}. Even the brief does not fit: serve a larger context.")
        else:
            raise UserError(f"{refusal}. Check the model's settings and the server's.")

    def _guess_window(self, grew: bool) -> int:
        """What was refused tells the window's size only if less was accepted before."""
        return max(self._tokens if grew else self._window // 2, SMALLEST_GUESSED_WINDOW)

    def _oldest_third(self) -> int:
        """How many turns hold the first third of the turns' tokens."""
        starts = turn_starts(self.messages)
        ends = [*starts[1:], len(self.messages)]
        turns = zip(starts, ends, strict=True)
        sizes = list(accumulate(estimate_tokens(*self.messages[a:b]) for a, b in turns))
        return 1 + sum(3 * size < sizes[-1] for size in sizes)

    def _note(self, text: str) -> None:
        self._session.record(Noted(text=text))
