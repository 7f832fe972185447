from contextlib import contextmanager

import numpy as np
import pytest

from benchmarks import alerts as benchmark
from blindplay.core.steps import Response, own_frames
from blindplay.env.alerts import Activity, Alert, StuckDetector
from blindplay.env.alerts.claims import claim_of_impossibility
from blindplay.env.alerts.detector import FIRST_ALERT
from blindplay.env.workspace import Workspace
from blindplay.settings.workspace import WorkspaceSettings
from tests.support.drawn import DrawnGame, board
from tests.support.model_server import call
from tests.support.players import play
from tests.support.sessions import open_session

KEY, LAVA = (np.s_[40:43, 50:53], 11), 8


def scene(place=0, *more):
    """A piece at one of many places on its way, and a key that it never meets."""
    return board(((2 + place // 60, 2 + place % 60), 9), KEY, *more)


def with_bar(spent, place=0):
    return scene(place, (np.s_[63], 14), (np.s_[63, :spent], 3))


class Watched(DrawnGame):
    def __init__(self, *args):
        super().__init__(*args)
        self.detector = StuckDetector(self.timer)
        self.alerts = {}  # by the actions used

    def play(self, *args):
        self.detector.observe(super().play(*args), self.obs)
        if alert := self.detector.due():
            self.alerts[self.obs.actions_used] = alert
        return alert

    def pace(self, actions=FIRST_ALERT, *more):
        for n in range(actions):
            self.play(("right", "left")[n % 2], scene(1 - n % 2, *more))

    def turn(self, said="", thought=""):
        did = Activity(claim_of_impossibility(said, thought))
        return self.detector.end_turn(did, [], self.obs, news=False)

    @property
    def first(self):
        return next(iter(self.alerts.values()))


@pytest.mark.req("ALR-1")
def test_cycling():
    game = Watched(scene())
    game.pace()
    assert game.first.kind == "cycle"
    assert list(game.alerts) == [70]
    assert "70 actions. 69 of them led back to a board already seen" in game.first.evidence


@pytest.mark.req("ALR-1")
@pytest.mark.parametrize(
    ("draw", "kind", "words"),
    [
        (lambda n: scene(), "stale", "70 of them changed nothing"),
        (lambda n: with_bar(n // 3), "timer", "of them did nothing but run the timer bar down"),
        (scene, "long", "This level has taken 70 actions."),
    ],
)
def test_the_count_raises_the_alert_and_the_evidence_words_it(draw, kind, words):
    game = Watched(draw(0))
    for n in range(1, 71):
        game.play("up", draw(n))
    assert (list(game.alerts), game.first.kind) == ([70], kind)
    assert words in game.first.evidence


@pytest.mark.req("ALR-1")
@pytest.mark.parametrize(("walk", "deaths"), [(15, 4), (30, 2)])
def test_dying_the_same_way(walk, deaths):
    game = Watched(scene())
    for life in range(deaths):
        assert not game.alerts
        for n in range(1, walk + 1):
            game.play("right", scene(60 * life + n))
        game.play("down", np.where(game.obs.grid == 9, LAVA, game.obs.grid), "death")
        game.play("reset", scene())
    died = game.obs.actions_used - 2
    game.pace(10)
    assert game.first.kind == "death"
    assert f"the same way {deaths} times" in game.first.evidence
    assert f"history[{died}]" in game.first.evidence


@pytest.mark.req("ALR-1")
def test_different_deaths_are_not_the_same_way():
    game = Watched(scene())
    for colour in (0, 1, 2, 3, 4, 6):
        game.play("down", scene(0, ((2, 2), colour)), "death")
        game.play("reset", scene())
    game.pace()
    assert game.first.kind == "cycle"


@pytest.mark.req("ALR-1")
def test_repeating_a_failed_try():
    game = Watched(scene())
    for _ in range(5):
        for n in range(1, 16):
            game.play("right", scene(n))
        game.play("reset", scene())
    assert game.first.kind == "repeat"
    assert "4 failed tries were the very same 15 actions" in game.first.evidence


@pytest.mark.req("ALR-1")
@pytest.mark.parametrize("pace", [0.3, 1, 2, 3, 8, 16])
def test_deaths_by_the_timer(pace):
    game = Watched(with_bar(0))
    while len(game.alerts) < 3:
        for n in range(1, int(np.ceil(64 / pace))):
            game.play("up", with_bar(int(n * pace)))
        game.play("up", with_bar(64), "death")
        game.play("reset", with_bar(0))
    assert game.alerts[280].kind == "timer"
    assert "ran the timer bar down and died" in game.alerts[280].evidence


@pytest.mark.req("ALR-1")
def test_actions_sent_after_a_death_are_not_more_deaths():
    game = Watched(scene())
    for _ in range(FIRST_ALERT):
        game.play("down", scene(1), "death")
    assert game.first.kind == "long"


@pytest.mark.req("ALR-4", "ALR-1")
def test_idle_turns():
    game = Watched(scene())
    alerts = {n: alert for n in range(1, 31) if (alert := game.turn())}
    assert list(alerts) == [4, 7, 13, 25]
    assert alerts[4].evidence == "Your last 4 turns played no action."
    assert alerts[4].untried.startswith("up, down, left, right")


@pytest.mark.req("ALR-4")
@pytest.mark.parametrize(
    "text",
    [
        "This level is impossible.",
        "I think LEVEL 3 is  **truly impossible**",
        "Nothing works\r\nthe puzzle seems to be unsolvable",
        "It\N{RIGHT SINGLE QUOTATION MARK}s impossible to win.",
        "There is no way to complete this level with these moves",
        "The level cannot be solved",
        "It does not move, so this is impossible!",
        "I give up",
    ],
)
def test_claims_that_the_level_is_impossible(text):
    alert = Watched(scene()).turn(text)
    assert alert.kind == "impossible"
    assert "every level can be won" in alert.evidence


@pytest.mark.req("ALR-4")
@pytest.mark.parametrize(
    "text",
    [
        "The level is not impossible.",
        "I don't think the level is impossible.",
        "If the level is unsolvable in my model then a rule is wrong",
        "It is impossible to move left here.",
        "There is no way to win without the key.",
        "It is impossible to complete the row from here.",
        "I will give up on the left route.",
        "It is impossible to push the box left.",
        "Is it that the level is impossible? Let me count again.",
        "Maybe the level is unsolvable, or I misread a tile.",
        "The key opens the door. Otherwise, the level is impossible.",
        "The level is impossible without the switch, so I need it first.",
        "So the puzzle is unsolvable from this state.",
        "Then the level is impossible.\nBut every level can be won, so a rule is wrong.",
        "The level is broken into four rooms.",
        "",
    ],
)
def test_other_talk_is_no_claim(text):
    assert Watched(scene()).turn(text, thought=text) is None


@pytest.mark.req("ALR-4")
@pytest.mark.parametrize(
    ("thought", "alerted"),
    [
        ("I have tried everything. This level seems impossible. Hm.", True),
        ("There is no way to win.", True),
        ("The box would go through the wall. This is impossible. So I go round.", False),
    ],
)
@pytest.mark.slow
def test_a_model_is_alerted_for_what_it_thinks(tmp_path, thought, alerted):
    played = play(tmp_path, lambda _: call("act('up')", reasoning=thought), max_actions=2)
    assert ("every level can be won: a belief" in played.requests[1].news) == alerted


@pytest.mark.req("ALR-5")
def test_untried_actions_and_untouched_objects():
    game = Watched(scene())
    game.pace()
    assert game.first.untried == "up, down; never touched: 3x3 yellow at (41, 51)"


ROOMS = (
    (np.s_[:60, 30:36], 3),  # a wall, with the key beyond it
    (np.s_[60:, 30:36], 3),
    (np.s_[20:23, 10:13], 3),  # a pillar of the same stone
    (np.s_[30, 5:15], 4),  # a thin wall
    (np.s_[45:48, 10:13], 8),
    (np.s_[63, 2:28], 14),  # a bar that has not moved yet
)


@pytest.mark.req("ALR-5")
@pytest.mark.parametrize(
    ("actions", "untried"),
    [
        (("left", "right"), "never touched: 3x3 red at (46, 11)"),
        (
            ("left", "right", "click"),
            "click; never clicked: 3x3 yellow at (41, 51), 3x3 red at (46, 11), 1x1 blue at (2, 2)",
        ),
    ],
)
def test_walls_the_bar_and_what_is_out_of_reach_are_not_untried(actions, untried):
    game = Watched(scene(0, *ROOMS), actions)
    game.pace(FIRST_ALERT, *ROOMS)
    assert game.first.untried == untried


@pytest.mark.req("ALR-5")
def test_a_click_on_one_object_counts_for_its_kind():
    grid = scene(0, (np.s_[10:13, 10:13], 11), (np.s_[20:22, 20:22], 8))
    game = Watched(grid, ("click", "space"))
    for _ in range(FIRST_ALERT):
        game.play("click(10, 10)", grid)
    untried = "space; never clicked: 2x2 red at (20, 20), 1x1 blue at (2, 2)"
    assert game.first.untried == untried


@pytest.mark.req("ALR-5", "ALR-1")
def test_alerts_escalate_grow_rarer_and_start_afresh():
    game = Watched(scene())
    game.pace(560)
    assert [alert.stage for alert in game.alerts.values()] == [1, 2, 3, 2]
    assert list(game.alerts) == [70, 140, 280, 560]
    texts = [alert.render([]) for alert in game.alerts.values()]
    assert ["rival hypotheses" in text for text in texts] == [False, True, True, True]
    assert ["second opinion" in text for text in texts] == [False, False, True, False]
    assert not any("reset" in text or "restart" in text for text in texts)
    assert game.play("up", scene(), "level") is None
    game.alerts.clear()
    game.pace()
    assert game.first.stage == 1
    offers = ["goal(" in text for text in [*texts, game.first.render([])]]
    assert offers == [True, False, False, False, False]


@pytest.mark.req("ALR-1")
def test_the_text():
    alert = Alert("cycle", 1, "You went in circles.", "space")
    assert alert.render(["reach the key", "empty\nthe bar"]) == (
        "You may be stuck. You went in circles.\n"
        "Goals ruled out: reach the key; empty the bar.\n"
        "Untried on this level: space."
    )
    long = alert.render([f"goal {n} " + "word " * 500 for n in range(100)])
    assert len(long) < 700
    assert "goal 99" in long
    assert "95 earlier" in long


class Pacing:
    baselines = None

    def __init__(self):
        self.opening = self.send("left")

    def send(self, action):
        return Response(own_frames([scene(action == "right")]), "playing", 0, 1, ("left", "right"))


@contextmanager
def opened(folder, **settings):
    session = open_session(folder, engine=Pacing())
    chosen = WorkspaceSettings(sandbox="none", pictures=False, **settings)
    with session.journal, Workspace(session, chosen) as workspace:
        yield workspace


@pytest.mark.req("ALR-8")
def test_a_player_who_computes_is_left_alone(tmp_path):
    work = ["def f(n): return n + 1", "f(1)", "walls = obs.grid == 3", "f('x')", "print(f(2))"]
    with opened(tmp_path) as workspace:
        told = [workspace.run(code, thought="This level is impossible.").text for code in work]
        told += [workspace.run("f(3)").text for _ in range(4)]
        assert "stuck" not in "".join(told)
        assert "Your last 4 turns played no action" in workspace.run("print('Hm (sigh).')").text


@pytest.mark.req("ALR-8")
@pytest.mark.slow
def test_a_paused_search_is_left_alone(tmp_path):
    with opened(tmp_path, call_seconds=0.3) as workspace:
        calls = ["act(['right', 'left'] * 35)\nwhile True: pass", *["more()"] * 5]
        told = [workspace.run(code).text for code in calls]
    assert all("paused" in text and "stuck" not in text for text in told)


PLANNED = "act(['right', 'left'] * 40, expect=lambda step: step.effect == 'board')"


@pytest.mark.req("ALR-8")
def test_a_plan_that_goes_as_predicted_is_left_alone_and_not_counted(tmp_path):
    with opened(tmp_path) as workspace:
        assert "stuck" not in workspace.run(PLANNED, "This level is impossible.").text
        assert "stuck" not in workspace.run("act(['right', 'left'] * 34)").text
        assert "stuck" not in workspace.run(f"act('right', 'left'); {PLANNED}").text
        text = workspace.run("act('right', expect=lambda step: False)").text
    assert "You may be stuck. This level has taken 231 actions." in text


@pytest.mark.req("ALR-1", "ALR-8")
@pytest.mark.slow
def test_a_resume_gives_the_same_alerts(tmp_path):
    calls = [PLANNED, "act('right', 'left')", *["len(history)"] * 5, "act(['right', 'left'] * 35)"]
    with opened(tmp_path / "whole") as workspace:
        told = [workspace.run(code).text for code in calls]
    assert [n for n, text in enumerate(told) if "stuck" in text] == [6, 7]
    assert [n for n, text in enumerate(told) if "goal(" in text] == [6]
    for part in (slice(0, 1), slice(1, 4), slice(4, 7), slice(7, 8)):
        with opened(tmp_path / "broken") as workspace:
            assert [workspace.run(code).text for code in calls[part]] == told[part]


@pytest.mark.req("ALR-9")
def test_the_benchmark_judges_a_game_at_a_threshold_from_the_others(monkeypatch):
    def attempt(game, won, actions):
        return benchmark.Attempt(game, won, {"actions": list(range(1, actions + 1))})

    attempts = [attempt("a", True, 10), attempt("b", True, 30)]
    attempts += [attempt("a", False, 50), attempt("b", False, 50)]
    monkeypatch.setattr(benchmark, "RESAMPLES", 5)
    # Only b's win is alerted, by a's threshold; 19 and 39 of the 100 lost actions follow an alert.
    assert "| actions | 1 | 58.0% |" in "\n".join(benchmark.report(attempts))
