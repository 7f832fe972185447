"""Each family's mechanics, on levels small enough to read."""

from random import Random

import numpy as np
import pytest

from blindplay.games import practice
from blindplay.games.practice.course import build_course
from blindplay.games.practice.families import beacons, herd, ice, lights, match, maze, push, shaft
from blindplay.games.practice.layouts import room

NONE = frozenset()


def corridor(names):
    """A walled row of these sprites, from cell (1, 1) rightwards."""
    cells = {(1, col): name for col, name in enumerate(names.split(), start=1)}
    return room(1, len(cells)) | cells


def after(puzzle, *moves):
    state = puzzle.start
    for move in moves:
        if move in puzzle.moves(state):
            state = puzzle.play(state, move)[-1]
    return state


def test_a_door_opens_to_its_own_key():
    keys, doors = {(1, 1): 0, (1, 3): 1}, {(1, 4): 0}
    puzzle = maze.Maze(room(1, 4), maze.State((1, 2)), keys, doors, {})
    assert after(puzzle, "right", "right").player == (1, 3)
    assert after(puzzle, "left", "right", "right", "right").player == (1, 4)


def test_a_portal_carries_and_a_trap_kills():
    ground, portals = corridor("floor portal wall portal trap"), {(1, 2): (1, 4), (1, 4): (1, 2)}
    puzzle = maze.Maze(ground, maze.State((1, 1)), {}, {}, portals)
    assert after(puzzle, "right").player == (1, 4)
    assert puzzle.lost(after(puzzle, "right", "right"))


@pytest.mark.parametrize(
    ("mark", "switched"),
    [
        ("plain", {(0, 0)}),
        ("plus", {(0, 0), (0, 1), (1, 0)}),
        ("across", {(0, 0), (0, 1), (0, 2)}),
        ("upright", {(0, 0), (1, 0), (2, 0)}),
        ("sealed", set()),
    ],
)
def test_a_lamp_switches_what_its_mark_shows(mark, switched):
    assert after(lights.lay_out(Random(0), 3, 3, [mark], clicks=0), (0, 0)) == switched


def test_a_box_needs_room_and_a_target_of_its_colour():
    def pushed(names, *boxes):
        puzzle = push.Push(corridor(names), push.State((1, 1), boxes), (0,) * len(boxes))
        state = after(puzzle, "right")
        return state.boxes != boxes, puzzle.won(state)

    assert pushed("floor floor target0", (1, 2)) == (True, True)
    assert pushed("floor floor target1", (1, 2)) == (True, False)
    assert pushed("floor floor grate", (1, 2)) == (False, False)
    assert pushed("floor floor floor floor", (1, 2), (1, 3)) == (False, False)


def test_a_slide_takes_gems_passes_a_shut_exit_and_stops_on_sand():
    ground = corridor("floor floor floor sand hole floor")
    puzzle = ice.Ice(ground, ice.State((1, 1), frozenset({(1, 3)})), exit=(1, 2))
    assert [state.player[1] for state in puzzle.play(puzzle.start, "right")] == [2, 3, 4]
    assert puzzle.won(after(puzzle, "right", "left"))
    assert puzzle.lost(after(puzzle, "right", "right"))


def test_digging_drops_the_player_as_far_as_the_spikes():
    start = shaft.State((1, 1), crates=frozenset({(2, 1)}), gems=NONE)
    puzzle = shaft.Shaft(room(4, 1) | {(3, 1): "spikes"}, start, exit=(4, 1))
    assert after(puzzle, "left") == start
    assert [state.player[0] for state in puzzle.play(start, "space")] == [1, 2, 3]
    assert puzzle.lost(after(puzzle, "space"))


def test_a_fall_animates_and_scrolls():
    game = practice.find("shaft-nobar")
    engine, (first, second, *_) = game.open(0), game.solution(0)
    opening = [engine.send(action) for action in first][-1].frames[-1]
    responses = [engine.send(action) for action in second[:-1]]
    assert max(len(response.frames) for response in responses) > 2
    wall = build_course(game.family, 0, False).look.colours["wall"]
    assert np.sum((opening == wall) != (responses[-1].frames[-1] == wall)) > 50


def test_every_pose_of_a_figure_is_its_own_picture():
    poses = [match.Pose(turns, 0, mirrored) for turns in range(4) for mirrored in (False, True)]
    for shape in match.SHAPES:
        assert len({frozenset(match._posed(shape, pose)) for pose in poses}) == 8


def test_a_gear_turns_the_neighbour_and_a_mirror_swaps_left_and_right():
    puzzle = match.lay_out(Random(0), figures=2, colours=2, mirror=True, geared=True)
    before, turned = after(puzzle, "left").poses, after(puzzle, "left", "up").poses
    assert [(pose.turns + 1) % 4 for pose in before] == [pose.turns for pose in turned]
    for turns in range(4):
        shown, mirrored = (
            match._posed(puzzle.shapes[0], after(puzzle, "left", *["up"] * turns, *last).poses[0])
            for last in ([], ["space"])
        )
        assert mirrored == [(row, 2 - col) for row, col in shown]


@pytest.mark.parametrize(
    ("gate", "mark", "moves"), [("gate0", "free", 1), ("gate1", "free", 0), ("floor", "upright", 0)]
)
def test_only_a_selected_piece_moves_and_only_where_it_may(gate, mark, moves):
    puzzle = herd.Herd(corridor(f"floor {gate} pad0"), herd.State(((1, 1),)), ((1, 3),), [mark])
    assert after(puzzle, "right") == puzzle.start
    assert after(puzzle, (1, 1), "right").cells == ((1, 1 + moves),)


def test_a_full_gauge_wins_nothing_and_an_empty_one_kills():
    start = beacons.State((1, 3), 3, dark=frozenset({(1, 1)}), batteries=NONE)
    puzzle = beacons.Beacons(corridor("beacon mud floor charger"), start, gauge=[(3, 0)] * 8)
    assert after(puzzle, "right").energy == 8
    assert not puzzle.won(after(puzzle, "right"))
    assert puzzle.lost(after(puzzle, "left"))
    assert puzzle.won(after(puzzle, "right", "left", "left", "left"))


def test_a_battery_charges_once():
    start = beacons.State((1, 1), 2, dark=NONE, batteries=frozenset({(1, 2)}))
    puzzle = beacons.Beacons(room(1, 2), start, gauge=[(3, 0)] * 8)
    assert after(puzzle, "right").energy == 7
    assert after(puzzle, "right", "left", "right").energy == 5
