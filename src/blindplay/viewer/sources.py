"""What is being viewed: a run, or official recordings. Every file that is shown is opened here."""

import io
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import BinaryIO

from blindplay.core.errors import UserError
from blindplay.evaluation.plays import Play, load_plays
from blindplay.journal.log import GameLog
from blindplay.journal.run import INFO_FILE, Entry, Run, RunInfo

_PICTURE_NAME = re.compile(r"[\w-]{1,100}\.png", re.ASCII)


@dataclass(frozen=True)
class Game:
    entry: Entry
    detail: str  # what tells it from other plays of the same game
    open_journal: Callable[[], BinaryIO]
    known_baselines: tuple[int, ...] | None = None  # from the games folder
    folder: Path | None = None

    def picture(self, name: str) -> Path | None:
        if self.folder is None or not _PICTURE_NAME.fullmatch(name):
            return None
        path = GameLog(self.folder).pictures / name
        return path if _is_own_file(path) else None


@dataclass(frozen=True)
class Contents:
    games: list[Game]
    info: RunInfo | None = None
    problems: list[str] = field(default_factory=list)


def open_source(path: Path, games_dir: Path | None) -> Callable[[], Contents]:
    """A function that gives what is at `path` now, since a run may gain games."""
    root = path.resolve()
    if not ((root / INFO_FILE).exists() or any(root.glob("games/*/events.jsonl"))):
        contents = Contents([_recorded(play) for play in _recordings(path, games_dir)])
        return lambda: contents
    contents = _run_contents(root, {})
    if contents.problems and not contents.games:
        raise UserError(contents.problems[0])
    plays = load_plays([root], games_dir) if contents.info else []
    return partial(_run_contents, root, {play.entry.key: play.known_baselines for play in plays})


def _recordings(path: Path, games_dir: Path | None) -> list[Play]:
    plays = load_plays([path], games_dir)
    if runs := sorted({play.path.parents[2] for play in plays if isinstance(play.stored, GameLog)}):
        raise UserError(f"{path} holds runs but is not one; name one of them, such as {runs[0]}")
    return plays


def _recorded(play: Play) -> Game:
    @cache
    def journal() -> bytes:
        return b"".join(event.model_dump_json().encode() + b"\n" for event in play.events())

    return Game(play.entry, play.path.name, lambda: io.BytesIO(journal()))


def _run_contents(root: Path, baselines: dict[str, tuple[int, ...] | None]) -> Contents:
    def game(entry: Entry, detail: str) -> Game:
        log = GameLog(root / "games" / entry.key)
        return Game(entry, detail, partial(_open, log.path), baselines.get(entry.key), log.folder)

    try:
        if (root / INFO_FILE).is_symlink():
            raise UserError(f"{INFO_FILE} is a link, which is not followed")
        info = Run.open(root).info
    except UserError as error:
        folders = sorted(path.parent.name for path in root.glob("games/*/events.jsonl"))
        keys = [key for key in folders if re.fullmatch(r"\w[\w.-]*", key)]
        entries = [Entry(key=key, game_id=key.split("-", 1)[-1], seed=0) for key in keys]
        # The page may be shared, so it does not say where the run lies.
        problem = str(error).replace(str(root), root.name)
        return Contents([game(entry, entry.key) for entry in entries], problems=[problem])
    passes = any(entry.pass_number > 1 for entry in info.games)
    details = "pass {0.pass_number}, seed {0.seed}" if passes else "seed {0.seed}"
    return Contents([game(entry, details.format(entry)) for entry in info.games], info)


def _open(journal: Path) -> BinaryIO:
    if _is_own_file(journal):
        return journal.open("rb")
    if journal.exists():
        raise PermissionError(0, "it is a link, or not a plain file")
    return io.BytesIO()


def _is_own_file(path: Path) -> bool:
    """Whether it is a plain file with no link on the way to it. The run's root is resolved."""
    return path.is_file() and path.resolve() == path
