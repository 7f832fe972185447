"""The official REST API.

The toolkit's own client is not used: it answers None alike for a request that was never sent, one
that was refused and one whose reply was lost, and only the first may be sent again.
"""

from blindplay.core.errors import Refused, RunError


class RiskyReset(Refused):
    """A reset that was held back, because after a lost reply it might restart the whole game."""


class ApiFailure(RunError):
    """The game cannot go on. `reason` is its stop reason."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason
