"""Boards as they are printed: nothing is lost, and little is said."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blindplay.core.actions import Action
from blindplay.core.palette import DIGITS, LETTERS
from blindplay.core.steps import Step, advance, first_observation
from blindplay.games import practice
from blindplay.games.disguise import disguised
from blindplay.games.practice.course import build_course
from blindplay.perception.board_printer import BoardPrinter
from tests.support.board_reader import BoardReader
from tests.support.boards import board as with_sprites

NO_BAR = np.zeros((64, 64), bool)
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=20)


def step(before, after, level=1, action="up", wins=False):
    played = Step(0, level, Action(action), before, after, after[None], "board", None)
    return replace(played, after=before, outcome="level", next_level=after) if wins else played


def world(rng, pitch, kinds):
    """A wide land of plain tiles and of sprites, some of them turned or recoloured."""
    sprites = [np.full((pitch, pitch), colour) for colour in rng.integers(16, size=3)]
    while len(sprites) < 3 + kinds:
        sprite = rng.choice(rng.integers(16, size=3), (pitch, pitch))
        sprites += [sprite, np.rot90(sprite, rng.integers(4)), (sprite + 1) % 16]
    odds = np.array([8, 4, 1, *[4 / max(kinds, 1)] * (len(sprites) - 3)])
    picked = rng.choice(len(sprites), (200 // pitch,) * 2, p=odds / odds.sum())
    return np.block([[sprites[kind] for kind in row] for row in picked]).astype(np.int8)


def scattered(rng):
    """Panels, frames, lines and specks on no grid."""
    board = np.full((64, 64), rng.integers(16), np.int8)
    for side in rng.choice([1, 4, 12, 40], rng.integers(25)):
        (top, left), (height, width) = rng.integers(64, size=2), rng.integers(1, side + 1, 2)
        part = board[top : top + height, left : left + width]
        part[:] = rng.integers(16, size=part.shape if side < 9 else None)
    board[rng.integers(64), :: rng.integers(2, 9)] = 3
    return board


class Game:
    """Prints a game's boards, and checks each against what a reader makes of the text."""

    def __init__(self, first, symbols=LETTERS):
        self.printer, self.symbols, self.grid, self.level = BoardPrinter(symbols), symbols, first, 1
        self.opening = self.forget()

    def forget(self):
        self.reader = BoardReader(self.symbols)
        return self.check(self.printer.opening(self.level, self.grid))

    def show(self, grid, **options):
        return self.play(step(self.grid, grid, self.level, **options))

    def play(self, played):
        self.printer.observe(played, NO_BAR)
        self.grid = played.after if played.next_level is None else played.next_level
        self.level += played.next_level is not None
        return self.check(self.printer.news(self.grid, NO_BAR))

    def check(self, text):
        assert not text or np.array_equal(self.reader.read(text), self.grid), text
        return text


@pytest.mark.req("TIL-2")
@pytest.mark.slow
@seeded
@given(st.integers(0, 10**6), st.sampled_from([LETTERS, DIGITS]))
def test_every_board_is_rebuilt_from_the_text(seed, symbols):
    rng = np.random.default_rng(seed)
    pitch = int(rng.integers(2, 9))
    land, frame = world(rng, pitch, rng.choice([0, 3, 12, 90])), scattered(rng)
    window = tuple(slice(rng.choice([0, 1, 6]), 64 - rng.choice([0, 2, 9])) for _ in "rc")
    corner, panel = np.array([64, 64]), np.s_[2 : rng.choice([2, 9]), 1 : rng.choice([20, 64])]

    def view():
        board = frame.copy()
        board[window] = land[corner[0] :, corner[1] :][window]
        board[panel] = 4
        return board

    game = Game(view(), symbols)
    for event in rng.choice(["scroll", "slide", "again", "other", "noise", "reset", "forget"], 8):
        if event in ("scroll", "slide"):
            for _ in range(3):
                corner += (
                    rng.integers(-2, 3, 2) * rng.integers(2, size=2) * pitch ** (event == "scroll")
                )
                corner = corner.clip(0, 120)
                game.show(view())
        elif event == "again":
            frame[rng.integers(64), rng.integers(64)] = 7
            land[corner[0] + 30, corner[1] + 30] = 8
            assert game.show(view(), wins=True)
        elif event == "other":
            game.show(scattered(rng), wins=bool(rng.integers(2)))
        elif event == "noise":
            assert game.show(rng.integers(16, size=(64, 64), dtype=np.int8), wins=True)
        elif event == "reset":
            game.show(view(), action="reset")
        else:
            game.forget()


@pytest.mark.req("TIL-2")
def test_nothing_is_lost_when_symbols_run_out():
    rng = np.random.default_rng(0)
    land = world(rng, 4, 3)
    game = Game(land[:64, :64])
    game.show(land[4:68, :64])  # a game that scrolls gets a map, however long its legend
    texts = [game.show(world(rng, 4, 60)[:64, :64], wins=True) for _ in range(5)]
    assert "at each ?" not in texts[0] and any("at each ?" in text for text in texts)


@pytest.mark.req("TIL-4", "TIL-2")
@pytest.mark.slow
@pytest.mark.parametrize("name", [game.game_id for game in practice.games()] + ["shaft-mini"])
def test_practice_games_are_mapped_on_their_own_tiles(name):
    found = practice.find(name)
    engine = found.open(3)
    obs = first_observation(engine.opening)
    game = Game(obs.grid)
    for level in build_course(found.family, 3, found.mini).levels:
        centre, below = level.screen.centre_of((0, 0)), level.screen.centre_of((1, 0))
        tiling = game.printer.atlas.layout.tiling
        assert tiling.pitch[0] == below[0] - centre[0]
        assert name == "lights" or tiling.to_cell(*tiling.to_tile(*centre)) == centre
        for action in level.plan:
            played, obs = advance(obs, action, engine.send(action))
            game.play(played)


@pytest.mark.req("TIL-2", "REP-7")
def test_a_scroll_prints_only_what_is_new_in_the_worlds_own_numbers():
    land = np.random.default_rng(1).choice([0, 5, 8], (30, 30)).repeat(8, 0).repeat(8, 1)
    land = land.astype(np.int8)
    game = Game(land[80:144, 80:144])

    def row(number):
        return "".join(LETTERS[colour] for colour in land[80 + 8 * number, 80:144:8])

    assert game.show(land[88:152, 80:144]) == f"In view: rows 1-8.\n8 {row(8)}"
    assert game.show(land[80:144, 80:144]) == "In view: rows 0-7."
    assert game.show(land[72:136, 80:144]) == f"In view: rows -1 to 6.\n-1 {row(-1)}"
    assert game.show(land[72:136, 88:152]).splitlines()[1].startswith("col 8, downwards: ")
    assert game.show(land[80:144, 80:144], action="reset") == "In view: rows 0-7, cols 0-7."


def test_a_panel_over_a_scrolling_map_makes_no_new_tiles():
    land = world(np.random.default_rng(1), 5, 3)
    views = [land[top : top + 64, :64].copy() for top in range(0, 50, 10)]
    for view in views:
        view[2:8, 2:20], view[4:6, 4:18:3] = 4, 11
    game = Game(views[0])
    first, *later = (game.show(view) for view in views[1:])
    assert "hidden (.) in cell rows 2-7, cols 2-19" in first
    assert not any("=" in text or "Around" in text for text in later)


def room(player):
    board = np.zeros((64, 64), np.int8)
    board[:3], board[1, 4:20:3] = 4, 11
    rows = ["#########", "#   #   #", "# # # # #", "# #   # #", "#########"]
    walls = np.array([[cell == "#" for cell in row] for row in rows])
    board[12:42, 5:59] = np.where(walls, 5, 1).repeat(6, 0).repeat(6, 1)
    board[14 + 6 * player[0] :, 7 + 6 * player[1] :][:2, :2] = 9
    return board


@pytest.mark.req("TIL-2")
def test_a_new_level_leaves_out_what_is_unchanged_until_the_reader_forgets():
    game = Game(room((1, 1)))
    assert game.opening.splitlines() == [
        "Map of 6x6 tiles; tile (0,0) starts at cell (12,5):",
        "  012345678",
        "0 KKKKKKKKK",
        "1 KaSSKSSSK",
        "2 KSKSKSKSK",
        "3 KSKSSSKSK",
        "4 KKKKKKKKK",
        "Mixed tiles, row by row (*n: n such rows):",
        "a = in 2x2 blocks SSS SBS SSS",
        "Around it, in cells, each over the last: all W; rows 0-2 C; "
        "1x1 Y at (1,4) (1,7) ... (1,19)",
    ]
    assert game.show(room((1, 2))) == ""
    assert "=" not in (second := game.show(room((3, 7)), wins=True)) and "Around" not in second
    assert "a = " in game.forget()


@pytest.mark.req("TIL-4")
def test_a_map_is_drawn_once_moves_show_the_grid():
    rng, runs = np.random.default_rng(2), np.full((4, 64, 64), 10, np.int8)
    for (top, left), colour in [((8, 8), 0), ((29, 38), 14), ((41, 11), 8)]:
        figure = np.where(rng.random((4, 4)) < 0.7, colour, 10).repeat(3, 0).repeat(3, 1)
        runs[:, top : top + 12, left : left + 12] = figure
    for number, board in enumerate(runs):
        board[23:26, 20 + 3 * number :][:, :3] = 9
    game = Game(runs[0])
    assert game.printer.tiling is None
    assert [bool(game.show(board, action="right")) for board in runs[1:]] == [False, True, False]
    assert game.printer.tiling.pitch == (3, 3)


@pytest.mark.req("TIL-2")
@pytest.mark.parametrize("share", [0.02, 0.1, 0.3, 1])
def test_no_board_is_much_longer_than_its_cells(share):
    rng = np.random.default_rng(0)
    board = rng.integers(16, size=(64, 64)) * (rng.random((64, 64)) < share)
    assert len(Game(board.astype(np.int8)).opening) < 5000


@pytest.mark.req("TIL-2")
def test_fragments_are_listed_as_one_shape_with_its_colour_at_each_place():
    ring = "..R.R.. .R...R. R.....R ....... R.....R .R...R. ..R.R.."
    brackets = [("GG G.", 30, 7), ("GG .G", 30, 44), ("G. GG", 41, 7), (".G GG", 41, 44)]
    board = with_sprites((ring, 3, 5), (ring.replace("R", "Y"), 52, 31), *brackets)
    assert Game(board).opening.splitlines()[-2:] == [
        f"s1 R at (3,5), Y at (52,31) = {ring}",
        "s2 G at (30,7) = corners of 13x39, mirroring GG G.",
    ]


@pytest.mark.req("TIL-2")
def test_sprites_are_listed_before_the_line_that_joins_them():
    gem, line = ".RRR. RRRRR RRYRR RRRRR .RRR.", np.where(np.eye(17), 9, -1).astype(np.int8)
    others = ("GG G. GG", 51, 58), ("PPP P.P", 3, 47)
    board = with_sprites((line, 12, 10), (gem, 8, 6), (gem.replace("R", "O"), 28, 25), *others)
    assert Game(board).opening.splitlines()[3:6] == [
        f"s2 R+Y at (8,6), O+Y at (28,25) = {gem}",
        "s3 G at (51,58) = GG G. GG",
        "s4 B at (12,10) =",
    ]


@pytest.mark.req("TIL-4")
def test_a_disguise_changes_no_pitch():
    for seed in range(4):
        grid = first_observation(disguised(practice.find("ice").open(1), seed).opening).grid
        assert Game(grid).printer.tiling.pitch == (5, 5)


@pytest.mark.req("TIL-2")
def test_a_symbol_that_the_last_map_lacked_is_defined_again():
    first, second = (world(np.random.default_rng(seed), 4, 3)[:64, :64] for seed in (0, 1))
    game = Game(first)
    defined = {line[0] for line in game.opening.splitlines() if line[1:4] == " = "}
    game.show(second, wins=True)
    again = game.show(first, wins=True)
    assert defined and defined == {line[0] for line in again.splitlines() if line[1:4] == " = "}
