"""A game played from outside: the same session and workspace as in the built-in loop."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from blindplay.core.errors import UserError
from blindplay.core.stop_reasons import RESUMABLE
from blindplay.env.session import Session
from blindplay.env.workspace import Result, Workspace
from blindplay.games.catalogue import find_games, versions_of
from blindplay.journal.game_events import Ended
from blindplay.journal.log import Writer
from blindplay.journal.run import EpisodeSpec, Run, RunInfo
from blindplay.journal.summary import summarise
from blindplay.runner.agents import hidden_folders
from blindplay.runner.game import has_more_to_play, open_engine
from blindplay.sandbox import backends
from blindplay.settings.run import Settings


@dataclass(frozen=True)
class Reply:
    text: str
    pictures: tuple[Path, ...]


def create_run(path: Path, settings: Settings, games: Sequence[EpisodeSpec] = ()) -> Run:
    """The run is labelled external: its player's own shell is outside our sandbox."""
    if settings.remote:
        raise UserError("`online` and `competition` are for `blindplay play` only; unset them")
    sources = find_games([entry.game_id for entry in games], settings.games_dir) if games else []
    info = RunInfo(
        player="external",
        sandbox=backends.choose(settings.sandbox),
        settings=settings.model_dump(mode="json") | {"agent": "external"},
        games=tuple(games),
        versions=versions_of(sources),
    )
    return Run.create(path, info)


def open_run(path: Path) -> Run:
    run = Run.open(path)
    if run.info.player != "external":
        raise UserError(f"{path} was made by `blindplay play`; `blindplay resume` continues it")
    return run


def end_games(run: Run) -> None:
    """Close for good the games that no process has open."""
    with run.claimed():
        for entry in run.info.games:
            if summarise(entry, run.log(entry).events()).stop_reason in RESUMABLE:
                with Writer(run.log(entry)) as journal:
                    journal.append(Ended(reason="closed"))


class RunFolder:
    """Tells whether a run's path still leads to the folder that it led to at first."""

    def __init__(self, run: Run) -> None:
        self.path = run.path
        self._first = run.path.stat()

    @property
    def moved(self) -> bool:
        try:
            return not os.path.samestat(self.path.stat(), self._first)
        except OSError:
            return True


class ExternalGame:
    def __init__(self, run: Run, entry: EpisodeSpec, settings: Settings) -> None:
        """Opens the game, or picks it up where its journal ends."""
        log = run.log(entry)
        if not has_more_to_play(run, game := summarise(entry, log.events()), settings):
            raise UserError(f"{entry.game_id} is over in {run.path} ({game.stop_reason})")
        source = find_games([entry.game_id], settings.games_dir, run.info.versions)[0]
        engine = open_engine(source, entry, settings.disguise)
        if log.path.exists():
            run.resumed(backends.choose(settings.sandbox), {})
        with ExitStack() as opened:
            self._session = Session(engine, entry, opened.enter_context(Writer(log)), settings)
            hidden = hidden_folders(settings, run.path)
            self._workspace = opened.enter_context(Workspace(self._session, settings, hidden))
            self._opened = opened.pop_all()

    @property
    def brief(self) -> str:
        return self._workspace.brief

    @property
    def tool_description(self) -> str:
        return self._workspace.tool_description

    def opening(self) -> Reply:
        if not self._session.resumed:
            return self._reply(self._workspace.opening())
        board = self._reply(self._workspace.look())
        return Reply(f"{self._workspace.memory()}\n\n{board.text}", board.pictures)

    def run(self, code: str) -> Reply:
        return self._reply(self._workspace.run(code))

    def close(self, reason: str, detail: str = "") -> None:
        """A game that is won, or out of budget, ends for that reason instead."""
        with self._opened:
            self._session.record(Ended(reason=self._session.stop_reason or reason, detail=detail))

    def _reply(self, result: Result) -> Reply:
        folder = self._session.journal.log.pictures.absolute()
        return Reply(result.text, tuple(folder / name for name in result.pictures))
