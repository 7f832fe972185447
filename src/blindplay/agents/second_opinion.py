"""Advice for a stuck player, from a fresh context that reads the history and cannot act."""

from blindplay.agents.turns import answer, begin
from blindplay.env.env import Env
from blindplay.journal.game_events import Noted
from blindplay.llm.conversation import Conversation
from blindplay.llm.model import ModelUnavailable

TURNS = 4
LONGEST_ADVICE = 3000  # characters


def second_opinion(chat: Conversation, env: Env) -> str:
    """The advice, or nothing: the game goes on without it."""
    try:
        return _ask(chat, env)[:LONGEST_ADVICE]
    except ModelUnavailable as refusal:
        env.session.record(Noted(text=f"no second opinion: {refusal}"))
        return ""


def _ask(chat: Conversation, env: Env) -> str:
    if not chat.begun:
        opening = env.workspace.opening()
        begin(chat, env)
        chat.tell(env.prompts("adviser", turns=TURNS, board=opening.text), opening.pictures)
    while chat.replies < TURNS or (chat.replies == TURNS and chat.open_reply):
        reply = chat.open_reply or chat.ask()
        if reply.text.strip() and not reply.calls:
            return reply.text.strip()
        answer(reply, chat, env)
    return chat.ask_in_words(env.prompts("advise_now"), "second opinion")
