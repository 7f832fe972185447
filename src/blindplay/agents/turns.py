"""What follows a model's reply: its calls are run and answered, and idling is limited."""

from blindplay.agents.prompts import prompt
from blindplay.core.errors import Stop
from blindplay.journal.model_events import Replied
from blindplay.llm.conversation import Conversation
from blindplay.llm.transcript import unanswered
from blindplay.session.session import Session
from blindplay.workspace.workspace import Workspace

MAX_CALLS = 8  # in one reply; a model caught in a loop writes hundreds


class Patience:
    """Ends a game in which the model has stopped acting, where no action budget ever would."""

    def __init__(self, session: Session, max_idle_turns: int) -> None:
        self._session = session
        self._limit = max_idle_turns
        self._actions = len(session.history)
        self._idle_turns = 0

    def next_turn(self) -> None:
        """Raise `Stop` unless there is to be another turn."""
        self._session.check()
        if len(self._session.history) > self._actions:
            self._actions, self._idle_turns = len(self._session.history), 0
        if self._idle_turns >= self._limit:
            raise Stop("stalled")
        self._idle_turns += 1


def answer(reply: Replied, chat: Conversation, workspace: Workspace, session: Session) -> bool:
    """Run a reply's calls, each once and in order. True if a second opinion is wanted."""
    if not reply.calls:
        alert = workspace.idle(reply.text)
        chat.tell(prompt("no_call", reply=reply, alert=alert.text))
        return alert.wants_second_opinion
    stuck = False
    for call in unanswered(chat.messages):
        number = reply.calls.index(call)
        why: str | None = call.problem
        if number >= MAX_CALLS:
            why = "too many"
        elif any(step.outcome for step in session.history[reply.actions_used :]):
            why = "overtaken"  # it was written for a board that is gone
        if why:
            chat.tell(prompt("not_run", why=why), call=call)
            continue
        if session.halted:
            session.check()
        result = workspace.run(call.code, "" if number else reply.text)
        chat.tell(result.text, result.pictures, call)
        stuck |= result.wants_second_opinion
    return stuck
