"""`blindplay compare`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from blindplay.analysis.arms import load_arms
from blindplay.analysis.comparison import MEASURES, Comparison, Standing, compare_arms
from blindplay.analysis.comparison_report import (
    CSV_MARK,
    as_json,
    conclusion,
    figure,
    span,
    spending_conclusion,
    write_csv,
)
from blindplay.cli import options
from blindplay.cli.terminal import say, say_json, say_table, tell
from blindplay.core.errors import UserError
from blindplay.core.outputs import check_replaceable

_PLOT_KINDS = (".png", ".svg", ".pdf")


def compare(
    runs: Annotated[
        list[Path],
        Argument(metavar="RUN...", help="Runs, an experiment's folder, or folders of recordings."),
    ],
    games_dir: options.GamesDir = None,
    csv: Annotated[Path | None, Option(metavar="FILE", help="Also write a CSV table.")] = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Also draw a .png, .svg or .pdf.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Set runs against the first, paired by game, and say which differences are only noise."""
    if plot and plot.suffix.lower() not in _PLOT_KINDS:
        raise UserError(f"--plot {plot}: the file's name must end in {', '.join(_PLOT_KINDS)}")
    if csv:
        check_replaceable(csv, CSV_MARK, "--csv")
    if plot:
        from blindplay.analysis.comparison_plot import PLOT_MARK, write_plot

        check_replaceable(plot, PLOT_MARK, "--plot")
    comparison = compare_arms(load_arms(runs, games_dir, tell))
    for path in filter(None, (csv, plot)):
        path.parent.mkdir(parents=True, exist_ok=True)
    if csv:
        write_csv(comparison, csv)
    if plot:
        write_plot(comparison, plot)
    if json:
        say_json(as_json(comparison))
    else:
        _say(comparison)


def _say(comparison: Comparison) -> None:
    runs = comparison.standings
    say_table(
        ["score (levels)", *(f"> {run.label}" for run in runs)],
        ([game, *(_game_cell(run, game) for run in runs)] for game in comparison.games),
    )
    say("")
    others = list(MEASURES)[1:]
    say_table(
        ["run", ">plays", ">score", ">95% over games", *(f">{measure}" for measure in others)],
        (
            [
                run.label,
                sum(run.plays.values()),
                _total(run, "score"),
                span("score", run.totals.get("score")),
                *(_total(run, measure) for measure in others),
            ]
            for run in runs
        ),
    )
    say("")
    say_table(
        [f"against {runs[0].name}", "measure", ">difference", ">interval"],
        (
            [contrast.name, measure, figure(measure, gap.value, "+"), span(measure, gap, "+")]
            for contrast in comparison.contrasts
            for measure, gap in contrast.differences.items()
            if measure == contrast.measure or gap.value or any(gap.interval or ())
        ),
    )
    say("")
    for note in comparison.notes:
        say(note)
    for contrast in comparison.contrasts:
        say(conclusion(comparison, contrast))
        if spending := spending_conclusion(comparison, contrast):
            say(spending)


def _game_cell(run: Standing, game: str) -> str:
    score = figure("score", run.games.get("score", {}).get(game))
    return f"{score} ({figure('levels', run.games['levels'][game])})"


def _total(run: Standing, measure: str) -> str:
    return figure(measure, run.totals[measure].value if measure in run.totals else None)
