"""A conversation as one sequence of tokens, which knows the ones that the model wrote."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from blindplay import UserError
from blindplay.training.dataset import Json


@dataclass
class TokenSequence:
    """It only grows, so a reply stays in the very tokens that were sampled."""

    tokenizer: Any
    tools: list[Json]
    ids: list[int] = field(default_factory=list)
    written: list[bool] = field(default_factory=list)  # by the model
    logprobs: list[float] = field(default_factory=list)  # at sampling; 0 for the harness's tokens

    def copy(self) -> Self:
        return replace(self, ids=self.ids[:], written=self.written[:], logprobs=self.logprobs[:])

    def prompt(self, messages: Sequence[Json]) -> None:
        """Add the messages after the last reply, and the opening of the next reply."""
        text, end = self._render(messages, opening=True), self.tokenizer.eos_token
        if self.ids:
            # Found by counting ends of turn, since templates rewrite earlier replies.
            last = max(i for i, message in enumerate(messages) if message["role"] == "assistant")
            text = text.split(end, self._render(messages[: last + 1]).count(end))[-1]
            if self.ids[-1] != self.tokenizer.eos_token_id:  # the reply was cut off
                text = end + text
        ids = self._encode(text)
        self.ids += ids
        self.written += [False] * len(ids)
        self.logprobs += [0.0] * len(ids)

    def reply(self, ids: Sequence[int], logprobs: Sequence[float] = ()) -> None:
        self.ids += ids
        self.written += [True] * len(ids)
        self.logprobs += logprobs or [0.0] * len(ids)

    def replay(self, messages: Sequence[Json]) -> None:
        """Fill an empty sequence from a finished conversation."""
        end = self.tokenizer.eos_token
        for place, message in enumerate(messages):
            if message["role"] == "assistant":
                self.prompt(messages[:place])
                before = self._render(messages[:place], opening=True)
                after = self._render(messages[: place + 1])
                reply, ended, _ = after.removeprefix(before).rpartition(end)
                if not after.startswith(before) or not ended:
                    raise UserError(
                        "the model's chat template does not put a reply after its prompt and end "
                        f"it with {end}, so the model's own tokens cannot be told from the rest"
                    )
                self.reply(self._encode(reply + end))

    def _render(self, messages: Sequence[Json], opening: bool = False) -> str:
        text: str = self.tokenizer.apply_chat_template(
            list(messages), tools=self.tools or None, add_generation_prompt=opening, tokenize=False
        )
        return text

    def _encode(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False))
