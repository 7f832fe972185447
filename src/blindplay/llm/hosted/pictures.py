"""Pictures, made to fit Anthropic's limits, which are the tightest of the providers'."""

import io
import struct
from functools import lru_cache
from pathlib import Path

from PIL import Image

LONGEST_SIDE = 2000  # pixels, in a request with more than 20 pictures
# In bytes, before base64 adds a third.
LARGEST_PICTURE = 3_500_000  # of the 5 MB for one
ALL_PICTURES = 18_000_000  # of the 32 MB for a request
RESERVED = 16_000  # for each picture that may still come: enough for a board


class Pictures:
    """Reads one request's pictures in order.

    A picture's size depends only on those before it, so it is the same in every later request.
    """

    def __init__(self, folder: Path, max_pictures: int | None) -> None:
        self.allowed = max_pictures != 0
        self._folder = folder
        self._spare = ALL_PICTURES - RESERVED * (max_pictures or 0)

    def read(self, name: str) -> bytes:
        path = self._folder / name
        png = path.read_bytes()
        room = min(RESERVED + self._spare, LARGEST_PICTURE)
        sides = struct.unpack(">II", png[16:24].ljust(8, b"\0"))  # a PNG's header begins with them
        if len(png) > room or max(sides) > LONGEST_SIDE:
            png = _shrunk(path, room)
        self._spare -= max(len(png) - RESERVED, 0)
        return png


@lru_cache(maxsize=256)
def _shrunk(path: Path, room: int) -> bytes:
    with Image.open(path) as original:
        side = min(max(original.size), LONGEST_SIDE)
        while True:
            image = original.copy()
            image.thumbnail((side, side), Image.Resampling.NEAREST)  # no blended colours
            image.save(file := io.BytesIO(), "PNG", icc_profile=None)
            if file.tell() <= room:
                return file.getvalue()
            side = side * 2 // 3
