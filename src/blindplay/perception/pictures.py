"""Boards as pictures: one grid or a contact sheet, with rulers and overlays."""

import io
import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from blindplay.core.actions import Action
from blindplay.core.palette import PALETTE
from blindplay.core.steps import Grid, Mask, Step
from blindplay.perception.grids import UNKNOWN, Box, as_box, as_grid

type Pixels = NDArray[np.uint8]

BOARD_PIXELS = 512
SHEET_PIXELS = 1280
MAX_PIXELS = 4096
MAX_PANELS = 36
MARGIN, RIM, CAPTION = 24, 8, 16  # a whole board comes to 544 pixels: 17 patches of 32

# No game has these colours, so that a margin or a mark is never taken for a cell.
PAPER, INK, MARK, BLANK = range(len(PALETTE), len(PALETTE) + 4)
_RGB = [colour.rgb for colour in PALETTE] + [
    (232, 224, 200),
    (40, 24, 0),
    (0, 255, 200),
    (96, 80, 56),
]
_PALETTE = bytes(channel for rgb in _RGB for channel in rgb)


def picture(
    grids: Any,
    crop: Any = None,
    *,
    labels: Sequence[object] | str | None = None,
    overlay: Any = None,
    scale: int | None = None,
) -> Image.Image:
    """One grid, or several grids or steps as a labelled contact sheet.

    `overlay` outlines a mask, objects or (row, col) points. `scale` is pixels to a cell. Of more
    than 36 grids an evenly spaced choice is shown, the first and last among them.
    """
    panels = _panels(grids, labels)
    boxes = [as_box(crop, grid.shape) for _, grid in panels]
    columns = len(panels) if len(panels) <= 3 else math.ceil(math.sqrt(len(panels)))
    side = max(max(box.height, box.width) for box in boxes)
    if scale is None:
        room = min(BOARD_PIXELS, SHEET_PIXELS // columns - MARGIN - RIM)
        scale = min(max(room // side, 1), 32)
    elif not isinstance(scale, int) or not 1 <= scale * side * columns <= MAX_PIXELS:
        raise ValueError(f"scale is pixels to a cell: here 1 to {MAX_PIXELS // (side * columns)}")
    drawn = [
        _panel(grid, box, scale, label, overlay)
        for (label, grid), box in zip(panels, boxes, strict=True)
    ]
    image = Image.fromarray(drawn[0] if len(drawn) == 1 else _sheet(drawn, columns))
    image.putpalette(_PALETTE)
    return image


def png(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=3)  # about as quick as 1, and a third smaller
    return file.getvalue()


def _panels(grids: Any, labels: Sequence[object] | str | None) -> list[tuple[str, Grid]]:
    if isinstance(grids, Step):
        grids = grids.frames
    items = list(grids) if _is_several(grids) else [grids]
    if isinstance(labels, str):
        labels = [labels]
    if labels is None:
        labels = [
            f"{item.index}: {item.action}" if isinstance(item, Step) else i if items[1:] else ""
            for i, item in enumerate(items)
        ]
    if len(labels) != len(items):
        raise ValueError(f"there are {len(items)} grids, but {len(labels)} labels")
    count = min(len(items), MAX_PANELS)
    chosen = [i * (len(items) - 1) // max(count - 1, 1) for i in range(count)]
    return [(str(labels[i]), as_grid(getattr(items[i], "after", items[i]))) for i in chosen]


def _is_several(grids: Any) -> bool:
    if (
        not isinstance(grids, Sequence | np.ndarray)
        or not getattr(grids, "ndim", 1)
        or not len(grids)
    ):
        return False
    first: Any = grids[0]
    if isinstance(first, list | tuple):
        return bool(first) and np.ndim(first[0]) > 0
    return isinstance(first, Step) or hasattr(first, "grid") or np.ndim(first) == 2


def _panel(grid: Grid, box: Box, scale: int, label: str, overlay: Any) -> Pixels:
    pixels = _rulers(box, scale).copy()
    board = pixels[MARGIN:-RIM, MARGIN:-RIM]
    cells = grid[box.slices].astype(np.uint8)
    cells[grid[box.slices] == UNKNOWN] = BLANK
    wide = cells.repeat(scale, axis=1)
    board.reshape(box.height, scale, -1, copy=False)[:] = wide[:, np.newaxis]
    if scale >= 12:  # close up, cells are counted one by one
        board[::scale, ::2] = board[::2, ::scale] = BLANK
    if overlay is not None:
        for mask in _marks(overlay, grid.shape):
            _outline(board, mask[box.slices].repeat(scale, axis=0).repeat(scale, axis=1), scale)
    if not label:
        return pixels
    caption = Image.new("L", (pixels.shape[1], CAPTION), PAPER)
    _write(caption, (MARGIN, CAPTION // 2 + 1), label[:200].replace("\n", " "), "lm", size=13)
    return np.vstack([np.asarray(caption), pixels])


@lru_cache(maxsize=8)
def _rulers(box: Box, scale: int) -> Pixels:
    """An empty panel: row numbers on the left and column numbers above, each with its tick."""
    height, width = box.height * scale, box.width * scale
    image = Image.new("L", (MARGIN + width + RIM, MARGIN + height + RIM), PAPER)
    draw = ImageDraw.Draw(image)
    every = next(step for step in (1, 2, 4, 8, 16, 32) if step * scale >= 22)

    def ticks(first: int, last: int) -> list[tuple[str, int]]:
        numbers = [n for n in range(first, last + 1) if n % every == 0] or [first]
        return [(str(n), MARGIN + (n - first) * scale + scale // 2) for n in numbers]

    for number, y in ticks(box.top, box.bottom):
        draw.line((MARGIN - 4, y, MARGIN - 2, y), INK)
        _write(image, (MARGIN - 5, y), number, "rm", size=12 if len(number) < 3 else 10)
    for number, x in ticks(box.left, box.right):
        draw.line((x, MARGIN - 4, x, MARGIN - 2), INK)
        _write(image, (x, MARGIN - 7), number, "ms", size=12 if len(number) < 3 else 10)
    return np.asarray(image)


def _write(image: Image.Image, at: tuple[int, int], words: str, anchor: str, size: int) -> None:
    draw = ImageDraw.Draw(image)
    draw.fontmode = "1"  # pixels are palette indices: smoothing would pick other colours
    draw.text(at, words, INK, ImageFont.load_default(size), anchor)


def _marks(overlay: Any, shape: tuple[int, ...]) -> list[Mask]:
    """An overlay as masks, each to be outlined."""
    if isinstance(overlay, np.ndarray) and overlay.shape == shape:
        return [overlay.astype(bool)]
    if hasattr(overlay, "mask"):
        return _marks(overlay.mask, shape)
    try:
        items: list[Any] = [overlay] if isinstance(overlay, Action) else list(overlay)
        if items and all(hasattr(item, "mask") for item in items):
            masks = [item.mask for item in items]
            # Outlines cost a pass each, and among very many none can be told apart anyway.
            return masks if len(masks) <= 100 else [np.any(masks, axis=0)]
        points = np.array([getattr(item, "position", item) for item in items])
        if points.shape == shape and points.dtype == bool:
            return [points]
        if points.size and (points.dtype.kind not in "iu" or points.shape[-1] != 2):
            raise ValueError
    except (TypeError, ValueError):
        raise ValueError(
            f"overlay is a mask of shape {shape}, objects, or (row, col) points"
        ) from None
    mask = np.zeros(shape, bool)
    for row, col in points.reshape(-1, 2).tolist():
        if not (0 <= row < shape[0] and 0 <= col < shape[1]):
            raise ValueError(f"overlay point {row, col} is off the {shape[0]}x{shape[1]} grid")
        mask[row, col] = True
    return [mask]


def _outline(board: Pixels, inside: Mask, scale: int) -> None:
    """A bright line with a dark one within it: one of them shows on any colour."""
    for colour in (MARK, MARK, INK) if scale >= 12 else (MARK, INK) if scale >= 6 else (MARK,):
        near = np.pad(inside, 1)
        core = inside & near[:-2, 1:-1] & near[2:, 1:-1] & near[1:-1, :-2] & near[1:-1, 2:]
        board[inside & ~core] = colour
        inside = core


def _sheet(panels: list[Pixels], columns: int) -> Pixels:
    height, width = np.max([panel.shape for panel in panels], axis=0)
    sheet = np.full((height * math.ceil(len(panels) / columns), width * columns), PAPER, np.uint8)
    for index, panel in enumerate(panels):
        row, col = divmod(index, columns)
        sheet[row * height :, col * width :][: len(panel), : panel.shape[1]] = panel
    return sheet
