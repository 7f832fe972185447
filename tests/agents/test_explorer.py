import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import ndimage

from blindplay.agents.explorer import Explorer
from blindplay.agents.explorer.pieces import find_pieces
from blindplay.core.actions import ARROWS
from blindplay.games import practice
from tests.support.toys import COLOURS, Toy, actions, played

each_seed = pytest.mark.parametrize("seed", range(3))
CLICKS = ("click",)
OPEN_ROOM = "@.........." + " ..........." * 9 + " ..........G"  # 20 steps across 121 tiles
WINDING = """
    @....#G
    ####.#.
    .....#.
    .#####.
    .......
"""  # 22 steps


def explore(folder, game, seed=0, **budget):
    return played(Explorer(), folder, game, seed, **budget)


def cost(folder, toy, seed=0):
    session = explore(folder, toy, seed)
    assert session.stop_reason == "win"
    return len(session.history)


@each_seed
def test_a_timer_bar_costs_next_to_nothing(tmp_path, seed):
    plain = cost(tmp_path / "off", Toy(WINDING), seed)
    assert cost(tmp_path / "on", Toy(WINDING, bar=True), seed) <= plain + 4 <= 50


@each_seed
def test_one_dud_speaks_for_its_kind(tmp_path, seed):
    crowd = "b.b.b.b.b.b ........... c.c.c.c.c.c ........... " * 2 + "b.b.b.G.b.b"
    assert cost(tmp_path, Toy(crowd, available=CLICKS), seed) <= 6


@settings(derandomize=True, deadline=None, database=None, max_examples=25)
@given(arrays(np.int8, (8, 8), elements=st.integers(0, 2), fill=st.nothing()), st.integers(0, 9))
def test_pieces_are_the_regions_of_one_colour(tiles, ignored_rows):
    grid = tiles.repeat([1, 9, 2, 20, 1, 1, 25, 5], axis=0).repeat(8, axis=1)
    ignored = np.indices(grid.shape)[0] < ignored_rows
    expected = {}
    for colour in range(3):
        labels, count = ndimage.label((grid == colour) & ~ignored)
        for label in range(1, count + 1):
            cells = np.argwhere(labels == label)
            low, high = cells.min(axis=0), cells.max(axis=0)
            piece = (colour, len(cells)), *(high - low + 1), *((low + high) / 2)
            expected[piece] = np.flatnonzero(labels == label)[-1]
    assert find_pieces(grid, ignored) == expected


@each_seed
@pytest.mark.parametrize("swapped", [False, True])
def test_it_heads_for_the_odd_thing_out(tmp_path, seed, swapped):
    arrows = dict(zip(ARROWS, reversed(ARROWS.values()), strict=True)) if swapped else ARROWS
    assert cost(tmp_path, Toy(OPEN_ROOM, arrows=arrows), seed) <= 30


@each_seed
def test_it_keeps_track_of_a_piece_that_is_half_covered(tmp_path, seed):
    class Fenced(Toy):
        def draw(self):
            grid = super().draw()
            grid[8:52, 24:44:4] = COLOURS["#"]  # rails over five columns of tiles
            return grid

    assert cost(tmp_path, Fenced(OPEN_ROOM), seed) <= 30


@each_seed
def test_a_known_wall_is_not_tried_all_along(tmp_path, seed):
    lane = "@.......... ##########. ........... .########## ........... ##########. G.........."
    session = explore(tmp_path, Toy(lane), seed)
    assert session.stop_reason == "win"
    assert sum(step.effect == "none" for step in session.history) <= 20  # of 92 walls to try


@each_seed
def test_no_death_is_died_twice(tmp_path, seed):
    session = explore(tmp_path, Toy("@XG .X. .X. ..."), seed)
    deaths = [(s.before.tobytes(), s.action) for s in session.history if s.outcome == "death"]
    assert session.stop_reason == "win"
    assert 1 <= len(deaths) == len(set(deaths)) <= 3


@each_seed
def test_the_colour_that_won_is_clicked_first(tmp_path, seed):
    toy = Toy("b.G", "c.a.b ..... GG.cc", available=CLICKS)
    assert len(actions(explore(tmp_path, toy, seed), level=2)) == 1


@each_seed
def test_the_target_that_won_is_sought_first(tmp_path, seed):
    choice = "a.......b" + " ........." * 3 + " ....@...." + " ........." * 3 + " c.......G"
    session = explore(tmp_path, Toy("@....G", choice), seed)
    assert len(actions(session, level=2)) <= 8 + 4


def test_random_play_finds_what_does_not_show(tmp_path):
    class Counting(Toy):
        def touch(self, action):
            return "G" if self.age == 5 else "."

    assert cost(tmp_path, Counting(".", available=("space",))) == 5


@pytest.mark.req("CLI-1")
@pytest.mark.slow
def test_it_completes_levels_of_most_practice_games(tmp_path):
    levels = [
        explore(tmp_path / game.game_id, game.game_id, max_actions=200).obs.levels_completed
        for game in practice.games()
    ]
    assert sum(levels) >= 10 and levels.count(0) <= 2
