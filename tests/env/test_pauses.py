"""Time limits that pause, and what else helps a player who plans."""

import contextlib

import pytest

from blindplay.env.workspace import Workspace
from blindplay.sandbox import process, watch
from blindplay.settings.workspace import WorkspaceSettings
from tests.support.corridor import corridor_session

# It spins until the player lets it go, so that no test depends on the processor's speed.
SPIN = "go = False\ndef spin():\n    while not go: pass\n"
PAUSED = "paused at its time limit of 0.3 s"


@contextlib.contextmanager
def opened(folder, **settings):
    session = corridor_session(folder, max_actions=60)
    settings = WorkspaceSettings(**{"call_seconds": 0.3, "alerts": False} | settings)
    with session.journal, Workspace(session, settings) as workspace:
        yield workspace


@pytest.fixture
def workspace(tmp_path):
    with opened(tmp_path) as workspace:
        workspace.run(SPIN)
        yield workspace


@pytest.fixture
def run(workspace):
    return lambda code: workspace.run(code).text.strip()


@pytest.fixture
def unhurried(tmp_path):
    with opened(tmp_path, call_seconds=600) as workspace:
        yield lambda code: workspace.run(code).text.strip()


@pytest.mark.req("BOX-9")
def test_a_paused_call_goes_on_with_its_local_variables(run, workspace):
    text = run(
        "def f():\n    mine = [41]\n    spin()\n    act('left')\n    return mine[0] + 1\nf()"
    )
    assert "line 3, in spin" in text and PAUSED in text and "more()" in text
    assert run("go = True; import time; time.sleep(0.1); len(history)") == "0"
    assert "A call is paused" in workspace.memory()
    assert run("more(); print('after', len(history))").startswith("42\nafter 1")
    assert "no call is paused" in run("more()")


@pytest.mark.req("BOX-9")
def test_code_after_more_runs_only_once_the_call_has_ended(run):
    run("try: spin()\nexcept BaseException: print('caught')\n1 / 0")
    text = run("more(); act('left')")
    assert "paused again" in text and "not run" in text and "caught" not in text
    assert "line 3\n    1 / 0\nZeroDivisionError" in run("go = True; more(); act('left')")
    assert run("len(history)") == "0"


@pytest.mark.req("BOX-9")
@pytest.mark.parametrize(
    "first",
    [
        "try: spin()\nfinally: act('left')",
        pytest.param(
            "while True:\n    try: spin(); act('left')\n    except BaseException: pass",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_a_second_pause_gives_up_the_first_which_never_acts(tmp_path, first):
    with opened(tmp_path, call_seconds=0.3 if "finally" in first else 1.5) as workspace:
        workspace.run(SPIN + first)
        assert "earlier paused call is given up" in workspace.run("spin(); print('second')").text
        assert workspace.run("go = True; more(); len(history)").text.strip() == "second\n0"


@pytest.mark.req("BOX-9")
def test_a_paused_calls_threads_and_alarm_wait_too(run):
    code = """
import signal, threading, time
turns = 0
def count():
    global turns
    while not go: turns += 1
signal.signal(signal.SIGALRM, lambda *_: 1 / 0); signal.alarm(1000)
worker = threading.Thread(target=count); worker.start(); worker.join()
print('joined', signal.alarm(0) > 0)
"""
    assert PAUSED in run(code)
    assert (
        run("time.sleep(.1); n = turns; time.sleep(.1); n == turns, signal.alarm(0)") == "(True, 0)"
    )
    assert run("go = True; more()") == "joined True"


@pytest.mark.req("BOX-9")
@pytest.mark.parametrize(("between", "played"), [("", 3), ("act('up')", 2)])
def test_a_plan_paused_half_way_goes_on_unless_the_game_has_moved(run, between, played):
    text = run("import blindplay.planning.expect")  # or the pause might come before the plan
    while PAUSED in text:
        text = run("more()")
    assert PAUSED in run("act(['left'] * 3, expect=lambda step: spin() or True)")
    text = run(f"go = True\n{between}\nmore()")
    assert ("played during the pause" in text) == bool(between)
    assert run("[step.index for step in history]") == str(list(range(played)))


@pytest.mark.req("BOX-9")
def test_waiting_for_a_processor_is_not_charged(run, monkeypatch):
    """A guest that is ready to run, but gets no time, as on a machine with no end of work."""
    monkeypatch.setattr(process.GuestProcess, "usage", lambda _: (0.0, True))
    monkeypatch.setattr(watch, "PATIENCE", 1)
    assert run("import time; time.sleep(0.8); 'done'") == "'done'"


@pytest.mark.req("BOX-9")
@pytest.mark.slow
def test_a_sleeping_call_is_paused_later(run, monkeypatch):
    monkeypatch.setattr(watch, "PATIENCE", 10**4)
    assert run("import time; time.sleep(0.6); 'done'") == "'done'"
    monkeypatch.setattr(watch, "PATIENCE", 1)
    assert "after waiting for" in run("time.sleep(600)")


@pytest.mark.req("BOX-9", "BOX-13")
def test_a_restart_names_the_paused_call_as_lost_and_keeps_its_variables(run):
    run("kept = 7; spin()")
    assert "lost: the paused call" in run("import os; os._exit(1)")
    assert "no call is paused" in run("more()") and run("kept") == "7"


@pytest.mark.slow
def test_search_is_offered_once_after_a_slow_search_by_hand(run):
    assert "help(search)" not in run("spin()")
    run("def solve():\n    seen = set()\n    while not go: seen.add(0)")
    assert "help(search)" in run("solve()")
    run("import os; os._exit(1)")
    assert "help(search)" not in run("solve()")


@pytest.mark.req("WORK-13")
def test_taking_our_names_strands_nobody(unhurried):
    run = unhurried
    run("for act in ['left']: act(act)\ngoal = (1, 2); text = text()")
    assert run("text = text(); goal('reach it'), len(history), goal") == "(1, 1, (1, 2))"
    assert "`del goal` brings back" in run("goal.confirm(1)")
    assert "`del search` brings back" in run("def search(): pass\nsearch(0, max, 1)")
    assert "rename it" in run("def f():\n    diff = diff()\nf()")
    assert "`del np` brings back" in run("np = (1, 2); np.zeros(1)")
    assert "`del act` brings back" in run("def act(*moves): pass")
    run("def act(): act('left')\nact(); act('left'); obs = None")
    assert run("obs.actions_used") == "3"
    assert run("del act, np; len(act('left')), np.ndim(0)").startswith("(1, 0)")


MODEL = '''
from dataclasses import dataclass
@dataclass
class Box:
    """A thing to push."""
    row: int
    def moved(self, by=1):
        "One further."
def parse(grid):
    """Where I am.

    And more that is not listed."""
    return int(grid[1].argmax())
def step(at, action): return at + {'left': -1, 'right': 1}.get(action, 0)
'''


@pytest.mark.req("CTX-4")
def test_definitions_are_listed_and_their_source_outlives_a_restart(tmp_path):
    with opened(tmp_path, call_seconds=600) as workspace:
        workspace.run(MODEL)
        workspace.run("import os; os._exit(1)")
        assert workspace.memory().splitlines()[1:5] == [
            "class Box(row: int): A thing to push.",
            "  .moved(self, by=1): One further.",
            "parse(grid): Where I am.",
            "step(at, action)",
        ]
        code = "import inspect; print(*map(inspect.getsource, (Box, parse, step)), sep='')"
        assert workspace.run(code).text.strip() == MODEL.split("\n", 2)[2].strip()


RULES = """
def parse(grid): return (int((grid[30] == 9).argmax()) - 20) // 4
def step(at, action): return {'right': at + 1, 'left': at}.get(action)
"""


@pytest.mark.req("PLN-15")
def test_a_plan_is_tested_found_and_guarded_in_three_lines(unhurried):
    run = unhurried
    run(RULES + "act('left', 'right')")
    assert run("check(parse, step)") == "2 right, 0 wrong, 0 unknown."
    assert run("check((parse, step), lambda at: at == 1).wrong") == "1"
    assert run("check(lambda grid, action: grid, history[:1]).right") == "1"
    assert run("act(search(parse, step, 2)); obs.level").startswith("2")
    text = run("act(search(parse, lambda at, action: at + 1, 2, ['left']))")
    assert "after action 1 of 2" in text and "state predicted 1, saw 0" in text
    assert run("act('left', 'right', expect=(parse, step)).stopped is None").startswith("True")


@pytest.mark.slow
@pytest.mark.req("PLN-3", "PLN-5")
def test_a_search_is_compiled_in_the_sandbox_and_outlives_a_restart(unhurried):
    run = unhurried
    run("def step(s, a): return s[0] + 1, s[1] * 2 + a\ngoal = lambda s: s == (20, 12345)")
    code = "r = search((0, 0), step, goal, [0, 1], compiled=True, memory_mb=2); r.compiled, r.limit"
    assert run(code) == "(True, 'memory')"
    assert "lost" not in run("import os; os._exit(1)")
    assert run("r = r.more(memory_mb=500); r.compiled, len(r)") == "(True, 20)"
