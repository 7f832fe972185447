"""A journal cut after any event resumes to the same actions, for the same number of replies."""

import shutil

import pytest

from blindplay.agents.inductive import InductiveAgent
from blindplay.agents.transductive import TransductiveAgent
from blindplay.journal.model_events import Compacted, Replied
from blindplay.journal.workspace_events import Alerted
from blindplay.llm.client import connect
from tests.support.model_server import ModelServer, call, say
from tests.support.players import Played, play_out
from tests.support.sessions import open_env


def resumes_alike(folder, script, agent, cuts, window=131_072, **budget):
    """Play a game whole, then from each of `cuts(events)`. Returns the whole one."""
    with ModelServer(script, window) as server:
        settings = server.settings()
        model = connect(settings)

        def run(name):
            env = open_env(folder / name, model=model, player=settings, **budget)
            return Played(play_out(agent(), env), env.session, [])

        def outcome(played):
            replies = [(reply.purpose, reply.text) for reply in played.events(Replied)]
            return played.reason, played.actions, replies

        whole = run("whole")
        lines = whole.session.journal.log.path.read_bytes().splitlines(keepends=True)
        for cut in cuts(whole.events()):
            shutil.copytree(folder / "whole", folder / str(cut))
            (folder / str(cut) / "games/game/events.jsonl").write_bytes(b"".join(lines[:cut]))
            assert outcome(run(str(cut))) == outcome(whole), f"cut after {lines[cut - 1][:200]}"
    return whole


def everywhere(events):
    return range(1, len(events))


@pytest.mark.req("LOG-1")
@pytest.mark.slow
def test_the_inductive_agent_through_a_compaction(tmp_path):
    def script(seen):
        if seen.wants_summary:
            return say("My summary.")
        if "My summary." in seen.text:
            return call("act('left')")
        usage = {"prompt_tokens": 19_000, "completion_tokens": 1}
        return [
            call("act('right', 'left')", "act('up')"),
            say("Let me think."),
            say("```python\nact('right')\n```", usage=usage),
        ][seen.turn]

    whole = resumes_alike(
        tmp_path, script, InductiveAgent, everywhere, window=20_000, max_actions=5
    )
    assert whole.events(Compacted) and whole.actions == ["right", "left", "up", "right", "left"]


@pytest.mark.req("LOG-1", "AGT-7")
@pytest.mark.slow
def test_the_inductive_agent_through_a_second_opinion(tmp_path):
    def script(seen):
        if seen.is_second_opinion:
            return say("Go right.") if seen.turn else call("print(len(history))")
        if "Go right." in seen.text:
            return call("act('reset' if obs.state == 'dead' else ['right'] * 500)")
        return call("act('reset' if obs.state == 'dead' else ['up'] * 500)")

    def around_the_opinion(events):
        alert = next(i for i, e in enumerate(events) if isinstance(e, Alerted) and e.stage == 3)
        return range(alert + 1, alert + 10)

    whole = resumes_alike(tmp_path, script, InductiveAgent, around_the_opinion, max_actions=400)
    assert "right" in whole.actions


@pytest.mark.req("LOG-1")
def test_the_transductive_agent(tmp_path):
    def script(seen):
        if "nothing changed" in seen.news and "played nothing" not in seen.news:
            return say("ACTION: space")
        return say("ACTION: up")

    whole = resumes_alike(
        tmp_path,
        script,
        TransductiveAgent,
        everywhere,
        pictures=False,
        game="maze-nobar",
        max_actions=2,
    )
    assert len(whole.events(Replied)) == 3
