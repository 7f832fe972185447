"""Episodes played side by side by the model in training, whose replies are sampled in batches."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

from blindplay import Episode, Request
from blindplay.training.dataset import Json
from blindplay.training.token_sequence import TokenSequence


class Sample(NamedTuple):
    ids: list[int]
    logprobs: list[float]


type Sampler = Callable[[Sequence[list[int]], Sequence[int]], list[Sample]]  # prompts and limits


class Prompt(NamedTuple):
    request: Request
    tokens: TokenSequence
    goes_on: bool  # it extends the rollout's last sequence


def roll_out(
    episodes: Sequence[Episode], tokenizer: Any, window: int, sample: Sampler
) -> list["Rollout"]:
    """Waiting for every episode makes the batches large, and the same in every run."""
    rollouts = [Rollout(episode, tokenizer, window) for episode in episodes]
    with ExitStack() as playing:
        for episode in episodes:
            playing.enter_context(episode)
        live = rollouts
        while asking := {each: prompt for each in live if (prompt := each.next_prompt())}:
            live, prompts = list(asking), asking.values()
            limits = [prompt.request.max_output_tokens for prompt in prompts]
            samples = sample([prompt.tokens.ids for prompt in prompts], limits)
            for rollout, prompt, reply in zip(live, prompts, samples, strict=True):
                rollout.answer(prompt, reply)
    return rollouts


class Rollout:
    """An episode, and the very tokens that the model read and wrote in it."""

    def __init__(self, episode: Episode, tokenizer: Any, window: int) -> None:
        self.episode = episode
        self.sequences: list[TokenSequence] = []  # several, if it was compacted or trimmed
        self._tokenizer = tokenizer
        self._window = window
        self._answered: list[Json] = []  # by the last sequence's last reply

    def next_prompt(self) -> Prompt | None:
        while request := self.episode.request():
            goes_on = self._goes_on(request)
            new = TokenSequence(self._tokenizer, request.tools)
            tokens = self.sequences[-1].copy() if goes_on else new
            tokens.prompt(request.messages)
            if len(tokens.ids) + request.max_output_tokens <= self._window:
                return Prompt(request, tokens, goes_on)
            self.episode.refuse()  # as a server does, and not a reply cut short
        return None

    def answer(self, prompt: Prompt, sample: Sample) -> None:
        read, ended = len(prompt.tokens.ids), sample.ids[-1] == self._tokenizer.eos_token_id
        prompt.tokens.reply(*sample)
        if prompt.request.purpose != "second opinion":
            self._answered = prompt.request.messages
            self.sequences[len(self.sequences) - prompt.goes_on :] = [prompt.tokens]
        text = self._tokenizer.decode(sample.ids[: len(sample.ids) - ended])
        self.episode.reply(
            text, cut_off=not ended, input_tokens=read, output_tokens=len(sample.ids)
        )

    def _goes_on(self, request: Request) -> bool:
        known = len(self._answered)
        extends = 0 < known < len(request.messages) and request.messages[:known] == self._answered
        return extends and request.purpose != "second opinion"
