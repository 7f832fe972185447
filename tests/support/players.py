"""Model agents playing a practice game against a scripted server."""

from dataclasses import dataclass
from functools import partial

from blindplay.agents.inductive import InductiveAgent
from blindplay.core.errors import Stop
from blindplay.env.session import Session
from blindplay.env.workspace import Workspace
from blindplay.llm.client import connect
from blindplay.settings.workspace import WorkspaceSettings
from tests.support.model_server import ModelServer, Seen
from tests.support.sessions import open_session


@dataclass
class Played:
    reason: str
    session: Session
    requests: list[Seen]

    @property
    def actions(self):
        return [step.action for step in self.session.history]

    def events(self, kind=object):
        return [event for event in self.session.journal.log.events() if isinstance(event, kind)]


def inductive(model, settings, **workspace):
    opener = partial(Workspace, settings=WorkspaceSettings(**{"sandbox": "none", **workspace}))
    return InductiveAgent(model, settings, opener)


def play_out(agent, session):
    """Play until the game stops, and return the reason."""
    try:
        agent.play(session)
    except Stop as stop:
        return stop.reason
    finally:
        session.journal.close()
    raise AssertionError("the agent gave up")


def play(
    folder, script, game="maze", agent=inductive, window=131_072, model=None, server=None, **budget
):
    """`model` holds model settings, `server` the server's options, and `budget` the game's."""
    session = open_session(folder, game, **budget)
    with ModelServer(script, window, **server or {}) as server:
        settings = server.settings(**model or {})
        reason = play_out(agent(connect(settings), settings), session)
    return Played(reason, session, server.requests)
