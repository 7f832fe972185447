"""What the player has built, listed from inside the sandbox so that no link can lead out."""

import inspect
from itertools import islice
from pathlib import Path
from typing import Any

NOTES = "notes.md"
_MAX_NOTES = 4000
_MAX_NAMES = 60


def inventory(namespace: dict[str, Any], folder: Path) -> str:
    functions, variables = [], []
    for name, value in namespace.items():
        if name.startswith("_") or inspect.ismodule(value):
            continue
        if inspect.isfunction(value) and value.__globals__ is namespace:
            functions.append(f"{name}({', '.join(inspect.signature(value).parameters)})")
        else:
            variables.append(name)
    paths = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    files = sorted(str(p.relative_to(folder)) for p in islice(paths, 1000) if p.is_file())
    lists = {"functions": functions, "variables": variables, "files": files}
    lines = [f"Your {kind}: {_listed(names)}" for kind, names in lists.items() if names]
    if (folder / NOTES).is_file():
        notes = (folder / NOTES).read_text(encoding="utf-8", errors="replace").strip()
        cut = " (its end)" if len(notes) > _MAX_NOTES else ""
        lines.append(f"{NOTES}{cut}:\n{notes[-_MAX_NOTES:]}")
    return "\n".join(lines)


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MAX_NAMES} more" if len(names) > _MAX_NAMES else ""
    return ", ".join(names[-_MAX_NAMES:]) + more
