"""Reading files within a limit, so that a wrong or damaged one cannot fill the memory."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO

from blindplay.core.errors import UserError

# Of one line or JSON document: five times the longest animation that the engine allows, as JSON.
MAX_BYTES = 64 * 2**20
OVER_LIMIT = f"is over the limit of {MAX_BYTES >> 20} MB"


class TooLarge(UserError):
    """A file, or a line of one, is longer than `MAX_BYTES`."""


def read_whole(path: Path) -> bytes:
    if path.stat().st_size > MAX_BYTES:
        raise TooLarge(f"{path} {OVER_LIMIT}")
    return path.read_bytes()


def read_lines[Text: (str, bytes)](file: IO[Text], name: object) -> Iterator[Text]:
    """The lines from the file's present position on, with their line ends."""
    while line := file.readline(MAX_BYTES + 1):
        if len(line) > MAX_BYTES:
            raise TooLarge(f"a line of {name} {OVER_LIMIT}")
        yield line
