"""The workspace as an MCP server. All the games that a client opens make one run."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from mcp.server.mcpserver import Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from blindplay.core.errors import RunError, UserError
from blindplay.env import brief, sandbox
from blindplay.frontends.external import ExternalGame, Reply, RunFolder, create_run, open_run
from blindplay.games.catalogue import find_games, versions_of
from blindplay.journal.run import INFO_FILE, EpisodeSpec, Run, check_unused
from blindplay.settings.run import Settings


def serve(settings: Settings, out: Path) -> None:
    """Serve until the client leaves. If `out` is an earlier run, its games are picked up."""
    with ExitStack() as held:
        arcade = _Arcade(settings, out, held)
        server = MCPServer("blindplay", instructions="Call open_game, then play it with python.")
        server.add_tool(arcade.list_games, structured_output=False)
        server.add_tool(arcade.open_game, structured_output=False)
        description = brief.tool_description(arcade.settings)
        server.add_tool(arcade.python, description=description, structured_output=False)
        try:
            server.run("stdio")
        finally:
            arcade.put_aside()


class _Arcade:
    def __init__(self, settings: Settings, out: Path, held: ExitStack) -> None:
        self._out = out
        self._held = held
        self._run: Run | None = None
        self._folder: RunFolder | None = None
        self._game: ExternalGame | None = None
        self._one_at_a_time = threading.RLock()
        if (out / INFO_FILE).exists():
            self._run = self._claim(open_run(out))
        else:
            check_unused(out)
        self.settings = settings
        self._listed = find_games(settings.games, settings.games_dir)
        sandbox.choose(settings.sandbox)

    def list_games(self) -> str:
        """List the games that can be opened."""
        return "\n".join(game.game_id for game in self._listed)

    def open_game(self, game: str) -> list[str | Image]:
        """Open a game, and get the brief and the first report. One opened before carries on."""
        with self._serving():
            found = find_games([game], self.settings.games_dir)
            game_id = found[0].game_id
            if self._run is None:
                self._run = self._claim(create_run(self._out, self.settings))
            entries = {entry.game_id: entry for entry in self._run.info.games}
            if game_id not in entries:
                entries[game_id] = EpisodeSpec.numbered(
                    len(entries) + 1, game_id, self.settings.seed
                )
                self._run = self._run.with_game(entries[game_id], versions_of(found))
            self.put_aside()
            self._game = ExternalGame(self._run, entries[game_id], self.settings)
            return _content(self._game.opening(), f"{self._game.brief}\n\n")

    def python(self, code: str) -> list[str | Image]:
        with self._serving():
            if self._game is None:
                raise UserError("no game is open: call open_game first")
            return _content(self._game.run(code))

    def put_aside(self) -> None:
        with self._one_at_a_time:
            game, self._game = self._game, None
            if game:
                game.close("idle")

    def _claim(self, run: Run) -> Run:
        self._held.enter_context(run.claimed())
        self._folder = RunFolder(run)
        return run

    @contextmanager
    def _serving(self) -> Iterator[None]:
        with self._one_at_a_time:
            try:
                if self._folder and self._folder.moved:
                    raise UserError(
                        f"the run's folder {self._out} was moved or deleted; put it back, "
                        "or restart the server with --out naming its new place"
                    )
                yield
            except (UserError, RunError) as error:
                raise ToolError(str(error)) from None


def _content(reply: Reply, preface: str = "") -> list[str | Image]:
    return [preface + reply.text, *(Image(path) for path in reply.pictures)]
