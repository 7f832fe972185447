"""Paths and timing through a batch."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from benchmarks.moves import MIN_RECALL, MIN_RIGHT, measure
from blindplay.core.palette import LETTERS
from blindplay.games import practice
from blindplay.perception.grids import Box
from blindplay.perception.narration import Narrator
from blindplay.perception.shifts import shift_of
from blindplay.perception.tiling import Tiling
from blindplay.perception.tracking import Tracker
from tests.support.boards import board, sprite, step_through, world

PLAYER = "OOO BBB BBB"
BOX = "RRR RYR RRR"
RING = "GGG G.G GGG"
NOTHING = np.zeros((64, 64), bool)
TILES = Tiling((3, 3), (0, 0))


def told(*boards, actions="right", tiling=None, window=None, tracker=None, index=0):
    names = actions.split() if " " in actions else [actions] * (len(boards) - 1)
    steps = [
        step_through(*pair, action=name, index=at)
        for at, (pair, name) in enumerate(zip(pairwise(boards), names, strict=True), index)
    ]
    shifts = [shift_of(step, NOTHING) for step in steps]
    story = (tracker or Tracker()).follow(steps, shifts, NOTHING)
    return Narrator(steps, LETTERS, tiling, window).lines(story, 6)


@pytest.mark.req("REP-1")
@pytest.mark.slow
def test_moves_told_on_the_practice_games_are_true_and_nearly_all():
    tally = sum((measure(game, range(1)) for game in practice.games()), Counter())
    assert tally["true"] > 150
    assert tally["right"] >= MIN_RIGHT * tally["told"]
    assert tally["found"] >= MIN_RECALL * tally["true"]


@pytest.mark.req("REP-1")
def test_like_sprites_that_pass_each_other_are_not_swapped():
    boards = [board((BOX, 9, 3 * n), (BOX, 15, 30 - 3 * n)) for n in range(11)]
    assert told(*boards, tiling=TILES) == [
        "R+Y moved right 10 from tile (3,0) to (3,10)",
        "R+Y moved left 10 from tile (5,10) to (5,0)",
    ]


@pytest.mark.req("REP-1")
def test_a_row_of_like_boxes_is_pushed_and_does_not_jump():
    def row(player, first, second):
        return board((PLAYER, 9, player), (BOX, 9, first), (BOX, 9, second))

    assert told(row(0, 6, 12), row(3, 6, 12), row(6, 9, 12), row(9, 12, 15), tiling=TILES) == [
        "B+O moved right 3 from tile (3,0) to (3,3)",
        "R+Y moved right 2 from tile (3,2) to (3,4) on actions 2-3",
        "R+Y moved right 1 to tile (3,5) on action 3",
    ]


@pytest.mark.req("REP-1")
def test_an_outline_that_is_covered_while_its_like_is_bared_has_not_moved():
    rings = [(RING, 9, 9), (RING, 9, 15)]
    for path in ([9, 15], [9, 12, 15]):
        first, *rest = told(*(board(*rings, (PLAYER, 9, col)) for col in path))
        assert first.startswith("3x3 B+O moved right 6") and "to (9,15)" in first
        assert not any("moved" in line for line in rest)


@pytest.mark.req("REP-1")
def test_a_sprite_that_faces_where_it_goes_has_moved():
    def facing(turns, row, col):
        return board((np.rot90(sprite(PLAYER), turns), row, col), (BOX, 6, 12))

    boards = facing(0, 12, 9), facing(0, 9, 9), facing(-1, 9, 12), facing(2, 12, 12)
    assert told(*boards, actions="up right down") == [
        "3x3 B+O moved 3 with each arrow from (12,9) to (12,12), turned"
    ]


@pytest.mark.req("REP-1")
def test_a_peg_that_jumps_its_like_is_not_told_as_a_short_move():
    peg = "WWW WWW WWW"
    lines = told(board((peg, 9, 9), (peg, 9, 15)), board((peg, 9, 21)), actions="click(10,22)")
    assert lines and not any("moved" in line for line in lines)


@pytest.mark.req("REP-1")
def test_a_highlight_that_passes_between_like_things_is_not_a_move():
    lit, dim = "PPP PYP PPP", "CCC CYC CCC"
    boards = [board((lit, 9, col), (dim, 30, 30)) for col in (9, 20)]
    boards.append(board((dim, 9, 20), (lit, 30, 30)))
    lines = told(*boards, actions="click(10,21) click(31,31)")
    (path,) = (line for line in lines if "moved" in line)
    assert path.startswith("3x3 P+Y moved right 11 to (9,20) on action 1")


@pytest.mark.req("REP-1")
def test_a_move_over_dots_is_not_a_turn():
    dots = [("D", 20 - n, 10 + n) for n in range(0, 8, 2)]
    boards = [board(*dots, ("VVV VVV VVV", 19 - n, 9 + n)) for n in (0, 2)]
    assert told(*boards, actions="space")[0].startswith("3x3 V moved up 2 right 2")


@pytest.mark.req("REP-1")
def test_a_wide_sprite_stays_whole_as_it_crosses_things_and_leaves_the_board():
    cross = np.full((21, 21), -1, np.int8)
    cross[10], cross[:, 10] = 11, 11
    bar = (np.full((1, 40), 9, np.int8), 8, 0)
    boards = [board((cross[max(-row, 0) :], max(row, 0), 9), bar) for row in range(12, -7, -3)]
    assert told(*boards, actions="up") == ["21x21 Y moved up 18 from (12,9) to (0,9)"]


@pytest.mark.req("REP-1")
def test_what_acts_on_every_fourth_action_says_so():
    boards = [board((PLAYER, 9, 3 * n), (BOX, 30 + 3 * (n // 4), 3)) for n in range(14)]
    assert told(*boards, tiling=TILES)[1] == (
        "R+Y moved down 3 from tile (10,1) to (13,1) on every 4th action from 4 to 12"
    )


@pytest.mark.req("REP-1")
def test_a_blink_is_told_though_it_ends_as_it_began():
    boards = [board((PLAYER, 9, 3 * n), ("RG"[n // 3 % 2] * 2, 40, 40)) for n in range(13)]
    assert told(*boards)[1] == (
        "1x2 at (40,40) changed on every 3rd action from 3 to 12, and is as it was"
    )


@pytest.mark.req("REP-1")
def test_what_is_picked_up_is_told_and_what_is_only_passed_over_is_not():
    def at(col):
        return board((RING, 9, 3), *[("YY YY", 9, 9)] * (col < 9), (PLAYER, 9, col))

    assert told(*map(at, range(0, 15, 3)))[1:] == ["2x2 Y at (9,9) vanished (now K) on action 3"]
    tracker = Tracker()
    assert told(*map(at, (0, 3, 6, 9)), tracker=tracker)[0].endswith("to (9,9), over 2x2 Y")
    assert told(at(9), at(12), tracker=tracker, index=3)[1:] == ["2x2 Y at (9,9) vanished (now K)"]


@pytest.mark.req("REP-1")
def test_what_is_off_the_map_or_between_tiles_is_placed_in_cells():
    boards = board((PLAYER, 9, 9), ("YY", 60, 3)), board((PLAYER, 9, 10), ("RR", 60, 3))
    assert told(*boards, tiling=TILES, window=Box(0, 0, 53, 62)) == [
        "3x3 B+O moved right 1 to cell (9,10)",
        "1x2 Y at cell (60,3) recoloured to R",
    ]


@pytest.mark.req("REP-1")
def test_a_path_goes_on_through_a_scroll_in_the_maps_own_tiles():
    def view(camera, col):
        return board((world(0)[:64, camera : camera + 64], 0, 0), ("OOOO BBBB BBBB BBBB", 28, col))

    tiling = Tiling((4, 4), (0, 0)).scrolled((0, -8))
    lines = told(view(0, 24), view(0, 28), view(4, 28), view(8, 28), tiling=tiling)
    assert lines == ["B+O moved right 3 from tile (7,6) to (7,9)"]
