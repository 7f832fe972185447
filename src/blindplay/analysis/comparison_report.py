"""A comparison in words, as JSON and as CSV."""

import csv
from pathlib import Path
from typing import Any

from blindplay.analysis.comparison import MEASURES, Comparison, Contrast, Estimate

_DECIMALS = {"score": 2, "levels": 1, "actions": 0, "tokens": 0, "cost": 2}
_ALL_GAMES = "(all)"
_CSV_COLUMNS = ("run", "game", "plays", *MEASURES, "judged", "difference", "low", "high", "verdict")
CSV_MARK = ",".join(_CSV_COLUMNS).encode()  # every table that we write has it


def figure(measure: str, value: float | None, sign: str = "") -> str:
    if value is None:
        return "-"
    return f"{value:{sign if value else ''},.{_DECIMALS[measure]}f}"


def span(measure: str, estimate: Estimate | None, sign: str = "") -> str:
    if estimate is None or estimate.interval is None:
        return "-"
    return " to ".join(figure(measure, end, sign) for end in estimate.interval)


def conclusion(comparison: Comparison, contrast: Contrast) -> str:
    measure, judged = contrast.measure, contrast.judged
    size = f"{figure(measure, judged.value, '+')} {'points' if measure == 'score' else measure}"
    opening = f"{contrast.name} against {comparison.standings[0].name}: {size}"
    tally = f"Games: {contrast.better} better, {contrast.worse} worse, {contrast.tied} tied."
    if contrast.incomplete:
        return (
            f"{opening} so far. There is no verdict while games of "
            f"{' and '.join(contrast.incomplete)} have more to play: `blindplay resume` them, "
            "or `blindplay close` an external player's."
        )
    if judged.interval is None:
        return (
            f"{opening}, which is within noise: so few plays cannot show any difference. "
            f"Play more games or --passes. {tally}"
        )
    opening += f" ({100 * comparison.confidence:.3g}% interval {span(measure, judged, '+')})"
    if judged.verdict == "within noise":
        return f"{opening}, which is within noise. {tally}"
    reach = "" if contrast.across_games else " Too few games agree to expect the same on others."
    return f"{opening}, which is {judged.verdict} by more than chance. {tally}{reach}"


def as_json(comparison: Comparison) -> dict[str, Any]:
    return {
        "runs": [
            {"name": run.name, "plays": sum(run.plays.values())} | _measures(run.totals)
            for run in comparison.standings
        ],
        "differences": [
            {
                "run": contrast.name,
                "against": comparison.standings[0].name,
                "judged": contrast.measure,
                "verdict": contrast.verdict,
                "within_noise": contrast.verdict and contrast.verdict == "within noise",
                "incomplete": contrast.incomplete,
                "across_games": contrast.across_games,
                "confidence": comparison.confidence,
                "better": contrast.better,
                "worse": contrast.worse,
                "tied": contrast.tied,
                "conclusion": conclusion(comparison, contrast),
            }
            | _measures(contrast.differences)
            for contrast in comparison.contrasts
        ],
        "games": _game_rows(comparison),
        "notes": comparison.notes,
    }


def write_csv(comparison: Comparison, path: Path) -> None:
    """A row for each run's games, then one for each run as a whole."""
    rows = _game_rows(comparison)
    for run, contrast in zip(comparison.standings, [None, *comparison.contrasts], strict=True):
        row = {"run": run.name, "game": _ALL_GAMES, "plays": sum(run.plays.values())}
        row |= {measure: total.value for measure, total in run.totals.items()}
        if contrast:
            judged = contrast.judged
            row |= dict(zip(("low", "high"), judged.interval or (), strict=False))
            row |= {"judged": contrast.measure, "difference": judged.value}
            row["verdict"] = contrast.verdict
        rows.append(row)
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        writer = csv.DictWriter(file, _CSV_COLUMNS)
        writer.writeheader()
        writer.writerows({key: _inert(cell) for key, cell in row.items()} for row in rows)


def _measures(estimates: dict[str, Estimate]) -> dict[str, Any]:
    known = {name: {"value": e.value, "interval": e.interval} for name, e in estimates.items()}
    return dict.fromkeys(MEASURES) | known


def _game_rows(comparison: Comparison) -> list[dict[str, Any]]:
    return [
        {"run": run.name, "game": game, "plays": run.plays[game]}
        | {measure: run.games.get(measure, {}).get(game) for measure in MEASURES}
        for game in comparison.games
        for run in comparison.standings
    ]


def _inert(cell: object) -> object:
    """A spreadsheet would run a name that starts like a formula."""
    if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{cell}"
    return cell
