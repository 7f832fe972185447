"""What follows a model's reply: its calls are run and answered, and idling is limited."""

from blindplay.agents.prompts import prompt
from blindplay.core.errors import Stop
from blindplay.env.session import Session
from blindplay.env.workspace import Workspace
from blindplay.journal.model_events import Replied
from blindplay.llm.calls import as_python
from blindplay.llm.conversation import Conversation
from blindplay.llm.transcript import unanswered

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


def begin(chat: Conversation, workspace: Workspace) -> None:
    """Give the brief and offer the tool, or ask for fenced code where the template needs that."""
    if chat.model.traits.drops_calls:
        brief = prompt("fenced", brief=workspace.brief, tool=workspace.tool_description)
        chat.begin(brief, calls_as_text=True)
    else:
        chat.begin(workspace.brief, workspace.tool_description)


def answer(
    reply: Replied, chat: Conversation, workspace: Workspace, session: Session, failed: bool = False
) -> bool:
    """Run a reply's calls, each once and in order. True if a second opinion is wanted.

    `failed` says that one of them failed before a resume.
    """
    if not reply.calls:
        alert = workspace.idle(reply.text)
        chat.tell(prompt("no_call", reply=reply, fenced=chat.calls_as_text, alert=alert.text))
        return alert.wants_second_opinion
    stuck = False
    for call in unanswered(chat.messages):
        number = [each.id for each in reply.calls].index(call.id)
        why: str | None = call.problem
        if number >= MAX_CALLS:
            why = "too many"
        elif any(step.outcome for step in session.history[reply.actions_used :]):
            why = "overtaken"  # it was written for a board that is gone
        elif failed or any(earlier.problem for earlier in reply.calls[:number]):
            why = why or "after a failure"  # it was written on the earlier one's success
        if why:
            meant = as_python(call) if why == "unknown tool" else None
            chat.tell(prompt("not_run", why=why, meant=meant, fenced=chat.calls_as_text), call=call)
            continue
        if session.halted:
            session.check()
        result = workspace.run(call.code, "" if number else reply.text, same_turn=number > 0)
        chat.tell(result.text, result.pictures, call)
        stuck, failed = stuck or result.wants_second_opinion, result.failed
    return stuck
