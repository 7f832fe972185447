"""What is said to a player. Each prompt is a Jinja text file in this folder."""

import difflib
import json
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from jinja2 import StrictUndefined, Template, TemplateSyntaxError, meta
from jinja2.sandbox import SandboxedEnvironment

from blindplay.core.errors import UserError, describe_error
from blindplay.prompts.samples import SAMPLES

DEFAULTS = {
    path.name: path.read_text(encoding="utf-8")
    for path in sorted(Path(__file__).parent.glob("*.txt"))
}

# Sandboxed, because a run from someone else brings its prompts with it.
_JINJA = SandboxedEnvironment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
_JINJA.filters["json"] = json.dumps  # Jinja's own `tojson` escapes quotes for HTML


class Prompts:
    def __init__(self, replaced: Mapping[str, str] | None = None) -> None:
        """`replaced` holds the user's texts, by file name."""
        self._texts = DEFAULTS | dict(replaced or {})

    def __call__(self, name: str, /, **values: object) -> str:
        return _compiled(self._texts[f"{name}.txt"]).render(values).strip()


def check_prompt(path: Path, text: str) -> None:
    """Raise `UserError` for a file that is no prompt, or that would fail in play."""
    name = path.name.lower()
    if name not in DEFAULTS:
        close = difflib.get_close_matches(name, DEFAULTS, n=1)
        hint = f"did you mean {close[0]}?" if close else f"they are {', '.join(DEFAULTS)}"
        raise UserError(f"{path}: there is no prompt of that name; {hint}")
    samples = SAMPLES[name.removesuffix(".txt")]
    try:
        unknown = meta.find_undeclared_variables(_JINJA.parse(text)) - samples[0].keys()
        for values in () if unknown else samples:
            _compiled(text).render(values)
    except TemplateSyntaxError as error:
        raise UserError(f"{path}, line {error.lineno}: {error.message}") from None
    except Exception as error:
        raise UserError(f"{path} cannot be filled in: {describe_error(error)}") from None
    if unknown:
        given = ", ".join(samples[0]) or "none"
        raise UserError(f"{path} uses {{{{ {min(unknown)} }}}}, and its variables are: {given}")


@lru_cache(maxsize=256)
def _compiled(text: str) -> Template:
    return _JINJA.from_string(text)
