"""Frames as short text. Each step stands alone, so a reader can start at any line."""

import base64
import zlib

import numpy as np

from blindplay.core.actions import BOARD_SIZE
from blindplay.core.steps import Grid, own_frames

MAX_FRAMES = 1024  # arcengine stops an action at 1,001
_MAX_BYTES = MAX_FRAMES * BOARD_SIZE * BOARD_SIZE


def pack(frames: Grid) -> str:
    """Base64 of zlib of one byte a cell. Animations repeat within zlib's window."""
    return base64.b64encode(zlib.compress(frames.tobytes(), 1)).decode()


def unpack(text: str) -> Grid:
    """The frames, or `ValueError` if the text is damaged."""
    inflater = zlib.decompressobj()
    try:
        cells = inflater.decompress(base64.b64decode(text), _MAX_BYTES)
    except zlib.error as error:
        raise ValueError(f"damaged frames: {error}") from None
    if not inflater.eof:
        raise ValueError("damaged frames: cut short, or more than one action can return")
    return own_frames(np.frombuffer(cells, np.int8).reshape(-1, BOARD_SIZE, BOARD_SIZE))
