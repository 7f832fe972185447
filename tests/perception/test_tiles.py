import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blindplay.core.actions import Action, click
from blindplay.core.palette import DIGITS, LETTERS
from blindplay.core.steps import Step
from blindplay.perception.lattice import guess_lattice
from blindplay.perception.legend import Legend
from blindplay.perception.tiles import tiles

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)
seeds = st.integers(0, 10**6)


def drawn(seed, pitch, offset):
    """A board of three plain kinds of tile, and a few tiles with one odd cell."""
    rng = np.random.default_rng(seed)
    board = rng.integers(3, size=(66, 66)).repeat(pitch, 0).repeat(pitch, 1)
    board = board[pitch - offset[0] :, pitch - offset[1] :][:64, :64].astype(np.int8)
    board[rng.integers(64, size=4), rng.integers(64, size=4)] = 9
    return board


@pytest.mark.req("TIL-4")
@seeded
@given(seeds, st.integers(2, 12), st.integers(0, 11), st.integers(0, 11))
def test_the_lattice_is_found(seed, pitch, row, col):
    offset = (row % pitch, col % pitch)
    board = drawn(seed, pitch, offset)
    assert guess_lattice(board) == ((pitch, pitch), offset)
    assert tiles(board, pitch=pitch).offset == offset
    chosen = tiles(board, pitch=(3, 5), offset=7)
    assert (chosen.pitch, chosen.offset, chosen.shape) == ((3, 5), (7, 7), (19, 11))


@pytest.mark.req("TIL-4")
def test_moves_give_the_pitch_of_a_bare_board():
    before = np.zeros((64, 64), np.int8)
    before[8:14, 20:26] = 9
    before[9:12, 22] = 8
    after = np.roll(before, 6, axis=1)
    step = Step(0, 1, Action("right"), before, after, after[None], "board", None)
    assert guess_lattice(after, steps=[step]) == ((6, 6), (2, 2))


@pytest.mark.req("TIL-2", "TIL-4")
@seeded
@given(seeds, st.integers(2, 9), st.sampled_from([LETTERS, DIGITS]))
@pytest.mark.slow
def test_a_symbol_stands_for_one_pattern_on_every_board(seed, pitch, symbols):
    legend, pairs = Legend(symbols), set()
    for board in (drawn(seed, pitch, (1, 0)), drawn(seed + 1, pitch, (1, 0))):
        seen = tiles(board, pitch=pitch, offset=(1, 0), legend=legend)
        for row, col in np.ndindex(seen.shape):
            cells = board[1 + row * pitch :, col * pitch :][:pitch, :pitch]
            pairs.add((seen[row, col], cells.tobytes()))
            assert seen.mixed[row, col] == (cells.min() != cells.max())
            assert seen.mixed[row, col] or seen[row, col] == symbols[cells[0, 0]]
            assert seen.to_tile(seen.to_cell(row, col)) == (row, col)
    assert len(pairs) == len({symbol for symbol, _ in pairs}) == len({cells for _, cells in pairs})


@pytest.mark.req("TIL-2", "TIL-4")
def test_the_printed_map():
    board = np.zeros((7, 9), np.int8)
    board[:3, :3], board[4, 7], board[6, 0] = 5, 8, 9
    seen = tiles(board, pitch=3, offset=0)
    assert repr(seen).splitlines() == [
        "Map of 3x3 tiles; tile (0,0) starts at cell (0,0):",
        "  012",
        "0 KWW",
        "1 WWa",
        "a = WWW WRW WWW",
        "The margins outside the map hold 1 marked cell.",
    ]
    assert seen.find("a") == [(1, 2)] and seen.to_cell(1, 2) == (4, 7)
    assert seen.click(1, 2) == seen.click((1, 2)) == click(4, 7)
    assert tiles(board, pitch=3, offset=0, ignore=board == 8).rows == ["KWW", "WWW"]
    with pytest.raises(IndexError, match="outside the map"):
        seen.to_tile(6, 0)


@pytest.mark.req("TIL-2")
def test_noise_is_neither_tiled_nor_merged():
    noise = np.random.default_rng(0).integers(16, size=(64, 64))
    assert "\n" not in repr(tiles(noise))
    forced = tiles(noise, pitch=4, offset=0)
    assert len(np.unique(forced.grid)) == 256
    assert len(repr(forced)) < 1700 and "? is any" in repr(forced)


@pytest.mark.parametrize(
    ("options", "mend"),
    [({"pitch": 0}, "from 1"), ({"offset": "ab"}, "pair"), ({"pitch": 65}, "no tile")],
)
def test_wrong_arguments(options, mend):
    with pytest.raises(ValueError, match=mend):
        tiles(np.zeros((64, 64), int), **options)
