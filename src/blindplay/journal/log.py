"""One game's journal: a folder with an append-only file of events."""

import hashlib
import json
import os
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

from filelock import FileLock, Timeout
from pydantic import Field, TypeAdapter, ValidationError

from blindplay.core.actions import Action
from blindplay.core.errors import RunError, UserError, first_problem
from blindplay.core.files import MAX_BYTES, OVER_LIMIT, TooLarge, read_lines
from blindplay.core.steps import Observation, Step, advance, first_observation
from blindplay.journal.game_events import Acted, GameEvent, Started
from blindplay.journal.model_events import ModelEvent, Replied
from blindplay.journal.workspace_events import WorkspaceEvent

type Event = GameEvent | WorkspaceEvent | ModelEvent

_EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="type")])
_LOCK_WAIT = 5  # seconds: the workers of a killed run take a moment to follow it


class Damaged(UserError):
    """A whole line of a journal that is not an event."""


class WriteFailed(RunError):
    """The journal cannot be written, so nothing more may be played."""


def parse_event(line: bytes) -> Event:
    return _EVENT.validate_json(line.removeprefix(BOM_UTF8))


def _encoded(event: Event) -> bytes:
    try:
        return event.model_dump_json().encode()
    except ValueError:  # half a surrogate pair, which models and player code can both produce
        return json.dumps(event.model_dump(), ensure_ascii=False).encode(errors="replace")


def _event_or_none(line: bytes) -> Event | None:
    try:
        return parse_event(line)
    except ValidationError:
        return None


@dataclass(frozen=True)
class GameLog:
    folder: Path

    @property
    def path(self) -> Path:
        return self.folder / "events.jsonl"

    @property
    def files(self) -> Path:
        """The player's own folder: the only part of a run that the sandbox can reach."""
        return self.folder / "files"

    @property
    def pictures(self) -> Path:
        return self.folder / "pictures"

    def events(self) -> Iterator[Event]:
        """The events so far. A last line cut short, by a crash or a write under way, is none."""
        if not self.path.exists():
            return
        with self.path.open("rb") as file:
            for number, line in enumerate(read_lines(file, self.path), start=1):
                if not line.strip():
                    continue
                try:
                    yield parse_event(line)
                except ValidationError as error:
                    if b"\r" in line.strip():  # or it would pass for one torn line, and be cut off
                        raise Damaged(f"{self.path}: save it as UTF-8 with LF line ends") from None
                    if line.endswith(b"\n"):
                        problem = first_problem(error)
                        raise Damaged(f"{self.path}, line {number}: {problem}") from None


class Tail:
    """Reads a journal as it grows."""

    def __init__(self, log: GameLog) -> None:
        self._path = log.path
        self._offset = 0

    def new_events(self) -> Iterator[Event]:
        if not self._path.exists() or self._path.stat().st_size <= self._offset:
            return
        with self._path.open("rb") as file:
            file.seek(self._offset)
            for line in read_lines(file, self._path):
                if not line.endswith(b"\n"):
                    return
                self._offset += len(line)
                if event := _event_or_none(line):
                    yield event


class Writer:
    """The only writer of a game's journal. An event has left the process when `append` returns."""

    def __init__(self, log: GameLog) -> None:
        self.log = log
        log.folder.mkdir(parents=True, exist_ok=True)
        self._lock = FileLock(log.folder / "writer.lock", thread_local=False)
        try:
            self._lock.acquire(timeout=_LOCK_WAIT)
        except Timeout:
            raise UserError(f"another process is playing {log.folder}") from None
        self._failure: WriteFailed | None = None
        with ExitStack() as undo:
            undo.callback(self._lock.release)
            self._file = undo.enter_context(log.path.open("a+b", buffering=0))
            self._mend_last_line()
            undo.pop_all()

    def append(self, event: Event) -> None:
        if self._failure:  # a line after a torn one would turn a crash into damage
            raise self._failure
        line = _encoded(event) + b"\n"
        if len(line) > MAX_BYTES:  # no reader would get past it
            raise RunError(f"a {event.type} event {OVER_LIMIT}, and was not recorded")
        try:
            while line:
                line = line[self._file.write(line) :]
            if isinstance(event, Replied):
                os.fsync(self._file.fileno())  # it was paid for, so it must outlive a power cut
        except OSError as error:
            raise self._failed(error) from None

    def save_picture(self, png: bytes) -> str:
        """Store a picture under a name made from its content, and return the name."""
        path = self.log.pictures / f"{hashlib.sha256(png).hexdigest()[:16]}.png"
        try:
            if not path.exists():
                path.parent.mkdir(exist_ok=True)
                draft = path.with_suffix(".new")
                draft.write_bytes(png)
                draft.replace(path)
        except OSError as error:
            raise self._failed(error) from None
        return path.name

    def close(self) -> None:
        self._file.close()
        self._lock.release()

    def _failed(self, error: OSError) -> WriteFailed:
        self._failure = WriteFailed(
            f"cannot write to {self.log.folder}: {error.strerror}. "
            "Mend that, then `blindplay resume` the run"
        )
        return self._failure

    def _mend_last_line(self) -> None:
        size = self._file.seek(0, os.SEEK_END)
        self._file.seek(max(0, size - 1))
        if self._file.read() in (b"", b"\n"):
            return
        self._file.seek(max(0, size - MAX_BYTES - 1))
        last = self._file.read().rpartition(b"\n")[2]
        if len(last) > MAX_BYTES:
            raise TooLarge(f"a line of {self.log.path} {OVER_LIMIT}")
        if _event_or_none(last):
            self._file.write(b"\n")
        else:
            self._file.truncate(size - len(last))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def steps(events: Iterable[Event]) -> Iterator[tuple[Step, Observation]]:
    """The history that a journal records: each step, with the observation after it."""
    obs = None
    for event in events:
        if isinstance(event, Started):
            obs = first_observation(event.response())
        elif isinstance(event, Acted) and obs is not None:
            step, obs = advance(obs, Action(event.action), event.response())
            yield step.with_effect(event.effect), obs
