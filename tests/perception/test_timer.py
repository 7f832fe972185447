from itertools import cycle

import numpy as np
import pytest

from benchmarks import timer as benchmark
from tests.support.drawn import FLOOR, DrawnGame, board

FULL, SPENT, PIECE = 11, 3, 9


def bar(spent, rows=63, start=0, stop=64, full=FULL, empty=SPENT):
    return (np.s_[rows, start:stop], full), (np.s_[rows, start : start + spent], empty)


def effects(boards, actions=("up", "left")):
    game = DrawnGame(boards[0])
    return [game.play(a, grid).effect for a, grid in zip(cycle(actions), boards[1:])], game.timer


@pytest.mark.req("TIM-1")
@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("pace", [1, 2, 5])
@pytest.mark.parametrize(
    "place",
    [(63, 0, 64), (np.s_[62:], 0, 64), (np.s_[60:62], 13, 55), (30, 0, 64), (np.s_[40:42], 20, 50)],
)
def test_a_bar_is_known_from_its_first_tick(place, pace, mirrored, turns):
    boards = [board(*bar(n * pace, *place)) for n in range(7)]
    boards = [np.rot90(grid.T if mirrored else grid, turns) for grid in boards]
    found, timer = effects(boards, ["up"])
    assert found == ["timer"] * 6
    assert np.array_equal(timer.mask, boards[0] == FULL)


@pytest.mark.req("TIM-1")
def test_a_bar_is_found_beside_a_busy_board():
    noise = np.random.default_rng(0).integers(0, 3, (2, 60, 64))
    _, timer = effects([board((np.s_[:60], noise[n]), *bar(n)) for n in range(2)])
    assert np.array_equal(timer.mask, board(*bar(0)) == FULL)


@pytest.mark.req("TIM-1")
def test_only_a_bare_tick_is_a_timer_effect():
    game = DrawnGame(board(*bar(0)))
    dot = ((62, 2), PIECE)
    assert game.play("up", board(*bar(1))).effect == "timer"
    assert game.play("up", board(*bar(1))).effect == "none"
    assert game.play("up", board(*bar(2), dot)).effect == "board"
    assert game.play("up", board(*bar(3), dot), "death").effect == "board"
    assert game.play("reset", board(*bar(0))).effect == "board"
    assert game.play("up", board(*bar(0)), "level").effect == "board"
    assert game.play("up", board(*bar(1)), "win").effect == "board"


@pytest.mark.req("TIM-1")
def test_a_piece_that_walks_on_the_bar_is_not_hidden():
    boards = [board(*bar(n)) for n in range(4)]
    boards += [board(*bar(3), ((62, 30), PIECE))]
    boards += [board(*bar(3), ((63, col), PIECE)) for col in (30, 31, 32)]
    assert effects(boards)[0][3:] == ["board"] * 4


@pytest.mark.req("TIM-1")
def test_a_mark_that_appears_on_the_bar_is_not_hidden():
    boards = [*(board(*bar(n)) for n in range(4)), board(*bar(3), ((63, 30), PIECE))]
    assert effects(boards)[0][-1] == "board"


@pytest.mark.req("TIM-1")
def test_a_bar_that_shrinks_from_both_ends():
    found, timer = effects([board((np.s_[63, n : 64 - n], FULL)) for n in range(20)])
    assert set(found) == {"timer"}
    assert timer.actions_left(board((np.s_[63, 19:45], FULL))) == 13


@pytest.mark.req("TIM-1")
@pytest.mark.parametrize("second_row", [0, 62])
def test_two_bars_at_different_paces(second_row):
    boards = [board(*bar(n // 2), *bar(n // 5, second_row, full=8)) for n in range(100)]
    found, timer = effects(boards)
    assert found == ["timer" if n % 2 == 0 or n % 5 == 0 else "none" for n in range(1, 100)]
    assert timer.mask.sum() == 128


@pytest.mark.req("TIM-1")
@pytest.mark.parametrize(
    "then",
    [
        [bar(n, full=14) for n in range(5)],
        [bar(n) for n in (10, 11, 12)],
        [bar(n, full=8) for n in (61, 62)],
        [*(bar(n) for n in range(61, 65)), *(bar(n, full=SPENT, empty=2) for n in range(1, 5))],
    ],
    ids=["refilled in another colour", "partly refilled", "turns red when low", "a second lap"],
)
def test_a_redrawn_bar_is_still_a_bar(then):
    found, timer = effects([board(*each) for each in [*map(bar, range(61)), *then]])
    assert set(found) == {"timer"}
    assert timer.actions_left(board(*then[-1])) == np.sum(board(*then[-1])[63] == then[-1][0][1])


@pytest.mark.req("TIM-1")
@pytest.mark.parametrize(
    "draw",
    [
        lambda n: bar(n, 30, 20, 32),
        lambda n: [(np.s_[2, 10 + 2 * n : 50 : 2], FULL)],
        lambda n: [(np.s_[60:62, col : col + 2], FULL) for col in range(5 + 3 * n, 59, 3)],
        lambda n: [(np.s_[61, 8 : 8 + n], FULL)],
        lambda n: [(np.s_[63, :n], FULL)],
    ],
    ids=["short", "dotted", "blocks", "growing", "growing along the edge"],
)
def test_a_less_evident_bar_takes_three_ticks(draw):
    assert effects([board(*draw(n)) for n in range(12)])[0][2:] == ["timer"] * 9


@pytest.mark.req("TIM-1")
@pytest.mark.parametrize(
    "draw",
    [
        lambda n: [((63, n), PIECE)],
        lambda n: [((0, 3 * n), PIECE)],
        lambda n: [(np.s_[30, 5:60], 0), ((30, 5 + n), PIECE)],
        lambda n: [(np.s_[63, 2 * n : 2 * n + 30], PIECE)],
        lambda n: [(np.s_[30, 10 : 10 + n], PIECE)],
        lambda n: [(np.s_[63, :n], FULL), ((63, n), PIECE)],
        lambda n: [(np.s_[61:, n:], PIECE)],
    ],
    ids=["walker", "jumper", "corridor", "sliding line", "trail", "snake", "thick wall"],
)
def test_play_is_not_taken_for_a_bar(draw):
    found, timer = effects([board(*draw(n)) for n in range(12)], ["right"])
    assert set(found) == {"board"}
    assert not timer.mask.any()


@pytest.mark.req("TIM-1")
@pytest.mark.parametrize(("row", "under"), [(0, FLOOR), (30, FLOOR), (30, FULL)])
def test_cells_painted_by_clicks_are_not_a_bar(row, under):
    boards = [board(*bar(n, row, full=under)) for n in range(12)]
    assert set(effects(boards, [f"click({row}, {col})" for col in range(11)])[0]) == {"board"}


@pytest.mark.req("TIM-1")
def test_dots_that_change_together_are_not_a_bar():
    _, timer = effects([board((np.s_[1, 4:28:3], colour)) for colour in (FULL, PIECE)])
    assert not timer.mask.any()


@pytest.mark.req("TIM-1")
def test_a_rod_that_grows_back_is_no_longer_a_bar():
    boards = [board((np.s_[30, 10:end], PIECE)) for end in (50, 49, 50, 49, 48, 47)]
    found, timer = effects(boards, ["left", "right", "left", "left", "left"])
    assert found[1:] == ["board"] * 4
    assert not timer.mask.any()


@pytest.mark.req("TIM-1")
@pytest.mark.parametrize("place", [(63, 10, 50), (0, 10, 50), (63, 10, 60), (63, 20, 50)])
def test_the_bar_on_the_next_level(place):
    game = DrawnGame(board(*bar(0, 63, 10, 50)))
    game.play("up", board(*bar(1, 63, 10, 50)))
    game.play("up", board(*bar(0, *place)), "level")
    assert game.timer.mask.any() == (place == (63, 10, 50))
    assert game.play("up", board(*bar(1, *place))).effect == "timer"
    assert np.array_equal(game.timer.mask, board(*bar(0, *place)) == FULL)


def test_state_identity_and_the_mask():
    game = DrawnGame(board(*bar(0)))
    timer, blank = game.timer, game.timer.mask
    game.play("up", board(*bar(1)))
    learned = timer.mask
    game.play("up", board(*bar(2)))
    game.play("reset", board(*bar(0)))
    game.play("up", board(*bar(0)), "level")
    assert learned is timer.mask is not blank
    assert not blank.any()
    assert timer.state_key(board(*bar(5))) == timer.state_key(board(*bar(9)))
    assert timer.state_key(board(*bar(5))) != timer.state_key(board(*bar(5), ((1, 1), 0)))


def test_actions_left_follow_each_levels_pace():
    game = DrawnGame(board(*bar(0)))

    def left_after(spent, outcome=None):
        game.play("up", board(*bar(spent)), outcome)
        return game.timer.actions_left(game.obs.grid)

    assert [left_after(spent) for spent in (2, 4, 6)] == [None, None, 29]
    assert left_after(0, "level") is None
    # Two ticks in a row would suggest 62.
    assert [left_after(spent) for spent in (1, 2, 2, 3, 3, 4)] == [*[None] * 5, 100]


@pytest.mark.req("TIM-1")
@pytest.mark.slow
def test_the_recorded_runs(public_games, shared_data):
    tallies, _ = benchmark.measure(benchmark.recorded())
    assert tallies["as recorded"].counts["timer"] > 3000
    for tally in tallies.values():
        assert tally.found >= benchmark.MIN_FOUND
        assert tally.hidden <= benchmark.MAX_HIDDEN
