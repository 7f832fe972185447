"""What the brief leaves out is offered once, at the moment that it would help."""

import inspect
import re
from collections.abc import Mapping
from typing import Any

SLOW_SECONDS = 5.0
SEARCH = (
    "search(start, step, goal, actions) compiles plain Python over tuples, bitmasks and "
    "frozensets, and is often 20 times faster than a hand-written search; see help(search)."
)

_QUEUE = re.compile(r"popleft|heappop|\.pop\(0\)|frontier|\bbeam\b(?!=)")
_SEEN = re.compile(r"\b(seen|visited|prev|parents?|came_from)\b")
_LOOP = re.compile(r"\b(for|while)\b")
_MOST_READ = 50  # functions


def searches_by_hand(code: str, namespace: Mapping[str, Any]) -> bool:
    """Whether the code, or a function of the player's that it leads to, reads like a search."""
    sources, read = [code], set[str]()
    for source in sources:
        if _LOOP.search(source) and (_QUEUE.search(source) or _SEEN.search(source)):
            return True
        for name in set(re.findall(r"\w+", source)) - read:
            value: Any = namespace.get(name)
            own = inspect.isfunction(value) or inspect.isclass(value)
            if own and value.__module__ == "__main__" and len(read) < _MOST_READ:
                read.add(name)
                try:
                    sources.append(inspect.getsource(value))
                except (OSError, TypeError):
                    continue
    return False
