"""The inductive agent: a model that reasons in English, then inspects and acts through Python."""

from collections.abc import Callable

from blindplay.agents.cut_turn import a_call_failed, advice_is_owed, last_turn, untold_result
from blindplay.agents.prompts import prompt
from blindplay.agents.second_opinion import second_opinion
from blindplay.agents.turns import Patience, answer, begin
from blindplay.env.session import Session
from blindplay.env.workspace import Workspace
from blindplay.llm.conversation import Conversation
from blindplay.llm.model import Model
from blindplay.llm.settings import ModelSettings
from blindplay.llm.transcript import unanswered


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
            if session.resumed:
                self._finish_cut_turn(chat, workspace, session)
            while True:
                patience.next_turn()
                if chat.begun and chat.full:
                    chat.compact(prompt("summarise"))
                if not chat.begun:
                    _begin(chat, workspace)
                reply = chat.ask()
                stuck = answer(reply, chat, workspace, session)
                if stuck:
                    self._consult(chat, chat.aside(), session)

    def _consult(self, chat: Conversation, aside: Conversation, session: Session) -> None:
        with self._open_workspace(session, read_only=True) as workspace:
            advice = second_opinion(aside, workspace, session)
        if advice:
            chat.tell(prompt("advice", advice=advice))

    def _finish_cut_turn(self, chat: Conversation, workspace: Workspace, session: Session) -> None:
        """Take up the journal's conversation, repeating nothing that was played or paid for."""
        events = list(session.journal.log.events())
        chat.restore(events)
        reply, turn = chat.open_reply, last_turn(events)
        if reply and reply.purpose == "turn":
            if result := untold_result(turn):
                chat.tell(result.text, result.pictures, unanswered(chat.messages)[0])
            if answer(reply, chat, workspace, session, failed=a_call_failed(turn)):
                turn = last_turn(list(session.journal.log.events()))
        if advice_is_owed(turn):
            aside = chat.aside()
            aside.restore(turn)
            self._consult(chat, aside, session)


def _begin(chat: Conversation, workspace: Workspace) -> None:
    """The brief and the first report; or, after a compaction, what the model must not forget."""
    if chat.summary is None:
        board = workspace.opening()
        text = board.text
    else:
        memory, board = workspace.memory(), workspace.look()
        text = prompt("carry_on", summary=chat.summary, memory=memory, board=board.text)
    begin(chat, workspace)
    chat.tell(text, board.pictures)
