"""`blindplay prompts`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument

from blindplay.cli.terminal import say
from blindplay.prompts import DEFAULTS


def prompts(folder: Annotated[Path, Argument(metavar="DIR", help="Where to write them.")]) -> None:
    """Write the default prompts to a folder, to edit. A file that is there already is kept."""
    folder.mkdir(parents=True, exist_ok=True)
    kept = sorted({path.name.lower() for path in folder.iterdir()} & DEFAULTS.keys())
    for name in DEFAULTS.keys() - kept:
        (folder / name).write_text(DEFAULTS[name], encoding="utf-8")
    say(f"Wrote {len(DEFAULTS) - len(kept)} prompts to {folder}.")
    if kept:
        say(f"Kept your {', '.join(kept)}.")
    say(f"Play with them: blindplay play --prompts-dir {shlex.quote(str(folder))} --model ...")
