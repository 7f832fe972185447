"""One game's journal: a folder with an append-only file of events."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, TypeAdapter, ValidationError

from blindplay.core.actions import Action
from blindplay.core.errors import UserError, first_problem
from blindplay.core.steps import Observation, Step, advance, first_observation
from blindplay.journal.game_events import Acted, GameEvent, Started
from blindplay.journal.model_events import ModelEvent
from blindplay.journal.workspace_events import WorkspaceEvent

type Event = GameEvent | WorkspaceEvent | ModelEvent

_EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="type")])


class Damaged(UserError):
    """A whole line of a journal that is not an event."""


def parse_event(line: bytes) -> Event:
    return _EVENT.validate_json(line)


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
        with self.path.open("rb") as lines:
            for number, line in enumerate(lines, start=1):
                if not line.strip():
                    continue
                try:
                    yield parse_event(line)
                except ValidationError as error:
                    if line.endswith(b"\n"):
                        problem = first_problem(error)
                        raise Damaged(f"{self.path}, line {number}: {problem}") from None


class Writer:
    """Appends to a game's journal. An event has reached the system when `append` returns."""

    def __init__(self, log: GameLog) -> None:
        self.log = log
        log.folder.mkdir(parents=True, exist_ok=True)
        self._file = log.path.open("ab")

    def append(self, event: Event) -> None:
        self._file.write(event.model_dump_json().encode() + b"\n")
        self._file.flush()

    def save_picture(self, png: bytes) -> str:
        """Store a picture under a name made from its content, and return the name."""
        path = self.log.pictures / f"{hashlib.sha256(png).hexdigest()[:16]}.png"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(png)
        return path.name

    def close(self) -> None:
        self._file.close()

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
            yield replace(step, effect=event.effect), obs
