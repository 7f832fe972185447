"""The inductive agent: a model that reasons in English, then inspects and acts through Python."""

from collections.abc import Callable

from blindplay.agents.prompts import prompt
from blindplay.agents.second_opinion import second_opinion
from blindplay.agents.turns import Patience, answer
from blindplay.llm.conversation import Conversation
from blindplay.llm.model import Model
from blindplay.llm.settings import ModelSettings
from blindplay.llm.transcript import unanswered
from blindplay.session.session import Session
from blindplay.workspace.workspace import Workspace


class InductiveAgent:
    def __init__(
        self, model: Model, settings: ModelSettings, open_workspace: Callable[..., Workspace]
    ) -> None:
        self._model = model
        self._settings = settings
        self._open_workspace = open_workspace

    def play(self, session: Session) -> None:
        chat = Conversation(self._model, self._settings, session)
        patience = Patience(session, self._settings.max_idle_turns)
        with self._open_workspace(session) as workspace:
            _open(chat, workspace, session)
            while True:
                patience.next_turn()
                if chat.full:
                    _compact(chat, workspace)
                reply = chat.ask()
                stuck = answer(reply, chat, workspace, session)
                if stuck:
                    self._consult(chat, session)

    def _consult(self, chat: Conversation, session: Session) -> None:
        session.check()
        with self._open_workspace(session, read_only=True) as workspace:
            advice = second_opinion(chat.aside(), workspace, session)
        if advice:
            chat.tell(prompt("advice", advice=advice))


def _open(chat: Conversation, workspace: Workspace, session: Session) -> None:
    """Begin the conversation, or pick up the one that the journal holds."""
    chat.restore(session.journal.log.events())
    if len(chat.messages) < 2 and chat.summary is not None:  # cut short while compacting
        _carry_on(chat, workspace)
        return
    if not chat.messages:
        chat.begin(workspace.brief, workspace.tool_description)
    for call in unanswered(chat.messages):
        chat.tell(prompt("not_run", why="interrupted"), call=call)
    opening = workspace.opening()
    chat.tell(opening.text, opening.pictures)


def _compact(chat: Conversation, workspace: Workspace) -> None:
    chat.compact(prompt("summarise"))
    _carry_on(chat, workspace)


def _carry_on(chat: Conversation, workspace: Workspace) -> None:
    memory, board = workspace.memory(), workspace.look()
    chat.begin(workspace.brief, workspace.tool_description)
    text = prompt("carry_on", summary=chat.summary, memory=memory, board=board.text)
    chat.tell(text, board.pictures)
