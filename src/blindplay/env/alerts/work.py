"""Telling a call that computes from one that only passes the time."""

import re

_PROSE = re.compile(r"""#.*|"[^"\n]*"|'[^'\n]*'|\bprint\(""")
_WORK = re.compile(r"[(\[=]|\bimport\b")
_MORE = re.compile(r"\bmore\(\)")
_PAUSED = re.compile(r"\bis paused\b.*\bmore\(\).*\Z")  # the sandbox's note, on the last line


def was_paused(output: str, ok: bool) -> bool:
    return not ok and bool(_PAUSED.search(output))


class Work:
    """The calls since the last action."""

    def __init__(self) -> None:
        self._seen: set[int] = set()

    def clear(self) -> None:
        self._seen.clear()

    def is_real(self, code: str, output: str, ok: bool) -> bool:
        """Whether a call ran something that has not already been run with this result."""
        bare = _PROSE.sub("", code)
        if _MORE.search(bare):
            return True
        known = len(self._seen)
        self._seen.add(hash((code, output if ok else "")))  # tracebacks number their calls
        return len(self._seen) > known and bool(_WORK.search(bare))
