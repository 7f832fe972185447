"""Never overwriting a file that is not our own earlier output."""

import os
from pathlib import Path

from blindplay.core.errors import UserError

_END_BYTES = 4096


def check_replaceable(path: Path, mark: bytes, flag: str) -> None:
    """Raise `UserError` if the file exists without the `mark` of our output near either end."""
    if not path.is_file() or not (size := path.stat().st_size):
        return
    with path.open("rb") as file:
        head = file.read(_END_BYTES)
        file.seek(-min(size, _END_BYTES), os.SEEK_END)
        if mark not in head and mark not in file.read():
            raise UserError(
                f"{path} exists already, and {flag} would overwrite it; "
                "remove it, or choose another name"
            )
