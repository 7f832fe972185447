"""`blindplay export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from blindplay.cli import options
from blindplay.cli.terminal import say, tell
from blindplay.evaluation import exports
from blindplay.journal.run import Run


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
    chosen = exports.narrowed(whole, game or (), min_score)
    write = {Format.RECORDING: _recordings, Format.GIF: _gifs, Format.DATASET: _dataset}[format]
    write(chosen, out or run / "exports" / format)
    if len(chosen.info.games) < len(whole.info.games):
        tell(f"Exported {len(chosen.info.games)} of the run's {len(whole.info.games)} plays.")


def _recordings(run: Run, out: Path) -> None:
    names = [exports.recording_name(run, entry) for entry in run.info.games]
    for entry, path in zip(run.info.games, exports.destinations(out, names), strict=True):
        with exports.drafted(path) as draft:
            exports.write_recording(run, entry, draft)
        say(path)
    if run.info.settings.get("disguise") is not None:
        tell("The disguise was taken off, so that the recordings replay on the real games.")


def _gifs(run: Run, out: Path) -> None:
    from blindplay.viewer.gif import write_gif

    names = [f"{entry.key}.gif" for entry in run.info.games]
    for entry, path in zip(run.info.games, exports.destinations(out, names), strict=True):
        with exports.drafted(path) as draft:
            write_gif(run.log(entry).events(), draft)
        say(path)


def _dataset(run: Run, out: Path) -> None:
    from blindplay.runner.settings import stored_settings
    from blindplay.training.dataset import write_dataset

    [path] = exports.destinations(out, ["dataset.jsonl"])
    lines = write_dataset([run], path, weights=stored_settings(run.info.settings, None).rewards)
    say(path)
    tell(f"Conversations written: {lines:,}.")
