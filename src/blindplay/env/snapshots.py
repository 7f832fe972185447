"""Snapshots and the files of each level's start, on disk. To the harness they are only bytes."""

import contextlib
import hashlib
import json
import os
import shutil
import stat
from collections import deque
from collections.abc import Iterable, Sequence
from pathlib import Path

from blindplay.journal.log import GameLog
from blindplay.journal.workspace_events import Returned
from blindplay.sandbox.guest.channel import MAX_SNAPSHOT_BYTES
from blindplay.sandbox.kernel import Snapshot

# A journal that has lost its last lines, as in a power cut, still finds its snapshot.
KEPT_CALLS = 8


class SnapshotStore:
    """Everything is named by its content, and is written before the journal names it."""

    def __init__(self, log: GameLog, results: Iterable[Returned] = ()) -> None:
        self.folder = log.folder / "snapshots"
        self._files = log.files
        self._recent: deque[tuple[str, ...]] = deque()
        self._pinned: set[str] = set()
        self._names: dict[bytes, str] = {}  # of the last snapshot's parts
        for result in results:
            self._note(result)
        while len(self._recent) > KEPT_CALLS:
            self._recent.popleft()

    def save(self, snapshot: Snapshot | None) -> tuple[str, ...] | None:
        """The names of its parts, or None if it could not be stored."""
        if snapshot is None:
            return None
        try:
            self._names = {part: self._names.get(part) or self._write(part) for part in snapshot}
        except OSError:
            self._names = {}
            return None
        return tuple(self._names[part] for part in snapshot)

    def load(self, names: Sequence[str] | None) -> Snapshot | None:
        """None if there is none, or if any of it is missing or damaged."""
        try:
            return None if names is None else tuple(map(self._read, names))
        except OSError:
            return None

    def recorded(self, result: Returned) -> None:
        """Once a result is in the journal, drop what is neither recent nor a level's start."""
        self._note(result)
        if len(self._recent) > KEPT_CALLS:
            for name in set(self._recent.popleft()).difference(self._pinned, *self._recent):
                with contextlib.suppress(OSError):
                    (self.folder / name).unlink()

    def save_files(self) -> str | None:
        """Store the player's files, and return the name of their list. Links are left out."""
        listed: dict[str, str | None] = {}
        try:
            for folder, folders, files in self._files.walk():
                listed |= {str((folder / n).relative_to(self._files)): None for n in folders}
                for path in (folder / name for name in files):
                    if stat.S_ISREG(path.lstat().st_mode) and os.access(path, os.R_OK):
                        listed[str(path.relative_to(self._files))] = self._copy_in(path)
            return self._write(json.dumps(listed, sort_keys=True).encode())
        except OSError:
            return None

    def restore_files(self, listing: str, target: Path) -> None:
        """Raises `OSError` if they are not all there."""
        for name, content in json.loads(self._read(listing)).items():
            path = target / name
            if not path.resolve().is_relative_to(target.resolve()):
                raise OSError(f"{name} is not in the player's folder")
            (path.parent if content else path).mkdir(parents=True, exist_ok=True)
            if content:
                shutil.copyfile(self._file_path(content), path)

    def copy(self, result: Returned, target: "SnapshotStore") -> None:
        """Give another store what this one still has of a result."""
        target.save(self.load(result.snapshot))
        if result.files:
            with contextlib.suppress(OSError):
                listing = self._read(result.files)
                for content in filter(None, json.loads(listing).values()):
                    target._copy_in(self._file_path(content))
                target._write(listing)

    def _note(self, result: Returned) -> None:
        names = result.snapshot or ()
        if result.files:
            self._pinned.update(names)
        if not self._recent or names != self._recent[-1]:
            self._recent.append(names)

    def _write(self, data: bytes) -> str:
        name = hashlib.sha256(data).hexdigest()[:16]
        self.folder.mkdir(exist_ok=True)
        # Never truncated: the journal may name this content already, and a kill may come now.
        with os.fdopen(os.open(self.folder / name, os.O_WRONLY | os.O_CREAT, 0o666), "wb") as file:
            file.write(data)
        return name

    def _read(self, name: str) -> bytes:
        with (self.folder / name).open("rb") as file:
            data = file.read(MAX_SNAPSHOT_BYTES)
        if hashlib.sha256(data).hexdigest()[:16] != name:
            raise OSError(f"the snapshot {name} is damaged")
        return data

    def _copy_in(self, path: Path) -> str:
        with path.open("rb") as file:
            name = hashlib.file_digest(file, "sha256").hexdigest()[:16]
        stored = self._file_path(name)
        if not stored.exists():
            stored.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, stored.with_suffix(".new")).replace(stored)
        return name

    def _file_path(self, name: str) -> Path:
        return self.folder / "files" / Path(name).name
