"""Diffs, scrolls and traces."""

import numpy as np
import pytest

from blindplay.perception.diff import diff
from blindplay.perception.scroll import scroll
from blindplay.perception.trace import trace
from tests.support.boards import board, sprite, step_through, world

PLAYER = "OOO BBB BBB"
HOOK = "GGG G.. R.."
RING = "GGG G.G GGG"
CROSS = "R...R .R.R. ..R.. .R.R. R...R"
TILES = [("WW WW", 10, col) for col in range(10, 40, 4)]


@pytest.mark.req("SEE-7")
@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        ([(PLAYER, 9, 9)], [(PLAYER, 8, 9)], "3x3 B+O at (9,9) moved up 1 to (8,9)"),
        ([], [(PLAYER, 9, 9)], "3x3 B+O at (9,9) appeared (was K)"),
        ([("Y", 1, 1), ("Y", 5, 5)], [], "1x1 Y at (1,1), (5,5) vanished (now K)"),
        ([("RR", 1, 1)], [("GG", 1, 1)], "1x2 R at (1,1) recoloured to G"),
        ([("RR", 1, 1)], [("RRRR", 1, 1)], "1x2 at (1,3) changed K to R"),
        (
            [("RRG GGG GGG", 1, 1)],
            [("GGG GRG GGG", 1, 1)],
            "3 cells in 2x2 at (1,1) changed pattern, now GG/GR",
        ),
        ([(HOOK, 9, 9)], [("RGG ..G ..G", 9, 9)], "3x3 G+R at (9,9) rotated 90° clockwise"),
        (
            [(HOOK, 9, 9)],
            [("GGG ..G ..R", 9, 20)],
            "3x3 G+R at (9,9) was mirrored, now at (9,20)",
        ),
        (
            [("BB BB", 9, 9), ("Y", 9, 11)],
            [("BB BB", 9, 11)],
            "2x2 B at (9,9) moved right 2 to (9,11)\n1x1 Y at (9,11) is covered or gone",
        ),
        (
            [(RING, 9, 3), (RING, 9, 9)],
            [(RING, 9, 6), (RING, 9, 9)],
            "3x3 G at (9,3) moved right 3 to (9,6)",
        ),
        (
            [(RING, 9, 9), (RING, 9, 15), (PLAYER, 9, 9)],
            [(RING, 9, 9), (RING, 9, 15), (PLAYER, 9, 15)],
            "3x3 B+O at (9,9) moved right 6 to (9,15)",
        ),
        ([(CROSS, 9, 9)], [(CROSS, 9, 11)], "5x5 R at (9,9) moved right 2 to (9,11)"),
        (
            [*TILES, ("BB BB", 10, 10)],
            [*TILES, ("BB BB", 10, 14)],
            "2x2 B at (10,10) moved right 4 to (10,14)",
        ),
    ],
)
def test_changes_in_words(before, after, words):
    assert str(diff(board(*before), board(*after))) == words


@pytest.mark.req("SEE-7")
def test_lamps_that_switch_do_not_move():
    def lamps(colours):
        return board(*((f"{c}{c} {c}{c}", 10, 4 * i) for i, c in enumerate(colours)))

    found = diff(lamps("RRRRBBBB"), lamps("BRRRBBBR"))
    assert [change.kind for change in found] == ["recoloured", "recoloured"]


@pytest.mark.req("SEE-7")
def test_an_icon_that_lights_up_is_not_taken_for_its_like_that_moved():
    before = board(("VV VV", 2, 30), ("VV VV", 40, 30))
    after = board(("WW WW", 2, 30), ("VV VV", 46, 30))
    assert str(diff(before, after)).splitlines() == [
        "2x2 V at (40,30) moved down 6 to (46,30)",
        "2x2 V at (2,30) recoloured to W",
    ]


@pytest.mark.req("SEE-7")
def test_a_partly_hidden_move_says_so():
    slab, post = np.full((5, 8), 9, np.int8), ("R", 22, 22)
    found = diff(board((slab, 10, 20), post), board((slab, 20, 20), post))
    assert str(found) == "5x8 B at (10,20) moved down 10 to (20,20) (a few cells differ)"


@pytest.mark.req("SEE-7")
@pytest.mark.parametrize("seed", range(100))
def test_any_sprite_is_followed_to_any_place(seed):
    rng = np.random.default_rng(seed)
    cells = rng.choice(rng.choice([8, 9, 11, 12, 14], 2), rng.integers(1, 7, 2)).astype(np.int8)
    start, end = rng.integers(0, 58, (2, 2)).tolist()
    if (np.abs(np.subtract(start, end)) <= cells.shape).all():
        end[0] = (start[0] + 20) % 58
    (change,) = diff(board((cells, *start)), board((cells, *end)))
    assert (change.kind, change.size) == ("moved", cells.size)
    assert [list(change.box[:2]), list(change.to[:2])] == [start, end]
    assert change.offset == (end[0] - start[0], end[1] - start[1])


@pytest.mark.req("SEE-8")
@pytest.mark.parametrize("seed", range(150))
def test_no_change_is_hidden_or_made_up(seed):
    rng = np.random.default_rng(seed)
    reach = int(rng.choice([10, 25, 58]))
    kinds = [rng.integers(-1, 9, rng.integers(1, 6, 2)).astype(np.int8) for _ in range(3)]
    things = [(kinds[rng.integers(3)], *rng.integers(0, reach, 2)) for _ in range(12)]
    later = [
        (np.rot90(cells, rng.choice([0, 0, 1])), *np.abs(np.add(at, rng.integers(-2, 2, 2))))
        for cells, *at in things[1:6]
    ]
    before, after = board(*things), board(*later, *things[6:])
    ignore = np.zeros((64, 64), bool)
    ignore[rng.integers(64)] = True
    changed = (before != after) & ~ignore
    found = diff(before, after, ignore=ignore)
    assert found.cells == changed.sum()
    told = np.zeros_like(changed)
    for change in found:
        told[change.box.slices] = told[(change.to or change.box).slices] = True
        assert changed[change.box.slices].any() or changed[change.to.slices].any()
        assert set(change.old) <= set(before[change.box.slices].ravel())
        assert set(change.new) <= set(after[(change.to or change.box).slices].ravel())
    assert found.scroll or told[changed].all()


@pytest.mark.req("SEE-8")
def test_grids_of_any_size_are_compared():
    rng = np.random.default_rng(0)
    for _ in range(500):
        shape = rng.integers(1, 18, 2)
        before = rng.integers(-1, 4, shape) * (rng.random(shape) < rng.random())
        after = np.roll(before, rng.integers(-2, 3, 2), (0, 1))
        found = diff(before, after)
        assert found.cells == ((before != after) & (before >= 0) & (after >= 0)).sum()
        assert bool(found) == bool(found.changes or found.scroll)


@pytest.mark.req("SEE-8")
def test_unknown_and_ignored_cells_are_no_change():
    assert not diff(sprite("K. RB"), sprite("KY .B"))
    assert str(diff(board(), board(("Y", 63, 0)), ignore=board(("Y", 63, 0)) == 11)) == "no change"


def view(seed, row, col, *things):
    panel = np.full((6, 64), 1, np.int8)
    scenery = world(seed)[row : row + 64, col : col + 64]
    return board((scenery, 0, 0), *things, (panel, 58, 0), ("R.R.R", 60, 4), (PLAYER, 30, 30))


@pytest.mark.parametrize("seed", range(30))
def test_a_scroll_is_found_behind_a_panel_and_a_player(seed):
    rows, cols = [(4, 0), (0, -4), (-1, 0), (8, 12), (0, 28), (-20, 0)][seed % 6]
    before, after = view(seed, 40, 40), view(seed, 40 - rows, 40 - cols)
    assert scroll(before, after) == diff(before, after).scroll == (rows, cols)


def test_what_else_changed_in_a_scroll_is_told():
    before, after = view(0, 40, 40), view(0, 40, 44, ("YY YY", 9, 9))
    first, second = str(diff(before, after)).splitlines()
    assert first.startswith("the view scrolled: its contents moved left 4")
    assert second.startswith("2x2 Y at (9,9) appeared")


def test_moving_things_are_not_a_scroll():
    pole = np.tile(sprite("LLL LWL LLL"), (21, 1))
    still = (HOOK, 40, 5)
    assert scroll(board((pole, 0, 30), still), board((pole, 0, 33), still)) is None
    assert scroll(board((PLAYER, 0, 0)), board((PLAYER, 50, 50))) is None
    assert scroll(view(0, 0, 0), view(1, 0, 0)) is None
    assert scroll(board(), board(floor="W")) is None


def test_a_bounce_is_two_stages():
    boards = [board((PLAYER, 9, col)) for col in (9, 10, 11, 12, 12, 11, 9)]
    assert trace(step_through(*boards)).splitlines() == [
        "up: 6 frames",
        "frames 0-2: 3x3 B+O at (9,9) moved right 3 to (9,12)",
        "frames 4-5: 3x3 B+O at (9,12) moved left 3 to (9,9)",
        "It ends as it began.",
    ]
    assert trace(step_through(board(), board())) == "up: 1 frame, no change"
    with pytest.raises(TypeError, match="one step"):
        trace([step_through(*boards)])


def test_a_long_animation_is_told_briefly():
    flashes = [board(floor="RGB"[frame % 3]) for frame in range(200)]
    lines = trace(step_through(board(), *flashes)).splitlines()
    assert len(lines) == 13
    assert "-199, sum of 17 stages: " in lines[-1] and "leaves out" in lines[0]
