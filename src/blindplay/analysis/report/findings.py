"""A run's report, as JSON. Each finding names the game and the turn where it first shows."""

import ast
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from statistics import fmean
from typing import Any, cast

from blindplay.analysis.report.causes import CAUSES
from blindplay.analysis.report.diagnosis import Diagnosis, Occurrences
from blindplay.analysis.report.tokens import INPUT_PARTS, OUTPUT_PARTS, whole
from blindplay.analysis.tally import GameTally
from blindplay.core.rhae import level_scores
from blindplay.core.stop_reasons import StopReason
from blindplay.journal.run import Run
from blindplay.journal.summary import Summary, is_complete, mean_score
from blindplay.sandbox.guest.tools import TOOLS

type Report = dict[str, Any]

_FUNCTIONS = ("act", "click", "click_tile", "goal", "tiles", "set_view", "more", *TOOLS)


def report_run(run: Run) -> Report:
    functions = list(dict.fromkeys([*_FUNCTIONS, *_helper_names(run)]))
    games = [Diagnosis(GameTally(entry), functions) for entry in run.info.games]
    for game in games:
        for event in run.log(game.tally.entry).events():
            game.add(event)
    summaries = [game.tally.summary for game in games]
    rows = sorted(map(_game, games), key=lambda row: row["score"] or 0)
    used = _findings(games, "functions")
    return {
        "run": run.info.arm.name if run.info.arm else run.path.resolve().name,
        "fork": str(run.info.fork) if run.info.fork else None,
        "score": mean_score(summaries),
        "complete": is_complete(summaries),
        "lost": _mean_losses(rows) if mean_score(summaries) is not None else None,
        "games": rows,
        "tokens": _tokens(games, summaries),
        "cache": _cache(games, summaries),
        "errors": _findings(games, "errors"),
        "replies": _findings(games, "replies"),
        "deaths": [found for found in _findings(games, "deaths") if found["count"] > 1],
        "functions": used,
        "unused_functions": [name for name in functions if all(name != f["what"] for f in used)],
    }


def _helper_names(run: Run) -> list[str]:
    names: list[str] = []
    for source in run.info.harness.helpers.values():
        with suppress(SyntaxError, ValueError):  # written for a newer Python
            body = ast.parse(source).body
            names += (n.name for n in body if isinstance(n, ast.FunctionDef | ast.ClassDef))
    return [name for name in names if not name.startswith("_")]


def _game(game: Diagnosis) -> Report:
    summary = game.tally.summary
    unfinished, wasted, level = _losses(summary)
    done = slice(summary.levels_completed)
    pairs = zip(summary.level_actions[done], summary.baselines or (), strict=False)
    return {
        **asdict(game.place(game.level_turns.get(level) if level else None)),
        "score": summary.score,
        "levels_completed": summary.levels_completed,
        "levels": summary.levels,
        "lost_to_levels": unfinished,
        "lost_to_actions": wasted,
        "wasted_actions": sum(max(0, actions - baseline) for actions, baseline in pairs),
        "tokens": summary.tokens,
        "stop_reason": summary.stop_reason,
        "cause": _cause(game),
    }


def _losses(summary: Summary) -> tuple[float | None, float | None, int | None]:
    """Points lost to levels not won, and to extra actions on the rest; they and the score make 100.

    If the second is larger, the level that lost most comes with them.
    """
    if (score := summary.score) is None:
        return None, None, None
    if not summary.baselines:
        return 100.0, 0.0, None
    won, levels = summary.levels_completed, summary.levels
    unfinished = 100 * (1 - won * (won + 1) / (levels * (levels + 1)))
    wasted = max(0.0, round(100 - unfinished - score, 9))
    if wasted <= unfinished:
        return unfinished, wasted, None
    scores = level_scores(summary.baselines, summary.level_actions, won)
    worst = max(range(1, won + 1), key=lambda level: level * (100 - scores[level - 1]))
    return unfinished, wasted, worst


def _mean_losses(rows: Sequence[Report]) -> Report:
    scored = [row for row in rows if row["score"] is not None]
    return {what: fmean(row[f"lost_to_{what}"] for row in scored) for what in ("levels", "actions")}


def _cause(game: Diagnosis) -> str:
    summary = game.tally.summary
    causes = [CAUSES.get(cast(StopReason, summary.stop_reason), summary.stop_reason)]
    if summary.stop_reason == "stalled":
        faults = filter(None, (game.commonest("replies"), game.commonest("errors")))
        if fault := max(faults, key=lambda each: each[1], default=None):
            causes.append(f"{fault[0]} ({fault[1]} times in {game.tally.counter.number} turns)")
    return "; ".join(filter(None, [*causes, summary.detail]))


def _tokens(games: Sequence[Diagnosis], summaries: Sequence[Summary]) -> Report:
    def parts(names: Sequence[str], total: int) -> dict[str, int]:
        return whole({n: sum(game.tokens.totals[n] for game in games) for n in names}, total)

    sent = sum(summary.input_tokens for summary in summaries)
    received = sum(summary.output_tokens for summary in summaries)
    costs = [summary.cost for summary in summaries if summary.cost is not None]
    return {
        "total": sent + received,
        "input_tokens": sent,
        "output_tokens": received,
        "cost": sum(costs) if costs else None,
        "parts": parts(INPUT_PARTS, sent) | parts(OUTPUT_PARTS, received),
    }


def _cache(games: Sequence[Diagnosis], summaries: Sequence[Summary]) -> Report:
    """A server that never counts a cached token may not say, so no miss is held against it."""
    cached = sum(summary.cached_tokens for summary in summaries)
    sent = sum(summary.input_tokens for summary in summaries)
    missing = [game for game in games if cached and game.missed_tokens]
    return {
        "cached_tokens": cached,
        "hit_rate": cached / sent if sent else None,
        "misses": [
            _finding("cache miss", game.found["cache", "missed"]) | {"tokens": game.missed_tokens}
            for game in sorted(missing, key=lambda game: -game.missed_tokens)
        ],
    }


def _findings(games: Sequence[Diagnosis], kind: str) -> list[Report]:
    """Over all games, the commonest first."""
    merged: dict[str, Occurrences] = {}
    for game in games:
        for (its_kind, label), found in game.found.items():
            if its_kind == kind:
                merged.setdefault(label, Occurrences(found.first)).count += found.count
    return [_finding(*each) for each in sorted(merged.items(), key=lambda each: -each[1].count)]


def _finding(what: str, found: Occurrences) -> Report:
    return {"what": what, "count": found.count, **asdict(found.first)}
