import pytest
from PIL import Image

from blindplay.core.steps import Response, own_frames
from blindplay.env.workspace import Feedback, Workspace
from blindplay.journal.workspace_events import Alerted, Called, GoalChanged, Mispredicted, Returned
from blindplay.settings.workspace import WorkspaceSettings
from tests.support.boards import board
from tests.support.corridor import corridor_session
from tests.support.sessions import open_session


@pytest.fixture
def session(tmp_path):
    return corridor_session(tmp_path, max_actions=30)


@pytest.fixture
def workspace(session):
    with Workspace(session, WorkspaceSettings()) as workspace:
        yield workspace


def actions(session):
    return [step.action for step in session.history]


def events(session, kind):
    return [event for event in session.journal.log.events() if isinstance(event, kind)]


def printed(workspace, code):
    return workspace.run(code).text.split("\n\n")[0]


@pytest.mark.req("WORK-1")
def test_state_lasts_between_calls_and_history_outlives_a_crash(workspace):
    workspace.run("x = 5; open('mine.py', 'w').write('def level(): return obs.level')")
    code = "old = obs; act('right', 'right'); print(x, old.level, obs.level)"
    assert printed(workspace, code) == "5 1 2"
    workspace.run("history.clear(); obs = None")
    assert printed(workspace, "print(len(history), obs.level)") == "2 2"
    workspace.run("import os; act('right'); os._exit(1)")
    code = "import mine; print(mine.level(), [s.action for s in history], history[1].outcome)"
    assert printed(workspace, code) == "2 ['right', 'right', 'right'] level"
    code = "print(history[1].after[0, 0], history[2].before[0, 0], history[2].index)"
    assert printed(workspace, code) == "1 2 2"


@pytest.mark.req("WORK-2")
def test_act_takes_names_clicks_and_lists(workspace, session):
    code = "r = act('LEFT', [click(1, 2), ['left'] * 2], np.array(['right']))"
    code += "; print(len(r), r.stopped)"
    assert printed(workspace, code) == "5 None"
    assert actions(session) == ["left", "click(1, 2)", "left", "left", "right"]


@pytest.mark.req("WORK-2")
def test_a_faulty_batch_plays_nothing(workspace, session):
    for code, cause in {
        "act('right', 'rihgt')": "'rihgt' is not an action",
        "act('right', click(0, 64))": "off the board",
        "act('right', (3, 4))": "click(row, col)",
        "act('down')": "not an action of this game",
        "act('reset')": "whole game",
        "act('right', stop_on='wall')": "no_effect",
        "act('right', expect=np.zeros((3, 3), int))": "64",
        "import itertools; act(itertools.repeat('left'))": "limited to 10,000",
    }.items():
        assert cause in workspace.run(code).text
    assert actions(session) == []


@pytest.mark.req("WORK-3")
@pytest.mark.parametrize(
    ("call", "stopped"),
    [
        ("act(['right'] * 3)", "2 of 3 (right): the level was won"),
        ("act('left', 'up', 'left')", "2 of 3 (up): you died"),
        ("act('right', 'left', 'left', stop_on='no_effect')", "2 of 3 (left): it had no effect"),
        (
            "act('left', click(9, 9), 'left', stop_on=['new'])",
            "2 of 3 (click(9, 9)): something new",
        ),
        ("act('left', 'left', 'down')", "2 of 3 (left): down is not an action"),
        ("act(['left'] * 40)", "30 of 40 (left): play is over (max_actions)"),
    ],
)
def test_a_batch_stops_and_says_where_and_why(workspace, session, call, stopped):
    output, report = workspace.run(f"print({call}.stopped)").text.split("\n\n")
    assert stopped in output and output in report
    assert len(session.history) == int(stopped.split()[0])


@pytest.mark.req("WORK-3")
@pytest.mark.parametrize(
    "expect",
    [
        "lambda step: step.effect != 'board'",
        "lambda grid, action: grid",
        "[obs.grid, obs.grid, None]",
    ],
)
@pytest.mark.slow
def test_a_batch_stops_when_a_prediction_fails(workspace, session, expect):
    text = workspace.run(f"act('left', 'right', 'left', expect={expect})").text
    assert "2 of 3 (right): `expect` failed" in text
    assert (actions(session), len(events(session, Mispredicted))) == (["left", "right"], 1)


@pytest.mark.req("WORK-3")
@pytest.mark.slow
def test_a_batch_stops_at_a_scroll_on_request(tmp_path):
    from blindplay.games import practice

    session = open_session(tmp_path, "shaft")
    with Workspace(session, WorkspaceSettings()) as workspace:
        plan = [str(action) for level in practice.find("shaft").solution(0) for action in level]
        code = (
            f"while obs.state != 'won': print(act({plan}[len(history):], stop_on='scroll').stopped)"
        )
        assert "the board scrolled" in workspace.run(code).text
        assert "scroll" in workspace.run("print(world_map())").text.lower()


def test_pictures_come_with_the_report(workspace, session):
    assert len(workspace.opening().pictures) == 1
    assert len(workspace.run("act('right')").pictures) == 1
    assert workspace.run("print(1)").pictures == ()
    result = workspace.run("for n in range(9): show(history, crop=(n, n, 40, 40))")
    assert len(result.pictures) == 4 and "one call can show 4" in result.text
    assert Image.open(session.journal.log.pictures / result.pictures[0]).format == "PNG"


def test_pictures_can_be_off_and_boards_can_be_digits(session):
    with Workspace(session, WorkspaceSettings(pictures=False, board="digits")) as workspace:
        assert workspace.opening().pictures == workspace.run("act('right')").pictures == ()
        assert "pictures are off" in workspace.run("show()").text
        assert "11999911" in workspace.run("text(crop=(30, 22, 30, 29))").text
        assert "11999911" in workspace.run("text((30, 22, 30, 29))").text


def test_every_tool_works_with_its_defaults(workspace):
    workspace.run("act('right')")
    assert "SSBBBBSS" in workspace.run("text(crop=(30, 22, 30, 29))").text
    assert printed(workspace, "objects()[1].box == (30, 24, 33, 27)") == "True"
    assert "moved" in workspace.run("diff()").text
    assert printed(workspace, "tiles(pitch=2).pitch == tiles().pitch == (2, 2)") == "True"
    assert printed(workspace, "check(lambda grid, action: grid).wrong") == "1"
    code = "search(0, lambda s, a: s + 1 if a == 'right' else None, lambda s: s == 2).plan"
    assert printed(workspace, code) == "['right', 'right']"
    assert "Traceback" not in workspace.run("print(trace(), world_map()); help(act)").text


@pytest.mark.req("WORK-6")
def test_a_guess_is_judged_by_its_predicate(workspace, session):
    workspace.run(
        "goal('reach the middle', when=lambda grid: grid[30, 24] == 9)\n"
        "goal('reach the end', 'it is a corridor', when=lambda grid: grid[30, 28] == 9)\n"
        "goal.rule_out(goal('paint'), 'nothing came of it')"
    )
    assert "Goal 1, ruled out: reach the middle" in workspace.run("act('right')").text
    assert "Goal 2, confirmed: reach the end" in workspace.run("act('right')").text
    assert "Goal 3, ruled out" in workspace.run("goal('Paint')").text
    assert "no guess 7" in workspace.run("goal.confirm(7)").text
    latest = {event.number: event.status for event in events(session, GoalChanged)}
    assert latest == {1: "ruled out", 2: "confirmed", 3: "ruled out"}


@pytest.mark.req("CTX-4")
def test_memory_lists_what_must_outlive_a_compaction(workspace):
    workspace.run(
        "def route(a, b): pass\ngoal('go right')\nopen('notes.md', 'w').write('up kills')"
    )
    memory = workspace.memory()
    for kept in ("route(a, b)", "Goal 1, open: go right", "notes.md", "up kills"):
        assert kept in memory


@pytest.mark.req("AGT-7")
def test_a_read_only_workspace_sees_everything_and_cannot_act(workspace, session):
    workspace.run("act('right'); goal('go right')")
    with Workspace(session, WorkspaceSettings(), read_only=True) as adviser:
        assert printed(adviser, "print(len(history), goal)") == "1 Goal 1, open: go right"
        assert "cannot act" in adviser.run("act('right')").text
    assert (len(session.history), len(events(session, Called))) == (1, 1)


@pytest.mark.req("BOX-13")
def test_forged_requests_are_refused(workspace, session):
    for request in (
        "'nonsense'",
        "'act', have=0, count=1, plan=['down']",
        "'act', have=-1, count='x'",
        "'show', encoded='bm90IGEgcGljdHVyZQ=='",
        "'mispredict', detail='x'",
        "'settle', number=1, status='won', evidence='', announce=True",
    ):
        assert "Refused" in workspace.run(f"goal._game.ask({request})").text, request
    forged = "goal._game._call({'op': 'act', 'self': 1, 'have': 0, 'count': 1})"
    assert "Refused" in workspace.run(forged).text
    assert "at most" in workspace.run("while True: goal('again')").text
    assert actions(session) == []


@pytest.mark.req("ALR-1")
def test_an_alert_reaches_the_player_and_the_journal(tmp_path):
    session = corridor_session(tmp_path)
    with Workspace(session, WorkspaceSettings()) as workspace:
        workspace.run("goal.rule_out(goal('fall off the top'))")
        texts = [workspace.run("act('left', 'up'); act('reset')").text for _ in range(30)]
    alert = events(session, Alerted)[0]
    assert "fall off the top" in alert.text
    assert any(alert.text in text for text in texts)


@pytest.mark.req("WORK-1")
def test_the_sandbox_holds_each_board_once(workspace):
    workspace.run("act('left')")
    workspace.run("act('right')")
    assert printed(workspace, "history[1].before is history[0].after") == "True"


class Pacing:
    """A block goes to and fro, and space brings a key."""

    baselines = None

    def __init__(self):
        self.opening = self.send("left")

    def send(self, action):
        key = [("YY Y.", 30, 30)] * (action == "space")
        grid = board(("BB BB", 10, 4 * (action == "right")), *key)
        return Response(own_frames([grid]), "playing", 0, 1, ("left", "right", "space"))


@pytest.mark.req("ALR-1")
@pytest.mark.parametrize(("last", "alerted"), [("right", True), ("space", False)])
def test_a_turn_that_finds_something_new_is_not_called_stuck(tmp_path, last, alerted):
    with Workspace(open_session(tmp_path, engine=Pacing()), WorkspaceSettings()) as workspace:
        text = workspace.run(f"act(['right', 'left'] * 40, {last!r})").text
    assert ("stuck" in text) == alerted


@pytest.mark.req("RUN-5")
@pytest.mark.parametrize(
    ("rerun", "played"),
    [("act(plan())", ["left", "left", "right"]), ("act('up')", ["left", "left", "up"])],
)
def test_a_cut_call_is_finished_without_repeating_an_action(session, tmp_path, rerun, played):
    with Workspace(session, WorkspaceSettings()) as workspace:
        workspace.run(
            "import math\nkept = 1\ndef plan(): return ['left', 'left', 'right']\ngoal('g')"
        )
        workspace.run("act(plan())")
    session.journal.close()
    path = session.journal.log.path
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-2]))
    resumed = corridor_session(tmp_path)
    with Workspace(resumed, WorkspaceSettings()) as workspace:
        assert "restarted" not in workspace.run(rerun).text
        assert (
            printed(workspace, "print(math.e > 2, 'kept' in dir(), goal)")
            == "True True Goal 1, open: g"
        )
    assert actions(resumed) == played
    assert resumed.spent.actions == 3


def test_idle_turns_are_replies_and_not_calls(workspace):
    def reply(*calls):
        return "".join(workspace.run(c, same_turn=n > 0).text for n, c in enumerate(calls))

    assert "stuck" not in reply(*["1"] * 8) + reply("1") + reply("1", "act('left')", "1")
    assert "stuck" not in reply("1", "1") + reply("1", "1") + reply("1", "1")
    assert "Your last 4 turns played no action" in reply("1", "1")


@pytest.mark.slow
def test_a_result_says_whether_its_call_failed(session):
    calls = ["1", "1 / 0", "import os; os._exit(1)", "while True: pass", "act('left')"]
    with Workspace(session, WorkspaceSettings(call_seconds=0.5)) as workspace:
        failed = [workspace.run(code).failed for code in calls]
    assert failed == [False, True, True, True, False]
    assert [Feedback.of(event).failed for event in events(session, Returned)] == failed
