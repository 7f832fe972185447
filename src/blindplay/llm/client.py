"""A model behind HTTP: patient with a failing server, and quick to stop."""

import asyncio
import random
import threading
from asyncio import sleep
from collections.abc import Callable, Coroutine
from concurrent.futures import wait
from functools import cache
from time import monotonic
from typing import TYPE_CHECKING

from blindplay.journal.model_events import Prompted, Replied
from blindplay.llm.faults import Passing
from blindplay.llm.model import Model, ModelUnavailable, Request
from blindplay.llm.settings import ModelSettings

if TYPE_CHECKING:
    from blindplay.llm.endpoint import Endpoint

FIRST_PAUSE, LONGEST_PAUSE = 0.5, 30.0  # seconds
FIRST_CONTACT_SECONDS = 15.0  # a server that has never answered is more likely a wrong address
CHECK_SECONDS = 0.5


def connect(settings: ModelSettings) -> Model:
    """A model that any number of threads may share."""
    return Client(_surveyed(settings))


def probe(settings: ModelSettings) -> str:
    """Ask for one short reply, and describe the model in a line. Raises if it cannot play."""
    endpoint = _surveyed(settings.model_copy(update={"retry_seconds": 0}))
    system = Prompted(role="system", text="Be brief.", tool_description="Run Python.")
    cap = 2048 if settings.reasoning_effort else 16  # Anthropic's thinking needs over 1,024
    Client(endpoint).complete(Request((system, Prompted(role="user", text="Say OK.")), cap))
    size, source = endpoint.window
    return f"{settings.name} answers at {endpoint.address}; context {size:,} tokens ({source})"


class Client:
    def __init__(self, endpoint: "Endpoint") -> None:
        self._endpoint = endpoint
        self._ever_answered = False

    @property
    def context_window(self) -> int:
        return self._endpoint.window[0]

    def complete(self, request: Request) -> Replied:
        pause, failing_since = FIRST_PAUSE, None
        while True:
            try:
                reply = _wait_for(self._endpoint.complete(request), request.check)
                break
            except Passing as fault:
                failing_since = failing_since or monotonic()
                # Jitter keeps a hundred games from coming back at the same moment.
                delay = max(fault.retry_after or 0, pause * random.uniform(0.5, 1))
                if monotonic() - failing_since + delay > self._patience(fault):
                    raise ModelUnavailable(
                        f"the model server at {self._endpoint.address} is not answering "
                        f"({fault}). Check that it is running, and --base-url."
                    ) from None
                request.note(f"the model server failed ({fault}); trying again in {delay:.1f} s")
                _wait_for(sleep(delay), request.check)
                pause = min(2 * pause, LONGEST_PAUSE)
        first, self._ever_answered = not self._ever_answered, True
        if first and not self._endpoint.surveyed:  # it may have been starting up
            _wait_for(self._endpoint.survey())
        return reply

    def _patience(self, fault: Passing) -> float:
        seconds = self._endpoint.settings.retry_seconds
        return seconds if self._ever_answered or fault.busy else min(seconds, FIRST_CONTACT_SECONDS)


def _surveyed(settings: ModelSettings) -> "Endpoint":
    settings.key()  # a missing key or address is told before the slow import
    from blindplay.llm.endpoint import Endpoint

    endpoint = Endpoint(settings)
    _wait_for(endpoint.survey())
    return endpoint


@cache
def _event_loop() -> asyncio.AbstractEventLoop:
    """The process's one loop for requests, so that all games share their connections."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="model requests", daemon=True).start()
    return loop


def _wait_for[T](work: Coroutine[None, None, T], check: Callable[[], None] = lambda: None) -> T:
    """If `check` raises, the connection is closed, which tells the server to stop generating."""
    future = asyncio.run_coroutine_threadsafe(work, _event_loop())
    try:
        while not wait([future], CHECK_SECONDS).done:
            check()
        return future.result()
    finally:
        future.cancel()
