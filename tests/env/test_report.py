import re
from itertools import pairwise

import numpy as np
import pytest

from benchmarks.recorded import recorded_runs
from benchmarks.reports import MEDIAN_TARGET, P99_TARGET, Costs, reports
from blindplay.core.actions import click
from blindplay.core.palette import DIGITS, LETTERS
from blindplay.core.steps import Observation
from blindplay.env.report import Reporter
from blindplay.perception.timer import TimerBar
from tests.support.board_reader import BoardReader
from tests.support.boards import board, step_through, world

ARROWS = ("up", "down", "left", "right")


class KnownBar:
    """A timer bar on the last row, already learned."""

    mask = np.arange(64 * 64).reshape(64, 64) >= 63 * 64
    left = None
    last_lap = -1

    def actions_left(self, grid):
        return self.left

    def is_running_out(self, grid):
        return self.left == 1


def at(col, *things):
    return board(("BB BB", 10, col), *things)


def observation(grid, used=0, level=1, state="playing", actions=ARROWS):
    return Observation(grid, level, 3, state, actions, used)


class Game:
    """A reporter, fed as the workspace feeds it."""

    def __init__(self, grid=None, pictures=True, symbols=LETTERS):
        self.timer = KnownBar()
        self.reporter = Reporter(self.timer, symbols, pictures)
        self.opening = self.reporter.opening(observation(at(0) if grid is None else grid))

    def turn(self, *steps, stopped=(), **seen):
        for step in steps:
            self.reporter.observe(step)
        last = steps[-1]
        grid = last.after if last.next_level is None else last.next_level
        obs = observation(grid, last.index + 1, **seen)
        self.picture = self.reporter.picture(steps, obs)
        return self.reporter.turn(steps, obs, stopped)


def walk(*boards, action="right"):
    return [step_through(*pair, action=action, index=i) for i, pair in enumerate(pairwise(boards))]


@pytest.mark.req("REP-1")
def test_a_batch_gives_its_net_change_and_idle_steps():
    ticked = at(4, ("YY", 63, 0))
    assert Game().turn(*walk(at(0), at(2), ticked, ticked, ticked), stopped=["Stopped."]) == (
        "Played right x4.\n"
        "Stopped.\n"
        "- 2x2 B moved right 4 from (10,0) to (10,4)\n"
        "No effect: actions 3-4.\n"
        "Level 1 of 3, 4 actions used."
    )


@pytest.mark.req("REP-1")
def test_no_net_change_is_told_apart_from_no_effect():
    tick = step_through(at(0), at(0, ("Y", 63, 0)), effect="timer")
    assert "Only the timer bar changed." in Game().turn(tick)
    assert "Nothing changed." in Game().turn(*walk(at(0), at(0)))
    assert "right 2, left 2, back to (10,0)" in Game().turn(*walk(at(0), at(2), at(0)))
    blink = walk(at(0), at(0, ("Y", 30, 30)), at(0))
    assert "changed, but ended as it began" in Game().turn(*blink)
    assert Game().reporter.turn([], observation(at(0)), []).startswith("No action played.")


@pytest.mark.req("REP-1")
def test_only_steps_since_a_reset_are_compared():
    steps = [
        step_through(at(0), at(8), index=0),
        step_through(at(8), at(0), index=1, action="reset"),
        step_through(at(0), at(2), index=2),
    ]
    assert "Level 1 restarted.\nSince then:\n- 2x2 B moved right 2" in Game().turn(*steps)


@pytest.mark.req("REP-2")
@pytest.mark.parametrize("grain", [1, 2, 4, 8, 64])
@pytest.mark.slow
def test_any_batch_on_any_board_is_short(grain):
    rng = np.random.default_rng(grain)
    noise = rng.integers(0, 16, (41, 64 // grain, 64 // grain), np.int8)
    boards = noise.repeat(grain, 1).repeat(grain, 2)
    steps = [
        step_through(*pair, action=f"click({i % 64}, 7)", index=i)
        for i, pair in enumerate(pairwise(boards))
    ]
    report = Game(boards[0]).turn(*steps)
    assert report.startswith("Played 40 actions.\n")
    assert len(report) < 1000


@pytest.mark.req("REP-1")
def test_first_tries_are_told_one_by_one_and_later_ones_summed():
    def there_and_back(first):
        moves = [(at(0), at(2), "right"), (at(2), at(2), "up"), (at(2), at(0), "left")]
        return [
            step_through(before, after, action=action, index=index)
            for index, (before, after, action) in enumerate(moves, first)
        ]

    game = Game()
    assert game.turn(*there_and_back(0)).splitlines()[1:-1] == [
        "- right: 2x2 B moved right 2 to (10,2)",
        "- up: no effect",
        "- left: 2x2 B moved left 2 to (10,0)",
    ]
    assert "back to (10,0)" in game.turn(*there_and_back(3))


def test_an_animation_is_flagged_only_where_nothing_else_shows_it():
    game, red = Game(), board(floor="R")
    assert "Nothing changed, but trace(0) shows an animation." in game.turn(
        step_through(at(0), red, at(0))
    )
    assert "trace" not in game.turn(step_through(at(0), red, at(2)))


def test_what_is_new_is_said_once():
    game, key = Game(), ("YY Y.", 30, 30)
    assert "New: colour Y; 2x2 Y at (30,30)." in game.turn(*walk(at(0), at(0, key)))
    assert "New" not in game.turn(*walk(at(0, key), at(0, key, (".Y YY", 40, 40))))
    assert game.reporter.novel(step_through(at(0), at(2))) is None
    assert game.reporter.novel(step_through(at(0), at(0, ("YYY", 5, 5)))) == "1x3 Y at (5,5)"


def test_an_animation_that_ends_as_it_began_is_flagged_among_other_actions():
    def steps(first):
        flash = step_through(at(2), board(floor="R"), at(2), action="space", index=first + 1)
        return step_through(at(0), at(2), index=first), flash

    game = Game()
    assert "- space: no lasting effect, but trace(1) shows an animation" in game.turn(*steps(0))
    report = game.turn(*steps(2))
    assert "Only an animation: action 2; see trace(3)." in report and "No effect" not in report


@pytest.mark.req("REP-2")
def test_a_call_with_too_many_changes_to_tell_shows_the_board_as_it_is():
    marks = [("RGYOVPFM"[n] * (n + 1), 7 * n + 3, 30 + n) for n in range(8)]
    boards = [at(0, ("SS SS", 60, 60), *marks[:n]) for n in range(9)]
    game = Game(boards[0])
    report = game.turn(*walk(*boards))
    assert "more changes" not in report and "things" not in report
    assert np.array_equal(rebuilt(game.opening, report), boards[-1])


@pytest.mark.req("REP-2")
def test_of_a_very_long_batch_the_end_is_followed_and_the_rest_summed():
    boards = [at(2 * (n % 2), *[("Y", 40, 40)] * (n > 5)) for n in range(2002)]
    lines = Game().turn(*walk(*boards)).splitlines()
    assert lines[1] == "In sum, the actions before 1802 changed rows 10-40, cols 0-40. From there:"
    assert lines[2].endswith("moved 200 times, back to (10,2)")


def test_a_scroll_is_noticed_even_when_it_passes_a_whole_view():
    views = [world(0)[row : row + 64, :64] for row in range(0, 96, 16)]
    reporter = Game(views[0]).reporter
    assert reporter.scrolled(step_through(*views[:2]))
    assert reporter.scrolled(step_through(*views))
    assert not reporter.scrolled(step_through(at(0), at(2)))


@pytest.mark.req("REP-7")
def test_a_long_scroll_is_not_told_as_moves_and_shows_the_new_view():
    views = [world(0)[row : row + 64, :64] for row in range(0, 96, 16)]
    game = Game(views[0])
    report = game.turn(*walk(*views, action="down"))
    assert report.splitlines()[1] == "- the view scrolled"
    assert "moved" not in report and np.array_equal(rebuilt(game.opening, report), views[-1])


@pytest.mark.req("REP-7")
def test_a_short_scroll_shows_only_what_came_into_view():
    upper, lower = world(0)[:64, :64], world(0)[8:72, :64]
    for before, after, view in [(upper, lower, "rows 2-17"), (lower.T, upper.T, "cols -2 to 13")]:
        game = Game(before)
        report = game.turn(step_through(before, after))
        assert report.splitlines()[-3] == f"In view: {view}."
        assert np.array_equal(rebuilt(game.opening, report), after)


def rebuilt(opening, *reports, symbols=LETTERS):
    """The board as a reader of these reports has it."""
    reader = BoardReader(symbols)
    for report in opening, *reports:
        reader.read(
            report[
                re.search("^(Map of|Cells from|Board|In view|Tiles that)", report, re.M).start() :
            ]
        )
    return reader.board


def winning_step():
    following = at(0, ("RRR", 5, 5))
    return step_through(at(0, ("G", 10, 2)), at(2), outcome="level", next_level=following)


@pytest.mark.req("REP-5")
def test_a_won_level_shows_the_win_and_the_next_board():
    game = Game()
    report = game.turn(winning_step(), level=2)
    assert report.splitlines()[1:4] == [
        "Level 1 won by up (history[0]).",
        "New colours: R=8 red.",
        "Level 2 of 3, 1 action used.",
    ]
    assert np.array_equal(rebuilt(game.opening, report), winning_step().next_level)
    assert game.picture.width == 2 * 544


@pytest.mark.req("REP-5")
def test_a_won_game_says_so():
    report = Game().turn(step_through(at(0), at(2), outcome="win"), state="won", actions=())
    assert report.endswith("The game is won: 3 levels, 1 action used.")


def test_the_status_says_what_can_be_done():
    game, move = Game(), step_through(at(0), at(2))
    assert "Actions: up, down, left, right." in game.opening
    assert "Actions" not in game.turn(move, actions=(*ARROWS, "reset"))
    assert game.turn(move, actions=("up", "click")).endswith("Actions: up, click(row, col).")
    game.timer.left = 1
    assert "timer bar empty in about 1" in game.turn(move)
    death = step_through(at(0), at(2), outcome="death")
    report = game.turn(death, state="dead", actions=("reset",))
    assert "Died on up as the timer ran out" in report
    assert 'Only "reset" is accepted' in report


def test_a_bar_that_fills_twice_is_told_as_it_is_and_then_counted_whole():
    def lap(used):
        bar = np.full((1, 64), 11, np.int8)
        bar[0, : min(used, 64)], bar[0, : max(used - 64, 0)] = 12, 3
        return at(0, (bar, 63, 0))

    timer, reports = TimerBar(), []
    reporter = Reporter(timer, LETTERS, pictures=False)
    reporter.opening(observation(lap(0)))
    for index, (was, now) in enumerate(pairwise([*range(70), *range(11)])):
        action = ARROWS[index % 2] if now else "reset"
        step = step_through(lap(was), lap(now), action=action, index=index)
        step = step.with_effect(timer.observe(step))
        reporter.observe(step)
        reports.append(reporter.turn([step], observation(step.after, index + 1), ()))
    assert reports[55].endswith("timer bar empty in about 8 actions.")
    assert [index for index, report in enumerate(reports) if "started over" in report] == [64]
    assert reports[-1].endswith("timer bar empty in about 118 actions.")


def test_a_picture_comes_when_the_board_changed():
    game = Game()
    game.turn(*walk(at(0), at(2)))
    assert game.picture.size == (544, 544)
    game.turn(step_through(at(2), at(2, ("Y", 63, 0)), effect="timer"))
    assert game.picture is None


@pytest.mark.req("REP-7")
def test_boards_and_reports_in_digits_without_pictures():
    game, step = Game(pictures=False, symbols=DIGITS), winning_step()
    assert np.array_equal(rebuilt(game.opening, symbols=DIGITS), at(0))
    assert "5 black, 9 blue" in game.opening
    report = game.turn(step, level=2)
    assert np.array_equal(rebuilt(game.opening, report, symbols=DIGITS), step.next_level)
    assert "New colours: 8 red." in report
    assert game.picture is None


@pytest.mark.req("REP-2")
@pytest.mark.slow
def test_recorded_reports_are_short(public_games, shared_data):
    lengths = [len(report) for run in recorded_runs()[::4] for report in reports(run, Costs())]
    assert np.median(lengths) <= MEDIAN_TARGET
    assert np.percentile(lengths, 99) <= P99_TARGET


@pytest.mark.req("REP-1")
def test_many_probes_of_like_buttons_are_told_one_by_one():
    buttons = [("RR RR", 40, 6 * n) for n in range(8)]
    boards = [at(2 * n, *buttons) for n in range(9)]
    steps = [
        step_through(*pair, action=click(40, 6 * n), index=n)
        for n, pair in enumerate(pairwise(boards))
    ]
    game = Game(boards[0])
    game.turn(steps[0])
    assert game.turn(*steps[1:]).splitlines()[1:-1] == [
        f"- click(40, {6 * n}): 2x2 B moved right 2 to (10,{2 * n + 2})" for n in range(1, 8)
    ]


@pytest.mark.req("REP-1")
def test_a_repeated_action_among_probes_takes_one_line():
    steps = walk(at(0), at(2), at(4), at(4))
    steps.append(step_through(at(4), at(2), action="left", index=3))
    assert Game().turn(*steps).splitlines()[1:-1] == [
        "- right x3: 2x2 B moved right 4 from (10,0) to (10,4); no effect on action 3",
        "- left: 2x2 B moved left 2 to (10,2)",
    ]


@pytest.mark.req("REP-1")
def test_a_winding_path_is_told_by_its_ends():
    boards = [at(col) for col in (0, 2, 0, 2, 0, 2, 4)]
    report = Game().turn(*walk(*boards, action="space"))
    assert "- 2x2 B moved 6 times from (10,0) to (10,4)\n" in report
