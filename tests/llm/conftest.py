from contextlib import ExitStack

import pytest

from blindplay.llm import client
from blindplay.llm.conversation import Conversation
from tests.support.model_server import ModelServer
from tests.support.sessions import open_session


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr(client, "FIRST_PAUSE", 0.001)


@pytest.fixture
def session(tmp_path):
    return open_session(tmp_path, "maze-mini")


@pytest.fixture
def talk(session):
    """Opens a scripted server, and a conversation with it that is ready for `ask`."""
    with ExitStack() as stack:

        def open_chat(script, card=None, opening="Play.", pictures=(), routes=None, **overrides):
            server = stack.enter_context(ModelServer(script, card=card, routes=routes))
            settings = server.settings(**overrides)
            chat = Conversation(client.connect(settings), settings, session)
            chat.begin("The brief.", "Runs Python.")
            chat.tell(opening, pictures)
            return chat, server

        yield open_chat


@pytest.fixture
def picture(session):
    return session.journal.save_picture(b"\x89PNG\r\n\x1a\n")
