"""Playing set actions on the API, and reading what the journal made of them."""

import json
import os

from blindplay.journal.run import Run


class Script:
    """Plays the actions in the variable SCRIPT, and then gives up."""

    def play(self, session):
        for action in os.environ["SCRIPT"].split(";"):
            session.act(action)


def play_script(api, actions, *flags):
    os.environ["SCRIPT"] = ";".join(actions)
    try:
        return api.play("--agent", "tests.support.online:Script", *flags, agent=None)
    finally:
        del os.environ["SCRIPT"]


def events(run, kind, game=0):
    run = Run.open(run)
    return [event for event in run.log(run.info.games[game]).events() if event.type == kind]


def fates(run):
    return [event.fate for event in events(run, "unanswered")]


def first_game(ran):
    return json.loads(ran.out)["games"][0]
