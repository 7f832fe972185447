"""A game as an animated GIF."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np
from PIL import GifImagePlugin, Image, ImageDraw, ImageFont

from blindplay.core.actions import BOARD_SIZE
from blindplay.core.errors import UserError
from blindplay.core.palette import BLACK, PALETTE
from blindplay.core.steps import Grid
from blindplay.journal.game_events import Started
from blindplay.journal.log import Event, steps

SCALE = 6
_CAPTION_HEIGHT = 18
_WHITE = 0
GIF_MARK = b"blindplay export"  # the comment of every GIF that we write
_UNCHANGED = len(PALETTE)  # the transparent colour: only what changes is stored
_FONT = ImageFont.load_default_imagefont()
_ANIMATION_MS, _STEP_MS, _PAUSE_MS = 40, 200, 900


def write_gif(events: Iterable[Event], path: Path, fork_level: int | None = None) -> None:
    """Write every frame of one game, with its clicks marked and a caption, which names a fork."""
    scenes = _scenes(iter(events), fork_level)
    first = next(scenes)
    header, _ = GifImagePlugin.getheader(
        first[0], info={"loop": 0, "optimize": False, "comment": GIF_MARK}
    )
    # `Image.save` would hold every frame in memory, which is gigabytes for a long game.
    try:
        with path.open("wb") as file:
            file.writelines(header)
            shown = np.full_like(np.asarray(first[0]), _UNCHANGED)
            for image, duration in chain([first], scenes):
                pixels = np.asarray(image)
                patch = Image.fromarray(np.where(pixels == shown, np.uint8(_UNCHANGED), pixels))
                options = {"duration": duration, "transparency": _UNCHANGED, "disposal": 1}
                file.writelines(GifImagePlugin.getdata(patch, (0, 0), **options))
                shown = pixels
            file.write(b";")
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None


def board_image(grid: Grid) -> Image.Image:
    """One pixel a cell, in the official palette."""
    image = Image.fromarray(grid.view(np.uint8))
    image.putpalette([part for colour in PALETTE for part in colour.rgb] + [0, 0, 0])
    return image


def _scenes(events: Iterator[Event], fork_level: int | None) -> Iterator[tuple[Image.Image, int]]:
    """Each picture, with how many milliseconds it stays."""
    start = next((event for event in events if isinstance(event, Started)), None)
    if start is None:
        raise UserError("the game was never opened, so it has no frames for a GIF")
    opening = f"start of a fork at level {fork_level}" if fork_level else "start"
    yield _draw(start.response().frames[-1], opening), _PAUSE_MS
    for step, obs in steps(chain([start], events)):
        caption = f"level {step.level}/{obs.levels}   action {obs.actions_used}: {step.action}"
        if fork_level:
            caption = f"{'inherited' if step.level < fork_level else 'fork'}   {caption}"
        for grid in step.frames[:-1]:
            yield _draw(grid, caption, step.action.position), _ANIMATION_MS
        if step.outcome:
            caption += {"level": "   solved", "death": "   died", "win": "   won"}[step.outcome]
        duration = _PAUSE_MS if step.outcome else _STEP_MS
        yield _draw(step.after, caption, step.action.position), duration
        if step.next_level is not None:
            yield _draw(step.next_level, f"level {obs.level}/{obs.levels}"), _PAUSE_MS


def _draw(grid: Grid, caption: str, click: tuple[int, int] | None = None) -> Image.Image:
    side = BOARD_SIZE * SCALE
    image = board_image(grid).resize((side, side)).crop((0, 0, side, side + _CAPTION_HEIGHT))
    pen = ImageDraw.Draw(image)
    if click:
        centre = ((click[1] + 0.5) * SCALE, (click[0] + 0.5) * SCALE)
        pen.circle(centre, 2 * SCALE, outline=BLACK, width=4)
        pen.circle(centre, 2 * SCALE - 1, outline=_WHITE, width=2)
    pen.rectangle((0, side, *image.size), fill=BLACK)
    pen.text((6, side + 4), caption, fill=_WHITE, font=_FONT)
    return image
