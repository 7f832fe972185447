import numpy as np
import pytest
from PIL import Image, ImageSequence

from blindplay.analysis.export.gif import SCALE, write_gif
from blindplay.core.errors import UserError
from blindplay.core.palette import PALETTE
from tests.support.viewing import board, story


def test_every_frame_is_there_in_order_and_in_the_official_palette(tmp_path):
    write_gif(story(), tmp_path / "game.gif")
    colours = np.array([colour.rgb for colour in PALETTE])
    with Image.open(tmp_path / "game.gif") as gif:
        assert gif.info["loop"] == 0
        frames = [np.asarray(frame.convert("RGB")) for frame in ImageSequence.Iterator(gif)]
    for frame, number in zip(frames, [0, 1, 100, 101, 2, 3, 4, 5, 6, 200, 7], strict=True):
        expected = colours[board(number)].repeat(SCALE, 0).repeat(SCALE, 1)
        marked = np.argwhere((frame[: 64 * SCALE] != expected).any(axis=2)) // SCALE
        if number == 3:  # the ring round click(10, 20)
            assert len(marked) and np.abs(marked - (10, 20)).max() <= 2
        else:
            assert not len(marked)


def test_a_game_that_never_opened_leaves_no_file(tmp_path):
    with pytest.raises(UserError, match="never opened"):
        write_gif([], tmp_path / "game.gif")
    assert not (tmp_path / "game.gif").exists()
