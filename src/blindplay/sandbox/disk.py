"""The cap on all of the player's files together. Nothing here opens a file or follows a link."""

import contextlib
import os
import stat
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from blindplay.perception.grids import some
from blindplay.sandbox.guest.inventory import NOTES

MAX_ENTRIES = 5000
SPARED_BYTES = 2**20  # of what a call wrote before it passed the cap
NAMED_FILES = 5
MAX_DEPTH = 12  # so that no path outgrows what the system can name


class DiskCap:
    """Watches one call, knowing the files as they were before it."""

    def __init__(self, folders: Sequence[Path], max_bytes: int) -> None:
        self._folders = folders
        before = {path: status for path, status, _ in self._walk()}
        self._paths = set(before)
        self._files = {path: each for path, each in before.items() if stat.S_ISREG(each.st_mode)}
        # Files that are over the cap already must not stop the call that would delete them.
        self._max_bytes = max(max_bytes, sum(map(_bytes, before.values())))
        self._max_entries = max(MAX_ENTRIES, len(before))

    def exceeded(self, open_files: Iterable[os.stat_result]) -> bool:
        nameless = {_identity(status): status for status in open_files if not status.st_nlink}
        used = sum(map(_bytes, nameless.values()))
        for count, (_, status, too_deep) in enumerate(self._walk(), 1):
            used += _bytes(status)
            if too_deep or count > self._max_entries:
                return True
        return used > self._max_bytes

    def take_back(self) -> str:
        """Undoes what the call added, and says how. The guest must be dead, so that nothing moves.

        Small edits of earlier files stay, however they were written, and so do the notes.
        """
        for path, _, too_deep in list(self._walk()):
            if too_deep:
                remove_tree(path)
        home = self._folders[0]  # the others go with the guest
        now = {path: status for path, status, _ in self._walk() if path.is_relative_to(home)}
        files = {path: status for path, status in now.items() if stat.S_ISREG(status.st_mode)}
        earlier = self._earlier_sizes(files)
        # A file that has gone may live on in a new one.
        moved = any(path.is_relative_to(home) and path not in files for path in self._files)
        growth = {path: status.st_size - earlier.get(path, 0) for path, status in files.items()}
        room = min(SPARED_BYTES, self._max_bytes - sum(earlier.values()))
        places = self._max_entries - len(self._paths)
        removed, cut = [], []
        for path in sorted(files, key=lambda path: (path != home / NOTES, growth[path], path)):
            wanted = path in earlier or path == home / NOTES or (moved and places > 0)
            if wanted and growth[path] <= max(room, 0):
                room -= max(growth[path], 0)
                places -= path not in earlier
                continue
            with contextlib.suppress(OSError):
                if size := earlier.get(path):
                    path.chmod(files[path].st_mode | stat.S_IWUSR)
                    os.truncate(path, size)
                    cut.append(str(path.relative_to(home)))
                else:
                    path.unlink()
                    removed.append(str(path.relative_to(home)))
        for folder in sorted(now.keys() - files.keys() - self._paths, reverse=True):
            with contextlib.suppress(OSError):
                folder.rmdir()
        lists = {"Removed": removed, "Cut back to the size before the call": cut}
        told = [f"{what}: {some(names, NAMED_FILES)}." for what, names in lists.items() if names]
        return " ".join([*told, f"Your {'other ' * bool(told)}files are as the call left them."])

    def _earlier_sizes(self, files: dict[Path, os.stat_result]) -> dict[Path, int]:
        """Of the files that were there before, under this name or another."""
        sizes = {_identity(status): status.st_size for status in self._files.values()}
        earlier = {p: sizes.pop(key) for p, s in files.items() if (key := _identity(s)) in sizes}
        for path in (files.keys() & self._files.keys()) - earlier.keys():
            earlier[path] = sizes.pop(_identity(self._files[path]), 0)
        return earlier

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
