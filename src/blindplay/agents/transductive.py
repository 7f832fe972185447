"""A baseline: a model that maps frames straight to the next action, with no code and no notes."""

import re

from blindplay.agents.turns import Patience
from blindplay.core.actions import NAMES, RESET
from blindplay.core.errors import Refused
from blindplay.core.palette import PALETTE
from blindplay.env.env import Env
from blindplay.journal.model_events import Replied
from blindplay.perception.pictures import picture, png
from blindplay.perception.text import text

RECENT_STEPS = 20

_ACTION = re.compile(
    rf"\bclick\D{{0,12}}(\d+)\D{{1,12}}(\d+)|\b({'|'.join(NAMES)})\b", re.IGNORECASE
)
_MARK = re.compile(r"\baction\W{0,3}:", re.IGNORECASE)


class TransductiveAgent:
    """Each request stands alone: nothing that the model wrote is shown to it again."""

    def play(self, env: Env) -> None:
        chat, patience = env.conversation(), Patience(env)
        colours = list(zip(env.settings.symbols, PALETTE, strict=True))
        brief = env.prompts("transductive_brief", colours=colours)
        refusal = _finish_cut_turn(env)
        while True:
            patience.next_turn()
            if env.obs.state == "dead":  # there is nothing to choose
                env.act(RESET)
                continue
            chat.begin(brief)
            chat.tell(*_show(env, refusal))
            refusal = _play(chat.ask(), env)


def _show(env: Env, refusal: str | None) -> tuple[str, list[str]]:
    obs, recent, symbols = env.obs, env.history[-RECENT_STEPS:], env.settings.symbols
    changed = recent and recent[-1].effect == "board" and recent[-1].level == obs.level
    words = env.prompts(
        "transductive_turn",
        obs=obs,
        recent=recent,
        before=text(recent[-1].before, symbols=symbols) if changed else None,
        board=text(obs.grid, symbols=symbols),
        refusal=refusal,
        unseen=env.session.unseen,
        notices=env.session.take_notices(),
    )
    if not env.settings.pictures:
        return words, []
    return words, [env.session.journal.save_picture(png(picture(obs.grid)))]


def _finish_cut_turn(env: Env) -> str | None:
    """After a resume, play the journal's last reply if that was never played."""
    replies = [
        each for each in env.session.events() if isinstance(each, Replied) and not each.dropped
    ]
    if replies and replies[-1].actions_used == len(env.history):
        return _play(replies[-1], env)
    return None


def _play(reply: Replied, env: Env) -> str | None:
    """Play the reply's action, or return why that could not be done."""
    try:
        env.act(chosen_action(reply))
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
