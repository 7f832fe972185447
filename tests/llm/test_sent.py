import gc
import weakref
from unittest.mock import patch

import pytest

from blindplay.journal.model_events import Prompted
from blindplay.llm import client, wire
from blindplay.llm.model import Request
from tests.support.model_server import call, in_order, say

ANSWERS = (call("a = 1"), call("b", "c", reasoning="Hm."), say("<think>So.</think>Yes."), call("d"))


def converse(chat, picture):
    for _ in ANSWERS:
        for made in chat.ask().calls or [None]:
            chat.tell("ran", [picture], made)


@pytest.mark.req("LLM-13")
def test_a_request_converts_only_its_last_turn_and_equals_one_converted_whole(
    talk, session, picture
):
    chat, server = talk(in_order(*ANSWERS))
    converse(chat, picture)
    request = Request(chat.messages, 100, session.journal.log.pictures)
    with patch.object(wire, "messages", side_effect=wire.messages) as converted:
        chat.ask()
    assert converted.call_args.args[0].messages == request.messages[-2:]
    client.connect(server.settings()).complete(request)
    assert server.requests[-2].messages == server.requests[-1].messages


@pytest.mark.req("LLM-13")
def test_a_changed_beginning_is_sent_as_changed_and_an_ended_conversation_is_forgotten(talk):
    _, server = talk(in_order(say("Yes.")))
    model = client.connect(server.settings())
    system, old, new, last = (Prompted(role="user", text=text) for text in "sonl")
    reply = model.complete(Request((system, old, last), 100))
    model.complete(Request((system, new, last, reply, Prompted(role="user", text="more")), 100))
    assert server.requests[-1].text == "s\nn\nl\nYes.\nmore"
    remembered = weakref.ref(new)
    del new
    model.complete(Request((system,), 100))  # the event loop holds its last request
    gc.collect()
    assert remembered() is None
