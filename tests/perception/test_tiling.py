import pytest

from blindplay.perception.tiling import Tiling


@pytest.mark.req("TIL-4")
def test_tiles_keep_their_numbers_when_the_view_scrolls():
    tiling = Tiling((5, 4), (2, 1))
    assert tiling.box(1, 2) == (7, 9, 11, 12) and tiling.to_cell(1, 2) == (9, 11)
    assert tiling.to_tile(11, 9) == (1, 2) and tiling.to_tile(0, 0) == (-1, -1)
    assert tiling.scrolled((-10, 3)).to_tile(1, 12) == (1, 2)
    assert tiling.in_tiles((-10, 4)) == (-2, 1) and tiling.in_tiles((5, 1)) is None
