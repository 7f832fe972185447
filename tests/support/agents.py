"""Users' own agents, for `--agent tests.support.agents:Name`."""

import os
import time

from blindplay import Refused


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


class Capricious:
    """It clicks where its process's id says, so it never retraces its steps."""

    def play(self, session):
        while True:
            try:
                session.act(f"click({os.getpid() // 64 % 64}, {os.getpid() % 64})")
            except Refused:
                return
