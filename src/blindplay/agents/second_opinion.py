"""Advice for a stuck player, from a fresh context that reads the history and cannot act."""

from blindplay.agents.prompts import prompt
from blindplay.agents.turns import answer, begin
from blindplay.env.session import Session
from blindplay.env.workspace import Workspace
from blindplay.journal.game_events import Noted
from blindplay.llm.conversation import Conversation
from blindplay.llm.model import ModelUnavailable

TURNS = 4
LONGEST_ADVICE = 3000  # characters


def second_opinion(chat: Conversation, workspace: Workspace, session: Session) -> str:
    """The advice, or nothing: the game goes on without it."""
    try:
        return _ask(chat, workspace, session)[:LONGEST_ADVICE]
    except ModelUnavailable as refusal:
        session.record(Noted(text=f"no second opinion: {refusal}"))
        return ""


def _ask(chat: Conversation, workspace: Workspace, session: Session) -> str:
    if not chat.begun:
        opening = workspace.opening()
        begin(chat, workspace)
        chat.tell(prompt("adviser", turns=TURNS, board=opening.text), opening.pictures)
    while chat.replies < TURNS or (chat.replies == TURNS and chat.open_reply):
        reply = chat.open_reply or chat.ask()
        if reply.text.strip() and not reply.calls:
            return reply.text.strip()
        answer(reply, chat, workspace, session)
    return chat.ask_in_words(prompt("advise_now"), "second opinion")
