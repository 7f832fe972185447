"""What a resumed workspace takes from the journal, and starting a game from a part of another."""

import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from blindplay.core.errors import UserError
from blindplay.env.snapshots import SnapshotStore
from blindplay.journal.game_events import Acted
from blindplay.journal.log import Event, GameLog, Writer
from blindplay.journal.model_events import Prompted
from blindplay.journal.workspace_events import Called, GoalChanged, Idled, Looked, Returned


@dataclass
class PastCall:
    called: Called
    start: int  # the number of steps before it
    end: int = 0
    result: Returned | None = None  # None if it was cut off


@dataclass
class Past:
    steps: int = 0
    goals: list[GoalChanged] = field(default_factory=list)
    # What the player was told of, in order, each with the number of steps before it.
    turns: list[tuple[int, PastCall | Idled | Looked]] = field(default_factory=list)
    cut: PastCall | None = None  # the call that was running when the harness stopped
    cut_goals: list[GoalChanged] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)  # of the finished calls
    results: list[Returned] = field(default_factory=list)


def recall(events: Iterable[Event]) -> Past:
    past = Past()
    for event in events:
        match event:
            case Acted():
                past.steps += 1
            case GoalChanged():
                past.cut_goals.append(event)
            case Called(code=code) if not past.cut or code != past.cut.called.code:
                _leave_call(past)
                past.cut = PastCall(event, past.steps)
            case Returned() if past.cut:
                past.cut.end, past.cut.result = past.steps, event
                past.turns.append((past.cut.start, past.cut))
                past.sources.append(past.cut.called.code)
                past.results.append(event)
                _leave_call(past)
            case Returned() | Looked() | Idled():
                _leave_call(past)
                past.turns.append((past.steps, event if isinstance(event, Idled) else Looked()))
    return past


def _leave_call(past: Past) -> None:
    past.goals += past.cut_goals
    past.cut, past.cut_goals = None, []


def files_lost_mark(log: GameLog, calls: int) -> Path:
    """Exists if a game was copied after that many calls, and the files of then were not kept."""
    return SnapshotStore(log).folder / f"no-files-after-{calls}"


def copy_game(source: GameLog, events: Sequence[Event], target: GameLog) -> None:
    """Make a game's folder from the first `events` of another, as that one was then.

    Variables and files are whole if the last call in `events` began a level, or is the source's
    last. Whatever is not on record is left out, and the player will be told so.
    """
    if target.path.exists():
        raise UserError(f"{target.folder} already holds a game")
    past, store = recall(events), SnapshotStore(source)
    target.files.mkdir(parents=True, exist_ok=True)
    copy = SnapshotStore(target)
    for result in past.results:
        if result.files or result is past.results[-1]:
            store.copy(result, copy)
    if past.results and not _copy_files(source, past, target):
        copy.folder.mkdir(exist_ok=True)
        files_lost_mark(target, len(past.results)).touch()
    with Writer(target) as journal:
        for event in events:
            for name in event.pictures if isinstance(event, Prompted | Returned) else ():
                if (picture := source.pictures / Path(name).name).is_file():
                    journal.save_picture(picture.read_bytes())
        # With only the fields that they had, so that events of an older format still show it.
        lines = (event.model_dump_json(exclude_unset=True) + "\n" for event in events)
        target.path.write_text("".join(lines), encoding="utf-8")


def _copy_files(source: GameLog, past: Past, target: GameLog) -> bool:
    try:
        if listing := past.results[-1].files:
            SnapshotStore(source).restore_files(listing, target.files)
            return True
        whole = recall(source.events())
        if len(whole.results) == len(past.results) and bool(whole.cut) == bool(past.cut):
            shutil.copytree(source.files, target.files, symlinks=True, dirs_exist_ok=True)
            return True
    except OSError:
        pass
    return False
