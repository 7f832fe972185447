"""A game as an official recording."""

import uuid
from pathlib import Path

from blindplay.journal.official import recording_lines
from blindplay.journal.run import EpisodeSpec, Run


def recording_name(run: Run, entry: EpisodeSpec) -> str:
    # The key holds the game's id in a form that is safe as a file name.
    return f"{entry.key.split('-', 1)[-1]}{'-fork' * bool(run.info.fork)}-{_guid(run, entry)}.jsonl"


def recording_mark(run: Run, entry: EpisodeSpec) -> bytes:
    """What tells an export of this play from any other recording."""
    return f'"guid": "{_guid(run, entry)}"'.encode()


def write_recording(run: Run, entry: EpisodeSpec, path: Path) -> None:
    events, disguise = run.log(entry).events(), run.info.settings.get("disguise")
    fork = str(run.info.fork) if run.info.fork else None
    with path.open("w", encoding="utf-8") as file:
        file.writelines(recording_lines(events, entry, _guid(run, entry), disguise, fork))


def _guid(run: Run, entry: EpisodeSpec) -> str:
    """The same for every export of a play, so that a folder never holds it twice."""
    return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{run.info.created} {entry.key}"))
