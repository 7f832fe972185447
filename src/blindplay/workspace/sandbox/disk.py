"""The cap on all of the player's files together. Nothing here opens a file or follows a link."""

import contextlib
import os
import stat
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

MAX_ENTRIES = 5000
MAX_DEPTH = 12  # so that no path outgrows what the system can name


class DiskCap:
    """Watches one call, knowing the files as they were before it."""

    def __init__(self, folders: Sequence[Path], max_bytes: int) -> None:
        self._folders = folders
        before = [status for _, status, _ in self._walk()]
        self._sizes = {_identity(status): status.st_size for status in before}
        # Files that are over the cap already must not stop the call that would delete them.
        self._max_bytes = max(max_bytes, sum(map(_bytes, before)))
        self._max_entries = max(MAX_ENTRIES, len(before))

    def exceeded(self, open_files: Iterable[os.stat_result]) -> bool:
        nameless = {_identity(status): status for status in open_files if not status.st_nlink}
        used = sum(map(_bytes, nameless.values()))
        for count, (_, status, too_deep) in enumerate(self._walk(), 1):
            used += _bytes(status)
            if too_deep or count > self._max_entries:
                return True
        return used > self._max_bytes

    def take_back(self) -> None:
        """Removes what the call added. The guest must be dead, so that nothing moves meanwhile."""
        for path, status, too_deep in reversed(list(self._walk())):
            earlier_size = self._sizes.get(_identity(status))
            with contextlib.suppress(OSError):
                if too_deep:
                    remove_tree(path)
                elif earlier_size is None:
                    (Path.rmdir if stat.S_ISDIR(status.st_mode) else Path.unlink)(path)
                elif stat.S_ISREG(status.st_mode) and status.st_size > earlier_size:
                    path.chmod(status.st_mode | stat.S_IWUSR)
                    os.truncate(path, earlier_size)

    def _walk(self) -> Iterator[tuple[Path, os.stat_result, bool]]:
        pending = [(folder, 0) for folder in self._folders]
        while pending:
            folder, depth = pending.pop()
            # The guest may be deleting what we count.
            with contextlib.suppress(OSError), os.scandir(folder) as entries:
                for entry in entries:
                    with contextlib.suppress(OSError):
                        is_folder = entry.is_dir(follow_symlinks=False)
                        if is_folder and depth < MAX_DEPTH:
                            pending.append((Path(entry), depth + 1))
                        status = entry.stat(follow_symlinks=False)
                        yield Path(entry), status, is_folder and depth == MAX_DEPTH


def remove_tree(folder: Path) -> None:
    try:
        folder.rmdir()
    except OSError:
        # shutil.rmtree recurses, and a player can nest folders deeper than Python's stack.
        subprocess.run(["/bin/rm", "-rf", "--", folder], check=False, capture_output=True)


def _identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino


def _bytes(status: os.stat_result) -> int:
    return status.st_size if stat.S_ISREG(status.st_mode) else 0
