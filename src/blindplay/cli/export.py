"""`blindplay export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from blindplay.analysis.export import recording
from blindplay.analysis.export.files import destinations, drafted, narrowed
from blindplay.cli import options
from blindplay.cli.terminal import say, tell
from blindplay.core.outputs import check_replaceable
from blindplay.journal.run import Run

_DATASET_MARK = b', "terms": {"levels": '


class Format(StrEnum):
    RECORDING = "recording"
    GIF = "gif"
    DATASET = "dataset"


def export(
    run: options.RunFolder,
    format: Annotated[
        Format, Option(case_sensitive=False, help="What to write.")
    ] = Format.RECORDING,
    out: Annotated[
        Path | None,
        Option(metavar="PATH", help="A folder or one file. Default: RUN/exports/FORMAT."),
    ] = None,
    game: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only this game. Repeat it for more.")
    ] = None,
    min_score: Annotated[
        float, Option(metavar="PERCENT", min=0, max=100, help="Only games that scored this much.")
    ] = 0,
) -> None:
    """Write a run as official recordings, as GIFs or as a chat dataset, and print the paths."""
    whole = Run.open(run)
    chosen = narrowed(whole, game or (), min_score)
    write = {Format.RECORDING: _recordings, Format.GIF: _gifs, Format.DATASET: _dataset}[format]
    write(chosen, out)
    if len(chosen.info.games) < len(whole.info.games):
        tell(f"Exported {len(chosen.info.games)} of the run's {len(whole.info.games)} plays.")


def _recordings(run: Run, out: Path | None) -> None:
    marks = {
        recording.recording_name(run, entry): recording.recording_mark(run, entry)
        for entry in run.info.games
    }
    for entry, path in zip(run.info.games, _paths(run, Format.RECORDING, out, marks), strict=True):
        with drafted(path) as draft:
            recording.write_recording(run, entry, draft)
        say(path)
    if run.info.settings.get("disguise") is not None:
        tell("The disguise was taken off, so that the recordings replay on the real games.")


def _gifs(run: Run, out: Path | None) -> None:
    from blindplay.analysis.export.gif import GIF_MARK, write_gif

    marks = {f"{entry.key}.gif": GIF_MARK for entry in run.info.games}
    for entry, path in zip(run.info.games, _paths(run, Format.GIF, out, marks), strict=True):
        with drafted(path) as draft:
            write_gif(run.log(entry).events(), draft)
        say(path)


def _dataset(run: Run, out: Path | None) -> None:
    from blindplay.settings.run import stored_settings
    from blindplay.training.dataset import write_dataset

    [path] = _paths(run, Format.DATASET, out, {"dataset.jsonl": _DATASET_MARK})
    with drafted(path) as draft:
        weights = stored_settings(run.info.settings).rewards
        lines = write_dataset([run], draft, weights=weights)
    say(path)
    tell(f"Conversations written: {lines:,}.")


def _paths(run: Run, format: Format, out: Path | None, marks: dict[str, bytes]) -> list[Path]:
    """Where each named file goes. Only the run's own folder of exports is ours to overwrite."""
    paths = destinations(out or run.path / "exports" / format, list(marks))
    if out:
        for path, mark in zip(paths, marks.values(), strict=True):
            check_replaceable(path, mark, "--out")
    return paths
