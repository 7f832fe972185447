"""A run whose player is not ours: a coding agent, a person at a shell, or a Python program."""

import os
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from blindplay.core.errors import UserError
from blindplay.env.endings import has_more_to_play
from blindplay.env.harness import read_harness, standing_text
from blindplay.games.catalogue import GameSource, find_games, versions_of
from blindplay.journal.game_events import Ended
from blindplay.journal.log import Writer
from blindplay.journal.run import INFO_FILE, EpisodeSpec, Run, RunInfo, check_unused
from blindplay.journal.summary import Summary, summarise
from blindplay.sandbox import backends
from blindplay.settings.resumed import recorded_changes, resumed_settings
from blindplay.settings.run import Given, Settings, load_settings, stored_settings


def open_external(path: Path) -> Run:
    run = Run.open(path)
    if run.info.player != "external":
        raise UserError(f"{path} was made by `blindplay play`; `blindplay resume` continues it")
    return run


class ExternalRun:
    """Holds the run against other writers until closed. The first game makes its folder."""

    def __init__(self, path: Path, settings: Settings, run: Run | None = None) -> None:
        if settings.remote:
            raise UserError("`online` and `competition` are for `blindplay play` only; unset them")
        self.path = path.absolute()
        self.settings = settings
        self.harness = run.info.harness if run else read_harness(settings)
        self._sandbox = backends.choose(settings.sandbox)
        self._held = ExitStack()
        self._run = run and self._claim(run)
        if self._run and (changes := recorded_changes(self._run, settings)):
            self._run = self._run.resumed(None, changes)

    @classmethod
    def at(cls, path: Path, config: Path | None = None, **given: Any) -> Self:
        """A new run, or the one that is there, with these settings obeyed or refused."""
        if not (path / INFO_FILE).exists():
            check_unused(path)
            return cls(path, load_settings(config, **given))
        run = open_external(path.absolute())
        return cls(path, resumed_settings(run, Given.read(config, **given)), run)

    @classmethod
    def as_stored(cls, path: Path) -> Self:
        run = open_external(path.absolute())
        return cls(path, stored_settings(run.info.settings), run)

    @property
    def run(self) -> Run:
        assert self._run, "no game has been opened"
        return self._run

    @property
    def tool_description(self) -> str:
        return standing_text(self.settings, self.harness)[1]

    @property
    def moved(self) -> bool:
        """Whether the path no longer leads to the folder that it led to at first."""
        try:
            return bool(self._run) and not os.path.samestat(self.path.stat(), self._folder)
        except OSError:
            return True

    def game_ids(self) -> list[str]:
        """The games that can be opened."""
        return [game.game_id for game in find_games(self.settings.games, self.settings.games_dir)]

    def add(self, game: str, seed: int | None = None) -> EpisodeSpec:
        """One more play of a game."""
        found = self._find(game)
        if self._run is None:
            stored = self.settings.model_dump(mode="json") | {"agent": "external"}
            info = RunInfo(
                player="external",
                sandbox=self._sandbox,
                settings=stored,
                games=(),
                harness=self.harness,
            )
            self._run = self._claim(Run.create(self.path, info))
        games, game_id = self._run.info.games, found[0].game_id
        plays = sum(each.game_id == game_id for each in games)
        seed = self.settings.seed if seed is None else seed
        spec = EpisodeSpec.numbered(len(games) + 1, game_id, seed, plays + 1)
        self._run = self._run.with_game(spec, versions_of(found))
        return spec

    def pick_up(self, game: str | None = None) -> EpisodeSpec:
        """The latest play of this game, or of any. A game that has none is added."""
        games = self._run.info.games if self._run else ()
        game_id = game and self._find(game)[0].game_id
        plays = [each for each in games if game_id in (None, each.game_id)]
        if not plays:
            if game is None:
                raise UserError(f"{self.path} has no game open")
            return self.add(game)
        spec = plays[-1]
        if not has_more_to_play(self.run, so_far := self._summary(spec), self.settings):
            raise UserError(f"{spec.game_id} is over in {self.path} ({so_far.stop_reason})")
        if so_far.opened:
            self._run = self.run.resumed(self._sandbox, {})
        return spec

    def close(self) -> None:
        self._held.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _find(self, game: str) -> list[GameSource]:
        versions = self._run.info.versions if self._run else None
        return find_games([game], self.settings.games_dir, versions)

    def _summary(self, spec: EpisodeSpec) -> Summary:
        return summarise(spec, self.run.log(spec).events())

    def _claim(self, run: Run) -> Run:
        self._held.enter_context(run.claimed())
        self._folder = run.path.stat()
        return run


def end_games(run: Run) -> None:
    """Close for good the games that no process has open."""
    with run.claimed():
        for spec in run.info.games:
            if summarise(spec, run.log(spec).events()).cut_short:
                with Writer(run.log(spec)) as journal:
                    journal.append(Ended(reason="closed"))
