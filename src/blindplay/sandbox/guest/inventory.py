"""What the player has built, listed from inside the sandbox so that no link can lead out."""

import inspect
from itertools import islice
from pathlib import Path
from typing import Any

NOTES = "notes.md"
_MAX_NOTES = 4000
_MAX_NAMES = 60
_MAX_METHODS = 12
_MAX_WORDS = 160  # characters, of a signature or a docstring


def inventory(namespace: dict[str, Any], folder: Path, paused: bool) -> str:
    definitions, variables = [], []
    for name, value in namespace.items():
        if name.startswith("_") or inspect.ismodule(value):
            continue
        is_code = (
            inspect.isclass(value)
            or inspect.isfunction(value)
            or hasattr(type(value), "cache_info")
        )
        if is_code and value.__module__ == "__main__":
            definitions.append(_described(name, value))
        else:
            variables.append(name)
    paths = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    files = sorted(str(p.relative_to(folder)) for p in islice(paths, 1000) if p.is_file())
    lists = {"variables": variables, "files": files}
    lines = [f"Your {kind}: {_listed(names)}" for kind, names in lists.items() if names]
    if definitions:
        more = [f"and {len(definitions) - _MAX_NAMES} more"] * (len(definitions) > _MAX_NAMES)
        heading = "Your functions and classes (`inspect.getsource` shows any of them):"
        lines[:0] = [heading, *definitions[-_MAX_NAMES:], *more]
    if paused:
        lines.append("A call is paused: more() goes on with it.")
    if (folder / NOTES).is_file():
        notes = (folder / NOTES).read_text(encoding="utf-8", errors="replace").strip()
        cut = " (its end)" if len(notes) > _MAX_NOTES else ""
        lines.append(f"{NOTES}{cut}:\n{notes[-_MAX_NOTES:]}")
    return "\n".join(lines)


def _described(name: str, value: Any) -> str:
    """Its signature and its docstring's first paragraph, and a class's methods likewise."""
    try:
        signature = str(inspect.signature(value))
    except (TypeError, ValueError):
        signature = ""
    line = f"{name}{signature.removesuffix(' -> None'):.{_MAX_WORDS}}"
    words = " ".join(str(value.__doc__ or "").strip().split("\n\n")[0].split())
    if words and not words.startswith(f"{value.__name__}("):  # as dataclasses write their own
        line += f": {words:.{_MAX_WORDS}}"
    if not inspect.isclass(value):
        return line
    methods = [
        f"  .{_described(key, each)}"
        for key, each in vars(value).items()
        if inspect.isfunction(each) and not key.startswith("_")
    ]
    return "\n".join([f"class {line}", *methods[:_MAX_METHODS]])


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MAX_NAMES} more" if len(names) > _MAX_NAMES else ""
    return ", ".join(names[-_MAX_NAMES:]) + more
