"""The user's own prompts, helpers and observers: read and checked once, then stored in the run."""

import ast
import inspect
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from blindplay.core.errors import UserError
from blindplay.core.palette import PALETTE
from blindplay.env.observers import observer_class
from blindplay.journal.run import Harness
from blindplay.prompts import DEFAULTS, Prompts, check_prompt
from blindplay.settings.run import Settings

_MAX_FILE = 2**20


def read_harness(settings: Settings, kept: Harness | None = None) -> Harness:
    """From the files that the settings name. A part that `kept` has is taken from there."""
    kept = kept or Harness()
    prompts = kept.prompts or _read_prompts(settings.prompts_dir)
    helpers = kept.helpers or _read_helpers(settings.helpers)
    observers = {name: _source_of(observer_class(name)) for name in settings.observers}
    harness = Harness(prompts=prompts, helpers=helpers, observers=observers)
    brief, tool = standing_text(settings, harness)
    return harness.model_copy(update={"brief": brief, "tool_description": tool})


def standing_text(settings: Settings, harness: Harness) -> tuple[str, str]:
    """The brief, and the tool's description."""
    colours = ", ".join(
        f"{value}={symbol} {colour.name}" if str(value) != symbol else f"{value} {colour.name}"
        for value, (symbol, colour) in enumerate(zip(settings.symbols, PALETTE, strict=True))
    )
    shown = {"board", "pictures", "call_seconds", "max_actions"}  # and so never a key
    values = {
        "settings": settings.model_dump(include=shown),
        "colours": colours,
        "helpers": list(_listed(harness.helpers)),
    }
    prompts = Prompts(harness.prompts)
    return prompts("brief", **values), prompts("tool", **values)


def _read_prompts(folder: Path | None) -> dict[str, str]:
    """Those that differ from the defaults."""
    if folder is None:
        return {}
    if not folder.is_dir():
        raise UserError(f"prompts_dir: {folder} is not a folder; `blindplay prompts` writes one")
    prompts: dict[str, str] = {}
    for path in sorted(folder.iterdir()):
        name = path.name.lower()
        # Notes and editors' files may lie there too, but not a prompt under the wrong ending.
        meant = name.endswith(".txt") or (
            f"{path.stem.lower()}.txt" in DEFAULTS and name[-1] != "~"
        )
        if name.startswith(".") or not meant:
            continue
        if name in prompts:
            raise UserError(f"{folder} has two files named {name}, in different case")
        prompts[name] = _read(path)
        check_prompt(path, prompts[name])
    return {name: text for name, text in prompts.items() if text.strip() != DEFAULTS[name].strip()}


def _read_helpers(paths: tuple[Path, ...]) -> dict[str, str]:
    helpers: dict[str, str] = {}
    for path in paths:
        if path.name in helpers:
            raise UserError(f"helpers: two files are named {path.name}; rename one")
        helpers[path.name] = source = _read(path)
        try:
            compile(source, path, "exec")
        except (SyntaxError, ValueError, RecursionError) as error:
            raise UserError(f"the helper {path} is not valid Python: {error}") from None
    return helpers


def _listed(helpers: Mapping[str, str]) -> Iterator[str]:
    """Each public function and class with its docstring's first paragraph. No helper is run."""
    for source in helpers.values():
        for node in ast.parse(source).body:
            if isinstance(node, ast.FunctionDef | ast.ClassDef) and not node.name.startswith("_"):
                arguments = (
                    f"({ast.unparse(node.args)})" if isinstance(node, ast.FunctionDef) else ""
                )
                about = " ".join((ast.get_docstring(node) or "").partition("\n\n")[0].split())
                yield f"{node.name}{arguments}: {about}".removesuffix(": ")


def _read(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(_MAX_FILE + 1)
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None
    if len(text) > _MAX_FILE:
        raise UserError(f"{path} is over the limit of 1 MB")
    return text


def _source_of(observer: type) -> str:
    """Only the class, since the rest of its file may hold the user's keys."""
    with suppress(OSError, TypeError):
        return inspect.getsource(observer)
    return ""
