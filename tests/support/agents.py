"""Users' own agents, for `--agent tests.support.agents:Name`."""

import time
from random import randrange

from blindplay import click


class Right:
    def play(self, session):
        while True:
            session.act("right")


class Dawdler:
    def play(self, session):
        while True:
            session.act("left")
            time.sleep(0.01)


class Quitter:
    def play(self, session):
        session.act("right")


class BreaksOnSeedOne:
    def play(self, session):
        if session.seed == 1:
            raise KeyError("\x1b[2J[bold]oops[/]")
        Right().play(session)


class ExitsOnSeedOne:
    def play(self, session):
        if session.seed == 1:
            raise SystemExit(0)
        Right().play(session)


class Capricious:
    """It ignores its seed, so it never retraces its steps."""

    def play(self, session):
        while True:
            dead = session.obs.state == "dead"
            session.act("reset" if dead else click(randrange(64), randrange(64)))
