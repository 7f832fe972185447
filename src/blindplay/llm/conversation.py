"""A conversation with a model: journalled, append-only, and made to fit what the server takes."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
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
from blindplay.llm.fitting import Fitting, Limits
from blindplay.llm.gauge import SUMMARY_TOKENS, ContextGauge
from blindplay.llm.model import (
    BRIEF_THOUGHT,
    Model,
    ModelRefused,
    ModelUnavailable,
    Recorder,
    Rejected,
    Request,
    TooLong,
)
from blindplay.llm.settings import ModelSettings
from blindplay.llm.transcript import (
    Transcript,
    apply,
    calls_as_text,
    count_pictures,
    estimate_tokens,
    is_aside,
    is_fenced_in,
    keep_pictures,
    tool_description,
    turn_starts,
    unanswered,
)

SMALLEST_WINDOW = 6000  # tokens: the brief, a board, a few turns and a summary
LONGEST_THOUGHT = 4000  # characters of reasoning that stand in for a missing answer
ATTEMPTS = 3  # at a reply that is not refused, and at a summary that is whole
PICTURES_A_TURN = 10
THOUGHTS_A_GAME = 10  # where a game's time is limited, one thought gets this share of it


class Conversation:
    """Every change goes through `_record`, so the journal always yields the same messages."""

    def __init__(
        self, model: Model, settings: ModelSettings, recorder: Recorder, purpose: Purpose = "turn"
    ) -> None:
        self.messages: Transcript = ()
        self.summary: str | None = None  # from the last compaction
        self.replies = 0  # since it began, trimmed ones included
        self.model = model
        self._settings = settings
        self._recorder = recorder
        self._purpose = purpose
        self._gauge = ContextGauge()
        self._ever_answered = False
        self._damaged = False  # it has lost something that only a compaction makes good
        self._was_cut_off = False
        self._guessed_last = False
        self._learned = Limits(window=2**62, reply=settings.max_output_tokens)

    def restore(self, events: Iterable[Event]) -> None:
        """Carry on from what a journal holds."""
        for event in events:
            if is_aside(event) == (self._purpose == "second opinion"):
                self._apply(event)

    def learn_from(self, other: "Conversation") -> None:
        """Take over what another conversation has learned of the same server's limits."""
        if other.model is self.model:
            self._learned = other._learned

    @property
    def begun(self) -> bool:
        return len(self.messages) > 1

    @property
    def calls_as_text(self) -> bool:
        """Whether the model was told to write its code in fenced blocks."""
        return calls_as_text(self.messages)

    @property
    def open_reply(self) -> Replied | None:
        """The last reply, if it is not yet wholly answered."""
        starts = turn_starts(self.messages)
        if starts and (starts[-1] == len(self.messages) - 1 or unanswered(self.messages)):
            return cast(Replied, self.messages[starts[-1]])
        return None

    def begin(
        self,
        brief: str,
        tool: str | None = None,
        calls_as_text: bool = False,
        keep_turns: bool = False,
    ) -> None:
        """`tool` describes the tool. With `calls_as_text` there is none, and the brief says so.

        With `keep_turns` the conversation goes on, under this brief if it had another.
        """
        system = Prompted(
            purpose=self._purpose,
            role="system",
            text=brief,
            tool_description=tool,
            calls_as_text=calls_as_text,
            keeps_turns=keep_turns,
        )
        if not keep_turns or (brief, tool) != (
            self.messages[0].text,
            tool_description(self.messages),
        ):
            self._record(system)

    def tell(self, text: str, pictures: Sequence[str] = (), call: ToolCall | None = None) -> None:
        """Add a user's message, or the result of a call."""
        prompt = Prompted(
            purpose=self._purpose,
            role="tool" if call else "user",
            text=text,
            pictures=tuple(pictures),
            call_id=call.id if call else None,
        )
        if (most := self.model.traits.max_pictures) is not None:
            prompt = keep_pictures(prompt, max(most - count_pictures(self.messages), 0))
        if self._learned.pictures is not None:
            prompt = keep_pictures(prompt, self._learned.pictures)
        self._record(prompt)

    def ask(self, may_forget: bool = False) -> Replied:
        """The model's next reply, with any call that it wrote as text made a real one.

        A caller that never compacts sets `may_forget`, and a full window loses its older half.
        """
        fitting = self._fitting()
        if may_forget and fitting.room < min(self._gauge.summary_room, fitting.limits.window // 4):
            fitting.make_room(fitting.limits.window // 2)
        reply = self._complete(fitting, self._purpose, hurry=self._was_cut_off)
        written = reply
        if tool_description(self.messages) or self.calls_as_text:
            reply = recover_calls(reply)
        if self.calls_as_text and all(is_fenced_in(written.text, call) for call in reply.calls):
            # As it was written, it is still in the server's cache.
            reply = reply.model_copy(update={"text": written.text})
        self._accept(reply, fitting)
        return reply

    def ask_in_words(self, question: str, purpose: Purpose) -> str:
        """A last question. The tool stays on offer, since withdrawing it would spoil the cache.

        After a resume the question, and even its answer, may be there already.
        """
        latest = self.messages[-2:]
        if not any(isinstance(each, Prompted) and each.text == question for each in latest):
            self._record(Prompted(purpose=purpose, role="user", text=question))
        room, attempt = min(SUMMARY_TOKENS, self._limits.window // 10), 0
        while not (reply := self.open_reply):
            fitting, attempt = self._fitting(), attempt + 1
            fitting.make_room(min(room, fitting.limits.reply, fitting.limits.window // 2))
            reply = self._complete(fitting, purpose, hurry=attempt > 1)
            whole = _answer(reply) and not reply.cut_off
            if whole or attempt == ATTEMPTS:
                self._accept(reply, fitting)
            else:
                self._drop(reply, fitting, purpose)
                if reply.cut_off and attempt > 1:  # closing the thinking was not enough
                    room = 2 * fitting.output_cap + SUMMARY_TOKENS
        thought = "" if reply.cut_off else reply.reasoning.strip()[-LONGEST_THOUGHT:]
        return _answer(reply) or thought

    @property
    def full(self) -> bool:
        """It is time to compact: one more turn might leave no room for the summary."""
        if self._damaged or self.messages[-1].purpose == "summary":
            return True
        if not (starts := turn_starts(self.messages)):
            return False
        most = self.model.traits.max_pictures
        if most and count_pictures(self.messages) > max(most - PICTURES_A_TURN, most // 2):
            return True  # dropping pictures would void the signatures of later thinking
        limits = self._limits
        if self._gauge.tokens < limits.window - self._gauge.reserve(limits.window, limits.reply):
            return False
        # In a window too small for it, compaction must not follow compaction.
        beginning, turns = self.messages[: starts[0]], self.messages[starts[0] :]
        return len(starts) > 2 or estimate_tokens(*turns) > estimate_tokens(*beginning)

    def compact(self, question: str) -> None:
        """End the conversation with the model's summary of it. `begin` comes next."""
        summary = self.ask_in_words(question, "summary")
        self._record(Compacted(summary=summary or self.summary or ""))

    @property
    def _limits(self) -> Limits:
        learned, traits = self._learned, self.model.traits
        pictures = 0 if traits.max_pictures == 0 else learned.pictures  # another model saw those
        return Limits(min(learned.window, traits.window), learned.reply, pictures)

    def _fitting(self) -> Fitting:
        return Fitting(self.messages, self._gauge.tokens, self._limits, self._purpose)

    def _record(self, event: ModelEvent) -> None:
        self._recorder.record(event)
        self._apply(event)

    def _apply(self, event: Event) -> None:
        self.messages = apply(self.messages, event)
        self._gauge.add(event, self.messages)
        match event:
            case Compacted():
                self.summary = event.summary
            case Prompted(role="system", keeps_turns=False):
                self.replies, self._damaged = 0, False
            case Replied(dropped=False):
                self.replies += 1
                self._ever_answered, self._was_cut_off = True, event.cut_off
            case Trimmed():
                signed = any(isinstance(each, Replied) and each.signed for each in self.messages)
                self._damaged |= event.turns > 0 or signed

    def _complete(self, fitting: Fitting, purpose: Purpose, hurry: bool) -> Replied:
        """A reply to the request, or to a smaller form of it. `hurry` closes the thinking."""
        refusals = 0
        while True:
            self._recorder.check()
            try:
                reply = self.model.complete(self._request(fitting, purpose, hurry))
            except Rejected as refusal:
                self._note(str(refusal))
                if not fitting.shrink(refusal):
                    raise self._give_up(refusal) from None
                continue
            if not reply.refusal:
                return self._counted(reply, fitting, purpose)
            self._drop(reply, fitting, purpose)
            if (refusals := refusals + 1) == ATTEMPTS:
                raise ModelRefused(f"the model or its provider refused to answer ({reply.refusal})")

    def _request(self, fitting: Fitting, purpose: Purpose, hurry: bool) -> Request:
        cap, seconds = fitting.output_cap, self._recorder.time_limit
        budget = None
        if hurry:
            budget = min(BRIEF_THOUGHT, cap // 4)
        elif purpose == "summary" and cap < 2 * self._gauge.summary_room:
            budget = max(cap - SUMMARY_TOKENS, cap // 4)
        return Request(
            fitting.messages,
            cap,
            self._recorder.pictures,
            self._recorder.check,
            self._note,
            purpose,
            thinking_budget=budget,
            thinking_seconds=seconds and seconds / THOUGHTS_A_GAME,
            drop=partial(self._drop, fitting=fitting, purpose=purpose),
        )

    def _give_up(self, refusal: Rejected) -> Exception:
        if self._ever_answered or self._purpose != "turn":
            return ModelUnavailable(f"{refusal}. The conversation is kept whole for `resume`.")
        if isinstance(refusal, TooLong):
            return UserError(f"{refusal}. Even the brief does not fit: serve a larger context.")
        return UserError(f"{refusal}. Check the model's settings and the server's.")

    def _accept(self, reply: Replied, fitting: Fitting) -> None:
        """Record a reply, and what its success shows of the server."""
        # A smaller request may succeed by chance, so a guess counts only if it holds twice running.
        proven = not fitting.guessed or self._guessed_last
        self._guessed_last = fitting.guessed
        if proven:
            if fitting.limits != self._limits:
                self._learned = fitting.limits
            for trim in fitting.trims:
                self._record(trim)
        else:
            self._note("a smaller request was answered; the next one is whole again")
        self._record(reply)
        if proven and not reply.usage.estimated:
            self._notice_silent_cut(fitting.messages, reply)

    def _notice_silent_cut(self, sent: Transcript, reply: Replied) -> None:
        window = self._gauge.silent_cut(sent, reply.usage.input_tokens, self.model.traits.may_cut)
        if window is None or reply.purpose == "summary":
            return
        found = f"the model server silently cuts prompts to about {window:,} tokens"
        if window < SMALLEST_WINDOW:
            raise UserError(
                f"{found}, too few to play in. Serve a larger context, 32,768 or more (for Ollama, "
                "set OLLAMA_CONTEXT_LENGTH), and resume the run."
            )
        self._note(f"{found}, so that is now taken as its window")
        self._learned = replace(self._learned, window=window)
        self._gauge.tokens = max(window, estimate_tokens(*self.messages))
        self._damaged = True

    def _drop(self, reply: Replied, fitting: Fitting, purpose: Purpose) -> None:
        """Record a reply that was paid for, and is no part of the conversation."""
        self._record(self._counted(reply, fitting, purpose).model_copy(update={"dropped": True}))

    def _counted(self, reply: Replied, fitting: Fitting, purpose: Purpose) -> Replied:
        """Budgets must bind even where the server counts nothing."""
        usage = reply.usage
        if not usage.input_tokens:
            sent, received = estimate_tokens(*fitting.messages), estimate_tokens(reply)
            usage = Usage(input_tokens=sent, output_tokens=received, estimated=True)
        if prices := self._settings.prices:
            usage = usage.model_copy(update={"cost": prices.cost(usage)})
        facts = {"purpose": purpose, "usage": usage, "actions_used": self._recorder.actions_used}
        return reply.model_copy(update=facts)

    def _note(self, text: str) -> None:
        self._recorder.record(Noted(text=text))


def _answer(reply: Replied) -> str:
    """The text, less any thinking that came in it. A cut reply may be nothing but thinking."""
    _, closed, answer = reply.text.rpartition("</think>")
    return "" if reply.cut_off and not (closed or reply.reasoning) else answer.strip()
