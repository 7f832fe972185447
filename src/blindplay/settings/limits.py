"""The largest number that each setting takes. Beyond these, timers and system calls overflow."""

from pydantic import BaseModel

_DEFAULT = 10**12
_LIMITS = {
    **dict.fromkeys(("call_seconds", "idle_seconds", "timeout_seconds", "retry_seconds"), 10**6),
    **dict.fromkeys(("concurrency", "max_requests", "cached_games"), 10**6),
    **dict.fromkeys(("memory_mb", "disk_mb", "context_window", "max_output_tokens"), 10**9),
    **dict.fromkeys(("seed", "disguise", "extra_body"), 2**64),
    "temperature": 100,
}


def check_limit(setting: str, value: object) -> None:
    """Raise `ValueError` if the value is, or holds, a number that is too large or is no number."""
    limit = _LIMITS.get(setting, _DEFAULT)
    if isinstance(value, BaseModel | dict):
        value = list(dict(value).values())
    if isinstance(value, list):
        for item in value:
            check_limit(setting, item)
    elif isinstance(value, int | float) and not abs(value) <= limit:
        raise ValueError(f"give a finite number of at most {limit:,}")
