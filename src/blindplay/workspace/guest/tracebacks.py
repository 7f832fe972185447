"""An error as the player should read it: its own lines, the message, and any wall that it hit."""

import errno
import linecache
import traceback
from pathlib import Path

CELL_PREFIX = "<call "
MAX_FRAMES = 6
MAX_MESSAGE_CHARACTERS = 2000

_WALLS = {
    errno.EPERM: "The sandbox has no network, and allows no links, signals or new processes "
    "(subprocess, multiprocessing).",
    errno.EACCES: "Your working folder is the only place for your files.",
    errno.EROFS: "Your working folder is the only place for your files.",
    errno.EFBIG: "That file has reached the disk limit. Delete it to make room.",
}


def describe(error: BaseException, files: Path) -> str:
    frames = _own_frames(error, files)
    if len(frames) > MAX_FRAMES:
        half = MAX_FRAMES // 2
        frames[half:-half] = [f"  ... {len(frames) - MAX_FRAMES} more frames ...\n"]
    heading = "Traceback (most recent call last):\n" if frames else ""
    return heading + "".join(frames) + _message(error)


def _own_frames(error: BaseException, files: Path) -> list[str]:
    frames = []
    for frame, line_number in traceback.walk_tb(error.__traceback__):
        filename, function = frame.f_code.co_filename, frame.f_code.co_name
        name = filename.removeprefix(f"{files}/")
        if name == filename and not name.startswith(CELL_PREFIX):
            continue
        linecache.checkcache(filename)
        source = linecache.getline(filename, line_number or 0).strip()
        within = "" if function == "<module>" else f", in {function}"
        frames.append(f"  {name}, line {line_number}{within}\n    {source[:200]}\n")
    return frames


def _message(error: BaseException) -> str:
    # Given the traceback, Python adds its "Did you mean" to a mistyped name.
    summary = traceback.TracebackException.from_exception(error, limit=0)
    message = "".join(summary.format_exception_only())
    # Where our own errors are defined is of no use to the player.
    if type(error).__module__.startswith("blindplay."):
        message = message.removeprefix(f"{type(error).__module__}.")
    if len(message) > MAX_MESSAGE_CHARACTERS:
        message = message[:MAX_MESSAGE_CHARACTERS] + "...\n"
    if isinstance(error, OSError) and error.errno in _WALLS:
        message += _WALLS[error.errno] + "\n"
    return message
