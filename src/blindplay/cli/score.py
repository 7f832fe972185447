"""`blindplay score`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from blindplay.analysis.plays import load_plays
from blindplay.cli import options
from blindplay.cli.results import as_json, say_results
from blindplay.cli.terminal import say_json, tell


def score(
    paths: Annotated[list[Path], Argument(help="Runs, official recordings, or their folders.")],
    games_dir: options.GamesDir = None,
    json: options.Json = False,
) -> None:
    """Score runs, or official recordings against the baselines in --games-dir."""
    plays = load_plays(paths, games_dir, tell)
    summaries = [play.summary() for play in plays]
    if json:
        say_json(as_json(summaries))
    else:
        say_results(summaries)
    for play, summary in zip(plays, summaries, strict=True):
        if play.fork and not summary.fork:  # the results label a run's fork, but not a recording's
            tell(f"{play.entry.game_id} is {play.fork}: its earlier levels are inherited.")
    if not games_dir and any(game.levels and not game.baselines for game in summaries):
        tell("Baselines come from the games' folder: name it with --games-dir.")
