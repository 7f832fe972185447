"""The harness's end of the channel and of the guest's output. It never blocks past a timeout."""

import contextlib
import json
import os
import pickle
import select
import socket
import struct
import sys
from typing import Any

from blindplay.sandbox.guest.channel import LENGTH, MAX_MESSAGE_BYTES
from blindplay.sandbox.output import Output

_CHUNK = 2**16
_CREDENTIALS = struct.Struct("iII")
_EXTRAS_BYTES = 64


class HungUp(Exception):
    """The guest has closed the channel, most likely by dying."""


class Garbled(Exception):
    """The guest sent something that our code there never would."""


class HostChannel:
    def __init__(self, channel: socket.socket, printed: int) -> None:
        self.sender: int | None = None  # the guest's process id as we see it, on Linux
        self._channel, self._printed = channel, printed
        self._output = Output()
        self._received = bytearray()
        self._unsent = memoryview(b"")
        channel.setblocking(False)
        os.set_blocking(printed, False)
        if sys.platform == "linux":
            channel.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
        self._poll = select.poll()
        self._poll.register(channel, select.POLLIN)
        self._poll.register(printed, select.POLLIN)

    def send(self, reply: object) -> None:
        """Starts to send. `receive` sends whatever does not fit at once."""
        data = pickle.dumps(reply, pickle.HIGHEST_PROTOCOL)
        self._unsent = memoryview(LENGTH.pack(len(data)) + data)
        self._write()

    def receive(self, seconds: float) -> tuple[str, Any] | None:
        """The guest's next message, or None if it is not all here yet."""
        for descriptor, events in self._poll.poll(seconds * 1000):
            if descriptor == self._printed:
                self._read_output()
            elif events == select.POLLOUT:
                self._write()
            else:
                self._read()
        if not self._received.endswith(b"\n"):
            return None
        line, self._received = self._received, bytearray()
        try:
            message = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise Garbled from error
        match message:
            case [str(kind), body] if not self._unsent:
                return kind, body
        raise Garbled

    def take_output(self) -> str:
        """What was printed since the last time."""
        # Bounded: a pipe holds at most this much, and a running guest could refill it for ever.
        for _ in range(16):
            if not self._read_output():
                break
        text, self._output = str(self._output), Output()
        return text

    def close(self) -> None:
        self._channel.close()
        os.close(self._printed)

    def _read(self) -> None:
        try:
            if self.sender is None and sys.platform == "linux":
                data, extras, _, _ = self._channel.recvmsg(_CHUNK, _EXTRAS_BYTES)
                self.sender = _CREDENTIALS.unpack(extras[0][2])[0] if extras else None
            else:
                data = self._channel.recv(_CHUNK)
        except ConnectionError as error:
            raise HungUp from error
        if not data:
            raise HungUp
        self._received += data
        if len(self._received) > MAX_MESSAGE_BYTES:
            raise Garbled

    def _write(self) -> None:
        try:
            with contextlib.suppress(BlockingIOError):
                self._unsent = self._unsent[self._channel.send(self._unsent) :]
        except ConnectionError as error:
            raise HungUp from error
        self._poll.modify(self._channel, select.POLLIN | (select.POLLOUT if self._unsent else 0))

    def _read_output(self) -> bool:
        try:
            data = os.read(self._printed, _CHUNK)
        except BlockingIOError:
            return False
        if not data:
            with contextlib.suppress(KeyError):
                self._poll.unregister(self._printed)
        self._output.add(data)
        return bool(data)
