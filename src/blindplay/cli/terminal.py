"""Printing. Whatever a game, a model or a user wrote reaches the terminal as plain text."""

import json
import re
import shlex
import sys
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from blindplay.core.redaction import redact

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def plain(text: object) -> str:
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(text))


def say(text: object) -> None:
    """Print a result."""
    print(plain(text), flush=True)


def tell(text: object) -> None:
    """Print progress or advice, which stays out of a piped result."""
    print(plain(redact(str(text))), file=sys.stderr, flush=True)


def command(*words: object) -> str:
    """A blindplay command that can be pasted into a shell."""
    return shlex.join(["blindplay", *map(str, words)])


def say_json(value: object) -> None:
    print(json.dumps(value), flush=True)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    """A heading that starts with ">" aligns its column to the right."""
    result = Table(box=None, pad_edge=False)
    for heading in headings:
        right, name = heading.startswith(">"), Text(plain(heading.lstrip(">")))
        result.add_column(name, justify="right" if right else "left", overflow="fold")
    for row in rows:
        result.add_row(*(Text(plain(cell)) for cell in row))
    return result


def say_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    Console(width=None if sys.stdout.isatty() else 200).print(table(headings, rows))
