"""A snapshot on its way out of the guest. Player code can forge it, so its size is checked."""

import base64
from collections.abc import Sequence

from blindplay.sandbox.channel import Garbled
from blindplay.sandbox.guest.channel import MAX_SNAPSHOT_BYTES

MAX_PARTS = 100


class Transfer:
    def __init__(self, previous: Sequence[bytes]) -> None:
        self._previous = previous
        self._data = bytearray()

    def add(self, encoded: str) -> None:
        try:
            self._data += base64.b64decode(encoded)
        except ValueError as error:
            raise Garbled from error
        if len(self._data) > MAX_SNAPSHOT_BYTES:
            raise Garbled

    def parts(self, layout: list[object]) -> tuple[bytes, ...]:
        if len(layout) > MAX_PARTS:
            raise Garbled
        parts = []
        for entry in layout:
            match entry:
                case ["old", int(place)] if 0 <= place < len(self._previous):
                    parts.append(self._previous[place])
                case ["new", int(length)]:
                    parts.append(bytes(self._data[:length]))
                    del self._data[:length]
                case _:
                    raise Garbled
        if sum(map(len, parts)) > MAX_SNAPSHOT_BYTES:
            raise Garbled
        return tuple(parts)
