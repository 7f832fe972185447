"""What the guest printed, cut to its head and tail as it arrives."""

import codecs

MAX_CHARACTERS = 12_000
_HALF = MAX_CHARACTERS // 2


class Output:
    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._head = self._tail = ""
        self._length = 0

    def add(self, data: bytes) -> None:
        text = self._decoder.decode(data)
        self._length += len(text)
        room = _HALF - len(self._head)
        self._head += text[:room]
        self._tail = (self._tail + text[room:])[-_HALF:]

    def __str__(self) -> str:
        cut = self._length - MAX_CHARACTERS
        gap = f"\n[... {cut:,} characters cut: print less ...]\n" if cut > 0 else ""
        return self._head + gap + self._tail
