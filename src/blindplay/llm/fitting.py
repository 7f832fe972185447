"""Finding a smaller form of a refused request. Nothing here is journalled until one succeeds."""

from dataclasses import dataclass, replace
from itertools import accumulate

from blindplay.journal.model_events import Prompted, Purpose, Trimmed
from blindplay.llm.model import Rejected, ReplyTooLong, TooLong, TooManyPictures
from blindplay.llm.transcript import Transcript, apply, count_pictures, estimate_tokens, turn_starts

SMALLEST_GUESSED_WINDOW = 8192
SMALLEST_REPLY = 256  # tokens
USEFUL_REPLY = 2048  # tokens: rather than ask for less, drop turns
SHORTEST_PROMPT = 400  # characters
MOST_GUESSES = 3


@dataclass(frozen=True)
class Limits:
    """What a server takes."""

    window: int
    reply: int  # tokens
    pictures: int | None = None


class Fitting:
    """One request, as it is made smaller."""

    def __init__(self, messages: Transcript, tokens: int, limits: Limits, purpose: Purpose) -> None:
        self.messages = messages
        self.limits = limits
        self.trims: list[Trimmed] = []
        self.guesses = 0  # the refusals whose cause is unknown
        self._tokens = tokens
        self._purpose = purpose
        self._fit_pictures()

    @property
    def guessed(self) -> bool:
        """Whether the request was changed on a guess."""
        return self.guesses > 1

    @property
    def room(self) -> int:
        """Tokens left for the reply. A sixteenth of the window allows for a low estimate."""
        return self.limits.window * 15 // 16 - self._tokens

    @property
    def output_cap(self) -> int:
        """Servers refuse a request whose longest reply would not fit."""
        return min(self.limits.reply, max(self.room, SMALLEST_REPLY))

    def make_room(self, tokens: int) -> None:
        """Drop the oldest turns, but never the last, until a reply of this length fits."""
        while self.room < tokens and len(turn_starts(self.messages)) > 1:
            self._trim(turns=1)

    def shrink(self, refusal: Rejected) -> bool:
        """Answer a refusal, by the smallest loss that might do. False if nothing is left to try."""
        match refusal:
            case TooManyPictures() if pictures := count_pictures(self.messages):
                named = refusal.limit is not None and refusal.limit < pictures
                self._limit_pictures(refusal.limit if named else pictures // 2)
                return True
            case ReplyTooLong() if self.output_cap > SMALLEST_REPLY:
                self.limits = replace(self.limits, reply=refusal.limit or self.output_cap // 2)
                return True
            case TooLong():
                return self._lower_window(refusal) or self._drop_turns() or self._cut_opening()
        return self._guess()

    def _lower_window(self, refusal: TooLong) -> bool:
        """True if that alone may do, because it was only the longest reply that did not fit."""
        refused_cap, has_turns = self.output_cap, bool(turn_starts(self.messages))
        reply_counts = refusal.counts_reply or not has_turns
        if refusal.limit is None:
            guess = self._tokens + (refused_cap * 2 // 3 if reply_counts else 0)
            window = max(guess, SMALLEST_GUESSED_WINDOW)
        else:
            window = refusal.limit
        if window < self.limits.window:
            self.limits = replace(self.limits, window=window)
        elif refusal.counts_reply:  # the window is right, so our estimate of the prompt was low
            self._tokens += max(self.room - refused_cap // 2, 0)
        enough = USEFUL_REPLY if has_turns else SMALLEST_REPLY + 1
        return enough <= self.output_cap < refused_cap

    def _drop_turns(self) -> bool:
        """Drop the turns that hold the first third of the turns' tokens."""
        if not (starts := turn_starts(self.messages)):
            return False
        turns = zip(starts, [*starts[1:], len(self.messages)], strict=True)
        sizes = list(accumulate(estimate_tokens(*self.messages[a:b]) for a, b in turns))
        self._trim(turns=1 + sum(3 * size < sizes[-1] for size in sizes), pictures=1)
        return True

    def _cut_opening(self) -> bool:
        longest = max(len(message.text) for message in self.messages[1:])
        if count_pictures(self.messages):
            self._trim(pictures=0)
        elif longest > 2 * SHORTEST_PROMPT:
            self._trim(characters=longest // 2)
        else:
            return False
        return True

    def _guess(self) -> bool:
        """The same request once more, in case it was chance; then what might be the cause."""
        self.guesses += 1
        if self.guesses == 1:
            return True
        if self.guesses > 1 + MOST_GUESSES:
            return False
        starts = turn_starts(self.messages)
        answered = self.messages[: starts[-1]] if starts else ()
        if count_pictures(self.messages) and not any(
            isinstance(message, Prompted) and message.pictures for message in answered
        ):
            self._limit_pictures(0)
        elif self.guesses == 2 and self.output_cap > 2 * USEFUL_REPLY:
            self.limits = replace(self.limits, reply=2 * USEFUL_REPLY)
        else:
            window = max(self._tokens, SMALLEST_GUESSED_WINDOW)
            self.limits = replace(self.limits, window=min(window, self.limits.window))
            return self._drop_turns()
        return True

    def _limit_pictures(self, most: int | None) -> None:
        self.limits = replace(self.limits, pictures=most)
        self._fit_pictures()

    def _fit_pictures(self) -> None:
        most = self.limits.pictures
        if most is not None and count_pictures(self.messages) > most:
            # Down to half, so that the cached prefix is not broken again at the next picture.
            self._trim(pictures=(most + 1) // 2)

    def _trim(
        self, turns: int = 0, pictures: int | None = None, characters: int | None = None
    ) -> None:
        trim = Trimmed(purpose=self._purpose, turns=turns, pictures=pictures, characters=characters)
        before, self.messages = self.messages, apply(self.messages, trim)
        share = estimate_tokens(*self.messages) / max(estimate_tokens(*before), 1)
        self._tokens = min(self._tokens, round(self._tokens * share))
        self.trims.append(trim)
