"""Sharing model servers among games: the least-spent game goes first.

A game holds a seat at one server, so that its context stays in that server's cache, and waits
there for one of the server's slots for each request. It gives the seat up only at a compaction,
when its cached context is about to be useless anyway.
"""

import math
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from blindplay.journal.model_events import Replied
from blindplay.llm.model import Model, ModelRefused, ModelUnavailable, Request, Traits

_CHECK_EVERY = 0.5  # seconds


@dataclass(eq=False)
class _Load:
    """What one server can take, and has."""

    slots: int
    seats: float
    seated: int = 0
    in_flight: int = 0


@dataclass(eq=False)
class _Server:
    model: Model
    load: _Load
    down: bool = False


class Traffic:
    """What the schedulers of an experiment's arms share: the servers' loads, and one queue."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.waiting: list[Ticket] = []
        self._loads: dict[object, _Load] = {}

    def load(self, address: object, slots: int, seats: float) -> _Load:
        """Where arms set different limits for a server, the lowest holds."""
        with self.lock:
            load = self._loads.setdefault(address, _Load(slots, seats))
            load.slots, load.seats = min(load.slots, slots), min(load.seats, seats)
            return load


class Scheduler:
    def __init__(
        self,
        models: Sequence[Model],
        slots: int,
        seats: int | None = None,
        addresses: Sequence[str] = (),
        traffic: Traffic | None = None,
    ) -> None:
        """`slots` and `seats` are for each server, which `traffic` knows by its address."""
        traffic = traffic or Traffic()
        self._servers = [
            _Server(model, traffic.load(address, slots, seats or math.inf))
            for model, address in zip(models, addresses or range(len(models)), strict=True)
        ]
        self._lock = traffic.lock
        self._waiting = traffic.waiting

    @property
    def traits(self) -> Traits:
        """Those of the server with the smallest window, since a game may move to any."""
        return min((server.model.traits for server in self._servers), key=lambda each: each.window)

    def ticket(self, spent: int = 0) -> "Ticket":
        """One game's access to the model. `spent` is the tokens that it has used already."""
        return Ticket(self, spent)

    def acquire(self, ticket: "Ticket", check: Callable[[], None]) -> _Server:
        with self._lock:
            ticket.granted.clear()
            self._waiting.append(ticket)
            self._dispatch()
        try:
            while not ticket.granted.wait(_CHECK_EVERY):
                check()
        except BaseException:
            self.release(ticket, leave=True)
            raise
        assert ticket.seat
        return ticket.seat

    def release(self, ticket: "Ticket", leave: bool) -> None:
        """Free the ticket's slot, if it has one, and with `leave` its seat too."""
        with self._lock:
            if ticket in self._waiting:
                self._waiting.remove(ticket)
            if ticket.seat and ticket.granted.is_set():
                ticket.seat.load.in_flight -= 1
                ticket.granted.clear()
            if ticket.seat and leave:
                ticket.seat.load.seated -= 1
                ticket.seat = None
            self._dispatch()

    def mark_down(self, server: _Server) -> bool:
        """Stop seating games at a server, unless it is the last. Returns whether others are up."""
        with self._lock:
            others = any(not other.down for other in self._servers if other is not server)
            server.down = others
            return others

    def _dispatch(self) -> None:
        for ticket in sorted(self._waiting, key=lambda ticket: (not ticket.urgent, ticket.spent)):
            if ticket.seat and ticket.seat.down:
                ticket.seat.load.seated -= 1
                ticket.seat = None
            if ticket.seat is None and (server := ticket.scheduler._free_seat()):
                server.load.seated += 1
                ticket.seat = server
            if ticket.seat and ticket.seat.load.in_flight < ticket.seat.load.slots:
                ticket.seat.load.in_flight += 1
                self._waiting.remove(ticket)
                ticket.granted.set()

    def _free_seat(self) -> _Server | None:
        up = (server for server in self._servers if not server.down)
        emptiest = min(up, key=lambda server: server.load.seated)
        return emptiest if emptiest.load.seated < emptiest.load.seats else None


class Ticket:
    """A `Model` for one game."""

    def __init__(self, scheduler: Scheduler, spent: int) -> None:
        self.scheduler = scheduler
        self.spent = spent
        self.urgent = False  # its scorecard is about to close for want of an action
        self.seat: _Server | None = None
        self.granted = threading.Event()

    @property
    def traits(self) -> Traits:
        return self.scheduler.traits

    def complete(self, request: Request) -> Replied:
        queued = 0.0
        while True:
            asked = time.monotonic()
            server = self.scheduler.acquire(self, request.check)
            queued += time.monotonic() - asked
            try:
                reply = server.model.complete(request)
            except ModelUnavailable as error:
                if isinstance(error, ModelRefused) or not self.scheduler.mark_down(server):
                    raise
                request.note(f"moving to another server: {error}")
                continue
            finally:
                self.scheduler.release(self, leave=False)
            usage = reply.usage
            self.spent += usage.input_tokens - usage.cached_tokens + usage.output_tokens
            if request.purpose == "summary":
                self.close()
            return reply.model_copy(update={"queued": round(queued, 3)})

    def close(self) -> None:
        self.scheduler.release(self, leave=True)
