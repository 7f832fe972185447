"""Letters, pictures and objects, and what all of perception accepts."""

import io

import numpy as np
import pytest
from PIL import Image

from blindplay.core.actions import click
from blindplay.core.palette import DIGITS, LETTERS, PALETTE
from blindplay.perception.diff import diff
from blindplay.perception.objects import objects
from blindplay.perception.pictures import BLANK, MARGIN, MARK, picture, png
from blindplay.perception.scroll import scroll
from blindplay.perception.text import text
from tests.support.boards import board, sprite, step_through

RING = "RRRRR R...R R...R R...R RRRRR"


def random_grid(seed):
    rng = np.random.default_rng(seed)
    cells = rng.integers(-1, rng.integers(2, 17), rng.integers(1, 14, 2))
    return np.kron(cells, np.ones(rng.integers(1, 4, 2), int))


def test_text_has_rulers_and_shares_equal_rows():
    shown = text(board(("BB BB YR", 9, 9)), (8, 8, 11, 11))
    assert repr(shown).splitlines() == [
        "     0011",
        "     8901",
        "   8 KKKK",
        "9-10 KBBK",
        "  11 KYRK",
    ]


@pytest.mark.parametrize("symbols", [LETTERS, DIGITS])
def test_text_reads_back_exactly(symbols):
    for seed in range(30):
        grid, rows = random_grid(seed), []
        for line in text(grid, symbols=symbols).splitlines():
            if len(line.split()) == 2:
                label, cells = line.split()
                numbers = [int(number) for number in label.split("-")]
                assert numbers[0] == len(rows)
                rows += [[symbols.find(cell) for cell in cells]] * (numbers[-1] - numbers[0] + 1)
        assert rows == grid.tolist()


def test_a_crop_is_an_object_or_a_box_that_may_overhang():
    grid = board(("BY", 0, 0))
    assert text(grid, objects(grid, multicolour=True)[0]) == text(grid, (-3, -3, 0, 1))


def test_a_picture_draws_every_cell_in_place():
    grid = np.random.default_rng(0).integers(0, 16, (64, 64))
    image = Image.open(io.BytesIO(png(picture(grid))))
    cells = np.asarray(image.convert("RGB"))[MARGIN + 4 :: 8, MARGIN + 4 :: 8][:64, :64]
    assert image.size == (544, 544)
    assert np.array_equal(cells, np.array([colour.rgb for colour in PALETTE])[grid])


def test_a_crop_is_enlarged_and_its_rulers_follow_it():
    here, there = (
        np.asarray(picture(board(("B.", at, at)), (at, at, at + 1, at + 1))) for at in (10, 20)
    )
    assert here[MARGIN + 16, MARGIN + 16] == LETTERS.index("B")
    assert np.array_equal(here[MARGIN:, MARGIN:], there[MARGIN:, MARGIN:])
    assert not np.array_equal(here[:MARGIN], there[:MARGIN])
    assert not np.array_equal(here[:, :MARGIN], there[:, :MARGIN])
    assert np.asarray(picture([[-1]]))[MARGIN + 5, MARGIN + 5] == BLANK


def test_a_contact_sheet_takes_grids_stacks_and_steps():
    grids = [board(floor=letter) for letter in "RGBY"]
    steps = [step_through(grids[0], grid) for grid in grids]
    for several in (grids, np.stack(grids), steps, [grid.tolist() for grid in grids]):
        assert {8, 14, 9, 11} <= set(np.unique(picture(several)))
    assert picture(grids, labels=list("abcd")) != picture(grids, labels=list("abce"))
    film = picture([grids[0]] * 999 + [grids[1]])
    assert max(film.size) < 1400
    assert 14 in np.asarray(film)


def test_overlays_outline_without_hiding():
    grid = board(("B", 3, 5))
    found = objects(grid, background="K")
    overlays = (grid == 9, found, found[0], [(3, 5)], (3, 5), [click(3, 5)], np.argwhere(grid == 9))
    for overlay in overlays:
        cell = np.asarray(picture(grid, overlay=overlay))[MARGIN + 24 :, MARGIN + 40 :]
        assert (cell[0, 0], cell[4, 4], cell[4, 12]) == (MARK, 9, 5)
    assert picture(grid, overlay=[]) == picture(grid)


@pytest.mark.parametrize("seed", range(40))
def test_objects_partition_the_known_cells(seed):
    grid = random_grid(seed)
    owner = np.full(grid.shape, -1)
    for index, found in enumerate(objects(grid)):
        assert (owner[found.mask] == -1).all()
        owner[found.mask] = index
        rows, cols = zip(*found.cells, strict=True)
        assert found.box == (min(rows), min(cols), max(rows), max(cols))
        assert found.size == len(rows)
        assert found.mask[found.point]
        assert (grid[found.mask] == found.colour).all()
    assert np.array_equal(owner == -1, grid == -1)
    assert np.array_equal(owner[1:] == owner[:-1], grid[1:] == grid[:-1])
    assert np.array_equal(owner[:, 1:] == owner[:, :-1], grid[:, 1:] == grid[:, :-1])


@pytest.mark.parametrize("seed", range(20))
def test_shapes_ignore_place_and_colour(seed):
    grid = random_grid(seed)
    elsewhere = np.pad(np.where(grid < 0, -1, 15 - grid), (3, 1), constant_values=-1)
    found = objects(grid)
    assert [each.shape for each in found] == [each.shape for each in objects(elsewhere)]
    outlines = {str((each.pattern >= 0).tolist()) for each in found}
    assert len({each.shape for each in found}) == len(outlines)


def test_containment_is_innermost_and_needs_a_closed_outline():
    grid = board((RING, 5, 5), ("B", 7, 7), ("G.G G.G GGG", 20, 20), ("Y", 21, 21))
    by_colour = {LETTERS[each.colour]: each for each in objects(grid, background="K")}
    assert by_colour["B"].parent is by_colour["R"]
    assert by_colour["R"].children == [by_colour["B"]]
    assert by_colour["Y"].parent is None
    dot = next(each for each in objects(grid) if each.colour == "B")
    assert [dot.parent.colour, dot.parent.parent.colour] == [5, 8]


def test_multicolour_objects_stand_on_any_floor():
    room = np.full((20, 20), 3, np.int8)
    grid = board((room, 10, 10), ("OO BB BB", 12, 12), ("Y. .G", 40, 40))
    found = objects(grid, multicolour=True)
    assert [(each.look, each.size) for each in found] == [("3x2 B+O", 6), ("2x2 Y+G", 2)]
    assert len(objects(grid, multicolour=True, ignore=grid > 10)) == 1


def test_noise_prints_briefly_and_digits_are_digits():
    first, second = np.random.default_rng(0).integers(0, 16, (2, 64, 64))
    assert len(repr(objects(first))) < 3000
    assert len(repr(diff(first, second))) < 3000
    assert "1x2 9+c" in repr(objects(board(("BO", 1, 1)), multicolour=True, symbols=DIGITS))
    assert str(diff(board(), board(("O", 1, 1)), symbols=DIGITS)) == (
        "1x1 c at (1,1) appeared (was 5)"
    )


@pytest.mark.parametrize("form", [np.ndarray.tolist, np.float64, np.int64, np.asfortranarray])
def test_any_array_of_colours_will_do_and_is_left_alone(form):
    grid = sprite("KKB K.B")
    grid.flags.writeable = False
    given = form(grid)
    assert text(given) == text(grid)
    assert picture(given) == picture(grid)
    assert len(objects(given, multicolour=True)) == 1
    assert not diff(given, grid)
    assert scroll(given, grid) is None
    assert np.array_equal(given, grid)


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda: text("KKB"), "2-D array"),
        (lambda: text(None), "2-D array"),
        (lambda: picture([]), "2-D array"),
        (lambda: objects([[1, 2], [3]]), "one length"),
        (lambda: text([[99]]), "0 to 15"),
        (lambda: text([[0.5]]), "whole numbers"),
        (lambda: text(np.zeros((200, 200), int)), "give crop"),
        (lambda: objects(np.zeros((2000, 2000), int)), "crop it"),
        (lambda: text(board(), (9, 9, 2, 2)), "holds no cell"),
        (lambda: text(board(), (1, 2)), "top, left, bottom, right"),
        (lambda: diff(board(), [[1]]), "differ in shape"),
        (lambda: diff(board(), board(), ignore=[True]), "ignore is a mask"),
        (lambda: objects(board(), background="blue"), "background is a colour"),
        (lambda: picture([board()] * 2, labels=["one"]), "2 grids"),
        (lambda: picture(board(), overlay=[(70, 1)]), "off the 64x64 grid"),
        (lambda: picture(board(), overlay="blue"), "overlay is"),
        (lambda: picture(board(), scale=10_000), "scale is"),
    ],
)
def test_misuse_is_named_in_one_line(misuse, cause):
    with pytest.raises(ValueError, match=cause) as error:
        misuse()
    assert "\n" not in str(error.value)
