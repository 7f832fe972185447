"""The workspace as an MCP server. All the games that a client opens make one run."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from mcp.server.mcpserver import Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from blindplay.core.errors import RunError, UserError
from blindplay.env.env import Env
from blindplay.env.external import ExternalRun
from blindplay.env.result import StepResult


def serve(run: ExternalRun) -> None:
    """Serve until the client leaves. Games that the run has already are picked up."""
    games = _Games(run)
    server = MCPServer("blindplay", instructions="Call open_game, then play it with python.")
    server.add_tool(games.list_games, structured_output=False)
    server.add_tool(games.open_game, structured_output=False)
    server.add_tool(games.python, description=run.tool_description, structured_output=False)
    try:
        server.run("stdio")
    finally:
        games.put_aside()


class _Games:
    def __init__(self, run: ExternalRun) -> None:
        self._run = run
        self._listed = run.game_ids()
        self._env: Env | None = None
        self._one_at_a_time = threading.RLock()

    def list_games(self) -> str:
        """List the games that can be opened."""
        return "\n".join(self._listed)

    def open_game(self, game: str) -> list[str | Image]:
        """Open a game, and get the brief and the first report. One opened before carries on."""
        with self._serving():
            spec = self._run.pick_up(game)
            self.put_aside()
            self._env = Env.in_run(self._run.run, spec, self._run.settings)
            return _content(self._env.reset(), f"{self._env.brief}\n\n")

    def python(self, code: str) -> list[str | Image]:
        with self._serving():
            if self._env is None:
                raise UserError("no game is open: call open_game first")
            return _content(self._env.step(code))

    def put_aside(self) -> None:
        with self._one_at_a_time:
            env, self._env = self._env, None
            if env:
                env.close()

    @contextmanager
    def _serving(self) -> Iterator[None]:
        with self._one_at_a_time:
            try:
                if self._run.moved:
                    raise UserError(
                        f"the run's folder {self._run.path} was moved or deleted; put it back, "
                        "or restart the server with --out naming its new place"
                    )
                yield
            except (UserError, RunError) as error:
                raise ToolError(str(error)) from None


def _content(result: StepResult, preface: str = "") -> list[str | Image]:
    return [preface + result.text, *(Image(path) for path in result.pictures)]
