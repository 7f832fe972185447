import numpy as np
import pytest

from benchmarks import alerts as benchmark
from benchmarks.recorded import recorded_runs
from blindplay.env.alerts import Alert, StuckDetector, detector
from blindplay.env.alerts.claims import claim_of_impossibility
from tests.support.drawn import DrawnGame, board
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
        if alert := self.detector.observe(super().play(*args), self.obs):
            self.alerts[self.obs.actions_used] = alert
        return alert

    def pace(self, actions):
        for n in range(actions):
            self.play(("right", "left")[n % 2], scene(1 - n % 2))

    def turn(self, acted=False, text=""):
        return self.detector.observe_turn(acted, claim_of_impossibility(text), self.obs)

    @property
    def first(self):
        return next(iter(self.alerts.values()))


@pytest.mark.req("ALR-1")
def test_cycling():
    game = Watched(scene())
    game.pace(40)
    assert game.first.kind == "cycle"
    assert "31 actions, 31 led back to a board already seen" in game.first.evidence


@pytest.mark.req("ALR-1")
@pytest.mark.parametrize(
    ("draw", "kind", "words"),
    [
        (lambda n: scene(), "stale", "31 changed nothing"),
        (with_bar, "timer", "31 did nothing but run the timer bar down"),
        (lambda n: with_bar(n // 3), "timer", "31 did nothing but run the timer bar down"),
        (lambda n: board(*(((9, bit), n >> bit & 1) for bit in range(6))), "stale", "rearranged"),
    ],
)
def test_nothing_new(draw, kind, words):
    game = Watched(draw(0))
    for n in range(1, 40):
        game.play("up", draw(n))
    assert game.first.kind == kind
    assert words in game.first.evidence


@pytest.mark.req("ALR-2")
@pytest.mark.parametrize(("walk", "deaths"), [(1, 4), (15, 2)])
def test_dying_the_same_way(walk, deaths):
    game = Watched(scene())
    for life in range(deaths):
        assert not game.alerts
        for n in range(1, walk + 1):
            game.play("right", scene(60 * life + n))
        game.play("down", np.where(game.obs.grid == 9, LAVA, game.obs.grid), "death")
        game.play("reset", scene())
    assert game.first.kind == "death"
    assert f"the same way {deaths} times" in game.first.evidence
    assert f"history[{game.obs.actions_used - 2}]" in game.first.evidence


@pytest.mark.req("ALR-2")
def test_different_deaths_are_not_the_same_way():
    game = Watched(scene())
    for colour in (0, 1, 2, 3, 4, 6):
        game.play("down", scene(0, ((2, 2), colour)), "death")
        game.play("reset", scene())
    assert not game.alerts


@pytest.mark.req("ALR-2")
@pytest.mark.parametrize(("walk", "words"), [(15, "very same 15 actions"), (50, "so far repeat")])
def test_repeating_a_failed_try(walk, words):
    game = Watched(scene())
    for _ in range(2):
        for n in range(1, walk + 1):
            game.play("right", scene(n))
        game.play("reset", scene())
    assert game.first.kind == "repeat"
    assert words in game.first.evidence


@pytest.mark.req("ALR-3")
@pytest.mark.parametrize("pace", [0.3, 1, 2, 3, 8, 16])
def test_a_second_death_by_the_timer(pace):
    game = Watched(with_bar(0))
    for _ in range(2):
        for n in range(1, int(np.ceil(64 / pace))):
            game.play("up", with_bar(int(n * pace)))
        game.turn(True, "This level is impossible.")  # so that the rate limit holds
        alert = game.play("up", with_bar(64), "death")
        game.play("reset", with_bar(0))
    assert alert.kind == "timer"
    assert "ran the timer bar down and died 2 times" in alert.evidence


@pytest.mark.req("ALR-2")
def test_actions_sent_after_a_death_are_not_more_deaths():
    game = Watched(scene())
    for _ in range(10):
        game.play("down", scene(1), "death")
    assert not game.alerts


@pytest.mark.req("ALR-3")
@pytest.mark.parametrize("seed", range(6))
def test_chasing_the_bar_of_a_practice_game(tmp_path, seed):
    session = open_session(tmp_path, "maze", seed)
    stuck, deaths = StuckDetector(session.timer), 0
    while deaths < 2:
        step = session.act("reset" if session.obs.state == "dead" else "up")
        alert = stuck.observe(step, session.obs)
        deaths += step.outcome == "death"
    assert "ran the timer bar down and died 2 times" in alert.evidence


@pytest.mark.req("ALR-4", "ALR-6")
def test_idle_turns():
    game = Watched(scene())
    assert not any(game.turn(acted) for acted in [False, False, False, True] * 5)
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
    alert = Watched(scene()).turn(True, text)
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
        "",
    ],
)
def test_other_talk_is_no_claim(text):
    assert Watched(scene()).turn(True, text) is None


@pytest.mark.req("ALR-5")
def test_untried_actions_and_untouched_objects():
    game = Watched(scene())
    game.pace(40)
    assert game.first.untried == "up, down; never touched: 3x3 yellow at (41, 51)"


@pytest.mark.req("ALR-5")
def test_a_click_on_one_object_counts_for_its_kind():
    grid = scene(0, (np.s_[10:13, 10:13], 11), (np.s_[20:22, 20:22], 8))
    game = Watched(grid, ("click", "space"))
    for _ in range(40):
        game.play("click(10, 10)", grid)
    untried = "space; never clicked: 2x2 red at (20, 20), 1x1 blue at (2, 2)"
    assert game.first.untried == untried


@pytest.mark.req("ALR-5", "ALR-6")
def test_alerts_escalate_grow_rarer_and_start_afresh():
    game = Watched(scene())
    game.pace(1000)
    assert [alert.stage for alert in game.alerts.values()] == [1, 2, 3, 2, 2]
    assert all(np.diff(list(game.alerts), n=2) > 0)
    texts = [alert.render([]) for alert in game.alerts.values()]
    assert ["rival hypotheses" in text for text in texts] == [False, True, True, True, True]
    assert ["second opinion" in text for text in texts] == [False, False, True, False, False]
    assert not any("reset" in text or "restart" in text for text in texts)
    assert game.play("up", scene(), "level") is None
    game.alerts.clear()
    game.pace(40)
    assert game.first.stage == 1


@pytest.mark.req("ALR-7")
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


@pytest.mark.req("ALR-8")
def test_long_fruitful_play_is_left_alone():
    game = Watched(scene())
    for place in range(1, 600):
        game.play("right", scene(place))
        if place % 10 == 0:
            game.play("left", scene(place - 1))
            game.play("right", scene(place))
    assert not game.alerts


@pytest.mark.req("ALR-9")
@pytest.mark.slow
def test_the_recorded_runs(public_games, shared_data):
    attempts = []
    for run in recorded_runs():
        attempts += benchmark.watch(run.game_id, list(run.replay()), [detector.STALENESS])
    assert benchmark.judge(attempts, benchmark.by_evidence, detector.STALENESS).meets_target
