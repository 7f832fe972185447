"""The guest's end of its one line to the harness: JSON lines out, pickles in.

The two take turns, one message each. The guest trusts the harness; the harness trusts nothing.
"""

import json
import os
import pickle
import signal
import struct
import threading
from typing import Any, NamedTuple

MAX_MESSAGE_BYTES = 2_000_000
MAX_SNAPSHOT_BYTES = 20 * 2**20
LENGTH = struct.Struct("<Q")
# Ignored by default, so it can go to the whole process group without harming bubblewrap.
INTERRUPT = getattr(signal, "SIGURG", signal.SIGINT)
PAUSE = getattr(signal, "SIGWINCH", signal.SIGINT)  # likewise


class Call(NamedTuple):
    number: int  # by which tracebacks name it
    code: str
    steps: int | None = None  # played so far: a guest that has them all need not ask


class Load(NamedTuple):
    snapshot: tuple[bytes, ...]
    sources: list[str]  # of the calls so far
    skip: set[int]


class Channel:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._reader = os.fdopen(descriptor, "rb", closefd=False)
        self.turn = threading.RLock()

    def exchange(self, kind: str, body: object) -> Any:
        """Sends one message, and waits for the reply."""
        line = json.dumps([kind, body]).encode() + b"\n"
        if len(line) > MAX_MESSAGE_BYTES:
            raise ValueError(f"that is over {MAX_MESSAGE_BYTES:,} bytes: pass less at a time")
        # Players time their own searches with alarms, whose handlers raise.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM])
        try:
            with self.turn:
                reply = self._round_trip(line)
        finally:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGALRM])
        return pickle.loads(reply)

    def _round_trip(self, line: bytes) -> bytes:
        try:
            while line:
                line = line[os.write(self._descriptor, line) :]
            (length,) = LENGTH.unpack(self._reader.read(LENGTH.size))
            return self._reader.read(length)
        except BaseException:
            # The harness has gone, or half a message is on the line. Neither can be mended.
            os._exit(1)
