"""The toolkit's own REST server on loopback, and a proxy that loses things on the way to it.

    with ApiServer(games_dir) as server, FlakyProxy(server, nth("ACTION", 2, DROP_REPLY)) as proxy:
        blindplay("play", "--online", "--api-url", proxy.url)      # with ARC_API_KEY=KEY

A rule is a function from a `Passing` request to what befalls it, or None.
"""

import http.client
import json
import logging
import socket
import threading
import time
from collections import defaultdict
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from werkzeug.serving import make_server

from blindplay.core.actions import NAMES, click
from blindplay.games.toolkit import ErrorLog, import_toolkit

KEY = "dummy-key-5f3a"


class _Serving:
    """`self._http` is bound to a free port of 127.0.0.1."""

    @property
    def url(self):
        return f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()


class ApiServer(_Serving):
    """`applied` is the ground truth: by game, what reached the engine after its opening."""

    def __init__(self, games_dir, competition=False, port=0):
        toolkit = import_toolkit()
        from arc_agi.server import create_app

        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self.arcade = toolkit.Arcade(
            arc_api_key=KEY,
            arc_base_url="http://127.0.0.1:1",  # offline it is never used
            operation_mode=toolkit.OperationMode.OFFLINE,
            environments_dir=str(games_dir),
            logger=ErrorLog(),
        )
        self.closed = []  # scorecards
        self.applied = defaultdict(list)
        app, self._api = create_app(
            self.arcade,
            competition_mode=competition,
            add_cookie=_set_cookies,
            on_scorecard_close=self.closed.append,
            renderer=self._watch,
        )
        self._http = make_server("127.0.0.1", port, app, threaded=True)

    @property
    def open_cards(self):
        return list(self.arcade.scorecard_manager.scorecards.values())

    def expire(self):
        """What the server does to idle scorecards."""
        for card in self.open_cards:
            for guid in self.arcade.scorecard_manager.close_scorecard(card.card_id, None)[1]:
                self._api.cleanup_environment(guid)

    def _watch(self, steps, frame):
        if steps > 1:
            name, data = NAMES[frame.action_input.id.value], frame.action_input.data
            action = click(data["y"], data["x"]) if name == "click" else name
            self.applied[frame.game_id].append(str(action))


def _set_cookies(response, key):
    response.set_cookie("AWSALB", "machine-7")
    response.set_cookie("session", key)
    return response


@dataclass(frozen=True)
class Mishap:
    arrives: bool = True
    delay: float = 0  # before the request goes on
    reply_delay: float = 0
    answer: str | int | bytes = "real"  # or "hang up", an HTTP status, or another body
    retry_after: int | None = None


DROP_REPLY = Mishap(answer="hang up")
DROP_REQUEST = Mishap(arrives=False, answer="hang up")


@dataclass
class Passing:
    path: str
    headers: dict  # with lower-case names
    body: dict | None
    time: float
    mishap: Mishap | None = None


def nth(part, numbers, mishap):
    """A rule for those requests, counted from 1, among all whose path holds `part`."""
    numbers, seen = [numbers] if isinstance(numbers, int) else numbers, []

    def rule(request):
        if part in request.path:
            seen.append(request)
            return mishap if len(seen) in numbers else None
        return None

    return rule


class FlakyProxy(_Serving):
    def __init__(self, server, *rules):
        self.rules = list(rules)
        self.requests = []
        self._http = _ProxyServer(("127.0.0.1", 0), _Relay)
        self._http.proxy, self._http.target = self, server._http.server_port

    def sent(self, part):
        return [request for request in self.requests if part in request.path]


class _ProxyServer(ThreadingHTTPServer):
    request_queue_size = 256


class _Relay(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Passing(self.path, headers, json.loads(content or "null"), time.monotonic())
        self.server.proxy.requests.append(request)
        request.mishap = next(filter(None, [r(request) for r in self.server.proxy.rules]), None)
        mishap = request.mishap or Mishap()
        answer = None
        if mishap.arrives:
            time.sleep(mishap.delay)
            answer = self._forward(content, headers)
        time.sleep(mishap.reply_delay)
        try:
            self._answer(mishap, answer)
        except OSError:  # the client has stopped waiting
            self.close_connection = True

    do_GET = do_POST

    def _forward(self, content, headers):
        upstream = http.client.HTTPConnection("127.0.0.1", self.server.target)
        upstream.request(self.command, self.path, content or None, headers)
        reply = upstream.getresponse()
        cookies = [pair for pair in reply.getheaders() if pair[0] == "Set-Cookie"]
        answer = reply.status, cookies, reply.read()
        upstream.close()
        return answer

    def _answer(self, mishap, real):
        match mishap.answer:
            case "hang up":
                self.close_connection = True
                self.connection.shutdown(socket.SHUT_RDWR)
                return
            case int(status):
                waits = [] if mishap.retry_after is None else [("Retry-After", mishap.retry_after)]
                real = status, waits, f"no, {KEY}".encode()
            case bytes(body):
                real = 200, [], body
        status, headers, body = real
        self.send_response(status)
        for name, value in [*headers, ("Content-Length", len(body))]:
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
