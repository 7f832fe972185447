"""Episodes played side by side by the model in training, whose replies are sampled in batches."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any, NamedTuple

from blindplay.core.errors import Stop
from blindplay.journal.model_events import Replied, Usage
from blindplay.journal.rewards import Terms
from blindplay.journal.run import EpisodeSpec, Run
from blindplay.llm.model import Message, Request, TooLong, Traits
from blindplay.training.chat import chat_messages, chat_tools
from blindplay.training.episodes import play_episode
from blindplay.training.recipe import Recipe
from blindplay.training.token_sequence import TokenSequence


class Sample(NamedTuple):
    ids: list[int]
    logprobs: list[float]


type Sampler = Callable[[Sequence[list[int]], Sequence[int]], list[Sample]]  # prompts and limits


@dataclass(frozen=True)
class Rollout:
    terms: Terms
    tapes: list[TokenSequence]  # several, if the conversation was compacted or trimmed


def roll_out(
    recipe: Recipe, run: Run, entries: Sequence[EpisodeSpec], tokenizer: Any, sample: Sampler
) -> list[Rollout]:
    """Each episode has a thread and a sandbox. The model is only ever run by this thread."""
    players = [_Player(tokenizer, recipe.play.context_window or 0) for _ in entries]
    with ThreadPoolExecutor(len(entries), "episode") as pool:
        episodes = [
            player.start(pool, recipe, run, entry)
            for player, entry in zip(players, entries, strict=True)
        ]
        try:
            _serve(players, sample)
        finally:
            for player in players:
                player.answers.put(None)
    return [Rollout(e.result(), p.tapes) for e, p in zip(episodes, players, strict=True)]


def _serve(players: Sequence["_Player"], sample: Sampler) -> None:
    """Waiting for every player makes the batches large, and the same in every run."""
    while asking := {player: asked for player in players if (asked := player.questions.get())}:
        players = list(asking)
        prompts, limits = zip(*asking.values(), strict=True)
        for player, answer in zip(players, sample(prompts, limits), strict=True):
            player.answers.put(answer)


class _Player:
    """The `Model` of one episode. None in either queue means that the other side has finished."""

    def __init__(self, tokenizer: Any, context_window: int) -> None:
        self.traits = Traits(context_window)
        self.tapes: list[TokenSequence] = []
        self.questions: SimpleQueue[tuple[list[int], int] | None] = SimpleQueue()
        self.answers: SimpleQueue[Sample | None] = SimpleQueue()
        self._tokenizer = tokenizer
        self._asked: Sequence[Message] = ()  # what the last tape's last reply answered

    def start(
        self, pool: ThreadPoolExecutor, recipe: Recipe, run: Run, entry: EpisodeSpec
    ) -> Future[Terms]:
        episode = pool.submit(play_episode, recipe, run, entry, self)
        episode.add_done_callback(lambda _: self.questions.put(None))
        return episode

    def complete(self, request: Request) -> Replied:
        messages = request.messages
        aside = request.purpose == "second opinion"
        goes_on = bool(self.tapes) and not aside and self._continues(messages)
        tape = (
            self.tapes[-1].copy()
            if goes_on
            else TokenSequence(self._tokenizer, chat_tools(messages))
        )
        tape.prompt(chat_messages(messages))
        read, longest = len(tape.ids), request.max_output_tokens
        if read + longest > self.traits.window:  # as a server does, and not a reply cut short
            raise TooLong(f"{read + longest} tokens overflow the window", self.traits.window)
        self.questions.put((tape.ids, longest))
        if not (sample := self.answers.get()):
            raise Stop("interrupted")
        tape.reply(*sample)
        if not aside:
            self._asked = messages
            self.tapes[len(self.tapes) - goes_on :] = [tape]
        return self._reply(sample.ids, read)

    def _continues(self, messages: Sequence[Message]) -> bool:
        known = len(self._asked)
        return len(messages) > known and messages[:known] == self._asked

    def _reply(self, ids: list[int], read: int) -> Replied:
        """Calls stay in the text, where the conversation finds them as it does for any server."""
        ended = ids[-1] == self._tokenizer.eos_token_id
        reasoning, _, text = self._tokenizer.decode(ids[: len(ids) - ended]).rpartition("</think>")
        return Replied(
            reasoning=reasoning.removeprefix("<think>").strip(),
            text=text.strip(),
            cut_off=not ended,
            usage=Usage(input_tokens=read, output_tokens=len(ids)),
        )
