"""A baseline: a model that maps frames straight to the next action, with no code and no notes."""

import re

from blindplay.agents.prompts import prompt
from blindplay.agents.turns import Patience
from blindplay.core.actions import NAMES, RESET
from blindplay.core.errors import Refused
from blindplay.core.palette import PALETTE
from blindplay.env.session import Session
from blindplay.journal.model_events import Replied
from blindplay.llm.conversation import Conversation
from blindplay.llm.model import Model
from blindplay.llm.settings import ModelSettings
from blindplay.perception.pictures import picture, png
from blindplay.perception.text import text
from blindplay.settings.workspace import WorkspaceSettings

RECENT_STEPS = 20

_ACTION = re.compile(
    rf"\bclick\D{{0,12}}(\d+)\D{{1,12}}(\d+)|\b({'|'.join(NAMES)})\b", re.IGNORECASE
)
_MARK = re.compile(r"\baction\W{0,3}:", re.IGNORECASE)


class TransductiveAgent:
    """Each request stands alone: nothing that the model wrote is shown to it again."""

    def __init__(self, model: Model, settings: ModelSettings, view: WorkspaceSettings) -> None:
        self._model = model
        self._settings = settings
        self._view = view

    def play(self, session: Session) -> None:
        chat = Conversation(self._model, self._settings, session)
        patience = Patience(session, self._settings.max_idle_turns)
        brief = prompt("transductive_brief", colours=zip(self._view.symbols, PALETTE, strict=True))
        refusal = _resume(session)
        while True:
            patience.next_turn()
            if session.obs.state == "dead":  # there is nothing to choose
                session.act(RESET)
                continue
            chat.begin(brief)
            chat.tell(*self._show(session, refusal))
            refusal = _play(chat.ask(), session)

    def _show(self, session: Session, refusal: str | None) -> tuple[str, list[str]]:
        obs, recent, symbols = session.obs, session.history[-RECENT_STEPS:], self._view.symbols
        changed = recent and recent[-1].effect == "board" and recent[-1].level == obs.level
        words = prompt(
            "transductive_turn",
            obs=obs,
            recent=recent,
            before=text(recent[-1].before, symbols=symbols) if changed else None,
            board=text(obs.grid, symbols=symbols),
            refusal=refusal,
            unseen=session.unseen,
            notices=session.take_notices(),
        )
        if not self._view.pictures:
            return words, []
        return words, [session.journal.save_picture(png(picture(obs.grid)))]


def _resume(session: Session) -> str | None:
    """Catch up with the journal, and play its last reply if that was never played."""
    session.catch_up()
    events = session.journal.log.events()
    replies = [event for event in events if isinstance(event, Replied) and not event.dropped]
    if replies and replies[-1].actions_used == len(session.history):
        return _play(replies[-1], session)
    return None


def _play(reply: Replied, session: Session) -> str | None:
    """Play the reply's action, or return why that could not be done."""
    try:
        session.act(chosen_action(reply))
    except Refused as refusal:
        return str(refusal)
    return None


def chosen_action(reply: Replied) -> str:
    """The action after the last `ACTION:`, or else the last one named in the reply."""
    *before, last = _MARK.split(reply.text.rpartition("</think>")[2])
    named = _ACTION.findall(last)
    if not named or (reply.cut_off and not before):
        raise Refused("it did not end with an action")
    row, col, name = named[0] if before else named[-1]
    return name or f"click({row}, {col})"
