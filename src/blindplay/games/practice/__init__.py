"""Generated games of our own."""

from typing import Any


def games() -> list[Any]:
    return []


def find(name: str) -> Any:
    return None
