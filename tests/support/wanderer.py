"""A scripted model for long runs, whose every call follows from its conversation alone.

It numbers its calls and rolls its actions from that number, so one reply or call that is lost or
repeated changes all the play after it. The rolls wait some turns in a variable, so losing that, or
restoring an old one, does too.
"""

import json
import random
import re

from tests.support.model_server import call, say

_DEFINE = """
import collections, random
class Plan:
    def __init__(self):
        self.dice, self.ahead = random.Random(0), collections.deque([0] * 5)
    def shift(self, roll):
        self.ahead.append(roll + self.dice.randrange(10**6))
        return self.ahead.popleft()
plan = Plan()
def wander(*rolls):
    for roll in map(plan.shift, rolls):
        name = obs.actions[roll % max(len(obs.actions) - 1, 1)] if obs.actions else None
        if name:
            act(click(roll // 64 % 64, roll % 64) if name == "click" else name)
"""
_THOUGHT = "The blue block may be the player, and the ring its goal; one more move will tell. "
_MARK = re.compile(r"call (\d+) of game (\d+)")


def place(seen):
    """Which game a request is from, and how many calls that game has made."""
    for message in reversed(seen.messages):
        if mark := _MARK.search(json.dumps(message)):
            return int(mark[2]), int(mark[1])
    return seen.number, 0


def wanderer(seen, actions=3):
    if seen.is_second_opinion:
        return say("Try something else.")
    game, calls = place(seen)
    if seen.wants_summary:
        return say(f"I got as far as call {calls} of game {game}.")
    dice = random.Random(calls)
    rolls = ", ".join(str(dice.randrange(10**6)) for _ in range(actions))
    code = f"# call {calls + 1} of game {game}\n{'' if calls else _DEFINE}wander({rolls})"
    return call(code, reasoning=_THOUGHT * dice.randint(2, 38))
