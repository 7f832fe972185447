"""Runs and official recordings, read alike."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from blindplay.core.errors import UserError
from blindplay.games import folder, practice
from blindplay.games.engine import Baselines
from blindplay.journal.game_events import Started
from blindplay.journal.log import Event, GameLog
from blindplay.journal.official import recorded_seed
from blindplay.journal.recordings import Recording, read_recording
from blindplay.journal.run import INFO_FILE, Entry, Run
from blindplay.journal.summary import Summary, summarise


@dataclass(frozen=True)
class Play:
    """One play of one game: a game of a run, or the best play of a recording."""

    entry: Entry
    path: Path  # the journal or the recording
    stored: GameLog | Sequence[Event]
    known_baselines: Baselines | None = None  # from the game itself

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


def load_plays(paths: Sequence[Path], games_dir: Path | None = None) -> list[Play]:
    """The plays in runs, recordings, and folders of either."""
    baselines = _baselines_by_id(games_dir)
    plays: list[Play] = []
    for source in find_sources(paths):
        if isinstance(source, Run):
            for entry in source.info.games:
                log = source.log(entry)
                plays.append(Play(entry, log.path, log, baselines.get(entry.game_id.lower())))
        else:
            plays.append(_best_play(source, read_recording(source), len(plays) + 1, baselines))
    return plays


def find_sources(paths: Sequence[Path]) -> list[Run | Path]:
    """Each run, opened, and the path of each recording."""
    sources: list[Run | Path] = []
    for path in paths:
        if not path.exists():
            raise UserError(f"{path} does not exist")
        found = list(_sources_below(path)) if path.is_dir() else [path]
        if not found:
            raise UserError(f"{path} holds neither a run nor a recording (*.jsonl)")
        sources += found
    return sources


def _sources_below(top: Path) -> Iterator[Run | Path]:
    for parent, folders, files in top.walk():
        folders.sort()
        if INFO_FILE in files:
            folders.clear()
            yield Run.open(parent)
        else:
            yield from (parent / name for name in sorted(files) if name.lower().endswith(".jsonl"))


def _best_play(
    path: Path, recording: Recording, place: int, baselines: dict[str, Baselines]
) -> Play:
    game_id = recording.game_id or path.stem
    seed, generated = recorded_seed(path), practice.find(game_id)
    if generated and seed is not None:
        known: Baselines | None = generated.open(seed).baselines
    else:
        known = baselines.get(game_id.lower())
    entry = Entry.numbered(place, game_id, seed or 0)
    plays = [Play(entry, path, events, known) for events in recording.plays]

    def merit(play: Play) -> tuple[float, int, int]:
        summary = play.summary()
        return summary.score or 0.0, summary.levels_completed, summary.actions

    return max(plays, key=merit)


def _baselines_by_id(games_dir: Path | None) -> dict[str, Baselines]:
    known: dict[str, Baselines] = {}
    for game in folder.scan(games_dir) if games_dir else ():
        if game.baselines:
            known[game.game_id.lower()] = game.baselines
            known.setdefault(game.name.lower(), game.baselines)
    return known
