"""Runs and official recordings, read alike."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from blindplay.core.errors import UserError
from blindplay.games import folder, practice
from blindplay.games.engine import Baselines
from blindplay.journal.game_events import Started
from blindplay.journal.log import Event, GameLog
from blindplay.journal.recording_file import NotARecording
from blindplay.journal.recordings import Recording, read_recording
from blindplay.journal.run import INFO_FILE, EpisodeSpec, Run
from blindplay.journal.summary import Summary, summarise

type Warn = Callable[[str], None]


def unheard(_: str) -> None:
    pass


@dataclass(frozen=True)
class Play:
    """One play of one game: a game of a run, or the best play of a recording."""

    entry: EpisodeSpec
    path: Path  # the journal or the recording
    stored: GameLog | Sequence[Event]
    known_baselines: Baselines | None = None  # from the game itself
    fork: str | None = None  # what it is a fork of, in words

    def events(self) -> Iterator[Event]:
        for event in self.stored.events() if isinstance(self.stored, GameLog) else self.stored:
            if isinstance(event, Started) and not event.baselines and self.known_baselines:
                event = event.model_copy(
                    update={
                        "baselines": self.known_baselines.actions,
                        "baseline_source": self.known_baselines.source,
                        "levels": event.levels or len(self.known_baselines.actions),
                    }
                )
            yield event

    def summary(self) -> Summary:
        return summarise(self.entry, self.events())


def load_plays(
    paths: Sequence[Path], games_dir: Path | None = None, warn: Warn = unheard
) -> list[Play]:
    """The plays in runs, recordings, and folders of either."""
    games = folder.scan(games_dir) if games_dir else []
    plays: list[Play] = []
    for source in read_sources(paths, warn):
        if isinstance(source, Run):
            for entry in source.info.games:
                game = folder.choose(games, entry.game_id, source.info.versions.get(entry.game_id))
                log = source.log(entry)
                fork = str(source.info.fork) if source.info.fork else None
                plays.append(Play(entry, log.path, log, game.baselines if game else None, fork))
        else:
            plays.append(_best_play(source, len(plays) + 1, games))
    return plays


def read_sources(paths: Sequence[Path], warn: Warn) -> Iterator[Run | Recording]:
    """Each run and recording. A file of another kind is skipped, if there is anything else."""
    for path in paths:
        strays: list[NotARecording] = []
        sources = find_sources([path])
        for source in sources:
            try:
                yield source if isinstance(source, Run) else read_recording(source)
            except NotARecording as error:
                strays.append(error)
        if len(strays) == len(sources):
            raise strays[0]
        for stray in strays:
            warn(f"Skipped: {stray}")


def find_sources(paths: Sequence[Path]) -> list[Run | Path]:
    """Each run, opened, and the path of each recording."""
    sources: list[Run | Path] = []
    for path in paths:
        if not path.exists():
            raise UserError(f"{path} does not exist")
        found = list(_sources_below(path)) if path.is_dir() else [path]
        if not found:
            raise UserError(f"{path} holds neither a run nor a recording (*.jsonl, *.jsonl.gz)")
        sources += found
    return sources


def _sources_below(top: Path) -> Iterator[Run | Path]:
    for parent, folders, files in top.walk():
        folders.sort()
        if INFO_FILE in files:
            folders.clear()
            yield Run.open(parent)
        else:
            yield from _recordings_among(parent, files)


def _recordings_among(parent: Path, names: Sequence[str]) -> Iterator[Path]:
    unpacked = {f"{name}.gz" for name in names}  # beside its packed copy, a play counts once
    for name in sorted(set(names) - unpacked):
        if name.lower().endswith((".jsonl", ".jsonl.gz")) and (parent / name).is_file():
            yield parent / name


def _best_play(recording: Recording, place: int, games: Sequence[folder.FolderGame]) -> Play:
    game_id = recording.game_id or recording.path.name.partition(".")[0]
    if recording.seed is not None and (generated := practice.find(game_id)):
        known = generated.open(recording.seed).baselines
    else:
        known = game.baselines if (game := folder.choose(games, game_id)) else None
    entry = EpisodeSpec.numbered(place, game_id, recording.seed or 0)
    plays = [
        Play(entry, recording.path, events, known, recording.fork) for events in recording.plays
    ]

    def merit(play: Play) -> tuple[float, int, int]:
        summary = play.summary()
        return summary.score or 0.0, summary.levels_completed, summary.actions

    return max(plays, key=merit)
