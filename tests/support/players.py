"""Model agents playing a practice game against a scripted server."""

from dataclasses import dataclass

from blindplay.agents.inductive import InductiveAgent
from blindplay.core.errors import Stop
from blindplay.env.session import Session
from blindplay.llm.client import connect
from tests.support.model_server import ModelServer, Seen
from tests.support.sessions import open_env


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


def play_out(agent, env):
    """Play until the game stops, and return the reason."""
    with env:
        try:
            agent.play(env)
        except Stop as stop:
            env.end(stop.reason)
            return stop.reason
    raise AssertionError("the agent gave up")


def play(
    folder,
    script,
    game="maze",
    agent=InductiveAgent,
    window=131_072,
    model=None,
    server=None,
    **settings,
):
    """`model` holds model settings, `server` the server's options, and `settings` any others."""
    with ModelServer(script, window, **server or {}) as server:
        player = server.settings(**model or {})
        env = open_env(folder, game, model=connect(player), player=player, **settings)
        reason = play_out(agent(), env)
    return Played(reason, env.session, server.requests)
