"""Requests to the API, and what is known of each one that fails."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from time import monotonic

import httpx2

from blindplay.core.errors import RunError, UserError
from blindplay.online.pace import Check, Pace, carry_on, sleep_until

REPLY_SECONDS = 30.0  # a reply that is given up costs far more than a long wait
RETRY_SECONDS = 120.0
FIRST_CONTACT_SECONDS = 5.0  # a server that has never answered is more likely a wrong address
FIRST_PAUSE, LONGEST_PAUSE = 0.25, 10.0
BUSY_SECONDS = 5.0  # after a 429 that names no time

_ROUTING_COOKIES = "AWSALB"  # the load balancer's; a server's own may hold the key
_NEVER_LEFT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout, httpx2.ProxyError)


class Unsent(Exception):
    """The request was certainly not carried out."""


class Lost(Exception):
    """The request may have been carried out. If it `lingers`, it may yet be."""

    def __init__(self, cause: str, lingers: bool = False) -> None:
        super().__init__(cause)
        self.lingers = lingers


class Denied(RunError):
    """The server read the request, and would not carry it out."""

    def __init__(self, status: int, said: str) -> None:
        super().__init__(f"HTTP {status}: {said}")
        self.status = status


class Unavailable(RunError):
    """The server went on failing for as long as it was tried."""


class Connection:
    """Shared by all the games of a run, with their cookies and their limit on requests."""

    def __init__(self, url: str, key: str, per_minute: int) -> None:
        self.url = url
        self._key = key
        self._pace = Pace(per_minute)
        self._last_fault = ""
        self._ever_answered = False
        self._http = httpx2.Client(
            base_url=f"{url}/api/",
            headers={"X-API-Key": key, "Accept": "application/json"},
            timeout=httpx2.Timeout(REPLY_SECONDS, connect=10),
            # A kept connection that the server closes as we write would look like a lost reply.
            limits=httpx2.Limits(max_connections=None, keepalive_expiry=1),
        )

    @property
    def routing(self) -> dict[str, str]:
        """The cookies that lead back to the machine which holds our games."""
        jar = self._http.cookies.jar
        return {c.name: c.value or "" for c in jar if c.name.startswith(_ROUTING_COOKIES)}

    def follow(self, routing: Mapping[str, str]) -> None:
        """Take up an earlier process's cookies, as if the server had just set them."""
        headers = [("Set-Cookie", f"{name}={value}; Path=/") for name, value in routing.items()]
        request = httpx2.Request("GET", self.url)
        self._http.cookies.extract_cookies(httpx2.Response(200, headers=headers, request=request))

    def tries(self, check: Check = carry_on, seconds: float | None = None) -> Iterator[None]:
        """Yield whenever a request may go, ever more slowly, and at last raise `Unavailable`."""
        pause, failing_since = FIRST_PAUSE, None
        while True:
            self._pace.wait(check)
            yield
            failing_since = failing_since or monotonic()
            patience = seconds or (RETRY_SECONDS if self._ever_answered else FIRST_CONTACT_SECONDS)
            if monotonic() - failing_since + pause > patience:
                raise Unavailable(f"the API at {self.url} is not answering ({self._last_fault})")
            sleep_until(monotonic() + pause, check)
            pause = min(2 * pause, LONGEST_PAUSE)

    def ask[T](
        self,
        path: str,
        body: object,
        parse: Callable[[bytes], T],
        check: Check = carry_on,
        seconds: float | None = None,
    ) -> T:
        """`attempt` until it is answered: only for a request that does no harm twice."""
        tries = self.tries(check, seconds)
        while True:
            next(tries)
            with suppress(Unsent, Lost):
                return self.attempt(path, body, parse)

    def attempt[T](self, path: str, body: object, parse: Callable[[bytes], T]) -> T:
        """One request, a GET if it has no body. Raises `Unsent`, `Lost` or `Denied`."""
        try:
            return parse(self._exchange(path, body))
        except ValueError:
            self._last_fault = "what came back is not the API's answer"
            raise Lost(self._last_fault) from None
        except (Unsent, Lost) as fault:
            self._last_fault = str(fault)
            raise

    def _exchange(self, path: str, body: object) -> bytes:
        try:
            reply = self._http.request("GET" if body is None else "POST", path, json=body)
        except _NEVER_LEFT as error:
            raise Unsent(f"no connection: {self._quoted(str(error))}") from None
        except httpx2.TimeoutException:
            raise Lost(f"no reply in {REPLY_SECONDS:g} s", lingers=True) from None
        except httpx2.RequestError:
            raise Lost("the connection broke") from None
        self._ever_answered = True
        status = reply.status_code
        if reply.is_success:
            return reply.content
        if status == 429:
            wait = reply.headers.get("Retry-After", "")
            self._pace.hold(min(int(wait), 60) if wait.isdecimal() else BUSY_SECONDS)
            raise Unsent("HTTP 429: too many requests")
        if status >= 500:  # from the game's server or from one in between, before or after the deed
            raise Lost(f"HTTP {status}", lingers=status == 504)
        if status == 401:
            raise UserError(f"the API at {self.url} refused the key; check ARC_API_KEY")
        raise Denied(status, self._quoted(reply.text))

    def _quoted(self, said: str) -> str:
        """A server's words without the key, which its errors echo."""
        if len(self._key) > 3:  # a shorter one is a stand-in, and part of many words
            said = said.replace(self._key, "[hidden]")
        return f"{' '.join(said.split()):.300}"
