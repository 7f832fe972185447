"""`blindplay inspect`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from blindplay.analysis.inspection import Finding, inspect_paths
from blindplay.cli import options
from blindplay.cli.terminal import say, say_json, tell

_NO_CHANGE = {"board": "", "timer": "only the timer bar moved", "none": "no effect"}
_OUTCOMES = {"level": "LEVEL WON.", "win": "GAME WON.", "death": "DIED.", None: ""}


def inspect(
    paths: Annotated[list[Path], Argument(help="Official recordings, runs, or their folders.")],
    json: options.Json = False,
) -> None:
    """Say what each action did, and where a player would have been alerted."""
    for path, findings in inspect_paths(paths, tell):
        if json:
            say_json({"file": str(path), "steps": [_as_json(finding) for finding in findings]})
            continue
        say(path)
        for index, finding in enumerate(findings):
            change = "; ".join(finding.change.splitlines()) or _NO_CHANGE[finding.effect]
            words = f"{_OUTCOMES[finding.outcome]} {change}".strip()
            say(f"{index:5}  level {finding.level}  {finding.action:14} {words}")
            if finding.alert:
                say(f"       ALERT ({finding.alert.kind}): {finding.alert.evidence}")


def _as_json(finding: Finding) -> dict[str, object]:
    alerts = [finding.alert] if finding.alert else []
    return {
        "action": finding.action,
        "level": finding.level,
        "effect": finding.effect,
        "change": finding.change,
        "outcome": finding.outcome,
        "alerts": [{"kind": a.kind, "stage": a.stage, "evidence": a.evidence} for a in alerts],
    }
