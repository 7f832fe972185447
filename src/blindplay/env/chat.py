"""The run's model, as a user's own agent talks to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from blindplay.journal.log import Writer
from blindplay.llm.calls import recover_calls
from blindplay.llm.conversation import Conversation


@dataclass(frozen=True)
class Answer:
    text: str
    reasoning: str
    code: str  # the Python in it, from fenced blocks or a call's markup; empty if there is none


class Chat:
    """Every message is journalled, and every reply counts towards the budgets."""

    def __init__(self, conversation: Conversation, journal: Writer) -> None:
        self._conversation = conversation
        self._journal = journal

    def begin(self, system: str) -> None:
        """Start a conversation afresh, with this system message."""
        self._conversation.begin(system)

    def ask(self, text: str, pictures: Sequence[str | Path] = ()) -> Answer:
        """Add a message, with any PNG files, and wait for the reply. Raises `Stop` as `act` does.

        When the conversation outgrows the window, its oldest turns are dropped.
        """
        if not self._conversation.messages:
            self.begin("You are playing a game.")
        names = [self._journal.save_picture(Path(picture).read_bytes()) for picture in pictures]
        self._conversation.tell(text, names)
        reply = self._conversation.ask(may_forget=True)
        code = "\n".join(call.code for call in recover_calls(reply).calls if not call.problem)
        return Answer(reply.text, reply.reasoning, code)
