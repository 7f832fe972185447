import pytest

from blindplay.online import connection, engine, scorecard
from tests.support.api_server import KEY, ApiServer, FlakyProxy
from tests.support.commands import blindplay
from tests.support.corridor import write_corridor


@pytest.fixture(autouse=True)
def _quick_and_on_loopback(_no_user_settings, monkeypatch):
    monkeypatch.setenv("ARC_API_KEY", KEY)
    monkeypatch.setenv("BLINDPLAY_API_REQUESTS_PER_MINUTE", "600000")
    monkeypatch.setattr(scorecard, "HOSTED_URL", "http://127.0.0.1:1")
    monkeypatch.setattr(connection, "FIRST_PAUSE", 0.01)
    monkeypatch.setattr(engine, "SETTLE_SECONDS", 0.01)


class Api:
    """The toolkit's server with corridor games, behind a proxy, and a run folder."""

    def __init__(self, folder, server, proxy):
        self.games_dir, self.run = folder / "games", folder / "run"
        self.server, self.proxy = server, proxy

    def play(self, *flags, agent="Right"):
        chosen = ["--agent", f"tests.support.agents:{agent}"] if agent else []
        address = ["--api-url", self.proxy.url]
        return blindplay("play", *chosen, *address, "--out", self.run, "--json", *flags)

    def resume(self, *flags):
        return blindplay("resume", self.run, "--api-url", self.proxy.url, "--json", *flags)


@pytest.fixture
def api(tmp_path):
    """Call it with the proxy's rules."""
    running = []

    def start(*rules, games=("corr-v1",), forced=False):
        for game_id in games:
            write_corridor(tmp_path / "games", game_id)
        running.append(server := ApiServer(tmp_path / "games", forced).__enter__())
        running.append(proxy := FlakyProxy(server, *rules).__enter__())
        return Api(tmp_path, server, proxy)

    yield start
    for serving in running:
        serving.__exit__()
