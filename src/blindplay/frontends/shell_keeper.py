"""The process that keeps a shell player's game open. It runs in the run's folder."""

import json
import os
import socket
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from blindplay.core.errors import RunError, UserError, describe_error
from blindplay.frontends.external import ExternalGame, Reply, RunFolder, open_run
from blindplay.frontends.shell_client import SOCKET
from blindplay.journal.run import RunBusy
from blindplay.settings.run import stored_settings

_REQUEST_WAIT = 10  # seconds for a client that has connected to say what it wants


def main() -> None:
    greeting = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # games may print
    with ExitStack() as held:
        with greeting:
            try:
                run = open_run(Path.cwd())
                held.enter_context(run.claimed())
                folder = RunFolder(run)
                settings = stored_settings(run.info.settings)
                if not run.info.games:
                    raise UserError(f"{run.path} has no game open")
                game = ExternalGame(run, run.info.games[-1], settings)
                listener = _listen(held, settings.idle_seconds)
            except RunBusy:
                print(json.dumps({"busy": True}), file=greeting)
                return
            except (UserError, RunError, OSError) as error:
                print(json.dumps(_failure(error)), file=greeting)
                return
            print("{}", file=greeting)
        _serve(listener, game, folder)


def _listen(held: ExitStack, idle_seconds: float) -> socket.socket:
    path = Path(SOCKET)
    path.unlink(missing_ok=True)
    listener = held.enter_context(socket.socket(socket.AF_UNIX))
    listener.bind(SOCKET)
    held.callback(path.unlink, missing_ok=True)
    path.chmod(0o600)
    listener.settimeout(idle_seconds)
    listener.listen()
    return listener


def _serve(listener: socket.socket, game: ExternalGame, folder: RunFolder) -> None:
    playing = True
    while playing:
        try:
            connection, _ = listener.accept()
        except TimeoutError:
            game.close("idle")
            return
        if folder.moved:
            # The sandbox is tied to the old path. A client that is not greeted starts a new keeper.
            game.close("idle")
            connection.detach()  # it closes with this process, when the run is free
            return
        connection.settimeout(_REQUEST_WAIT)
        # A client that goes away, on Ctrl-C say, must not end the game.
        with suppress(OSError, ValueError), connection, connection.makefile("rwb") as stream:
            connection.sendall(b"\n")
            answer, playing = _answer(json.loads(stream.readline()), game)
            connection.sendall(json.dumps(answer).encode() + b"\n")


def _answer(request: dict[str, str], game: ExternalGame) -> tuple[dict[str, Any], bool]:
    """The answer, and whether the game is still open."""
    try:
        if request["op"] == "close":
            game.close("closed")
            return {}, False
        if request["op"] == "open":
            about = {"brief": game.brief, "tool_description": game.tool_description}
            return about | _fields(game.opening()), True
        return _fields(game.run(request["code"])), True
    except Exception as error:
        with suppress(RunError, ValueError):  # the journal itself may be what failed
            game.close("error", _message(error))
        return _failure(error), False


def _fields(reply: Reply) -> dict[str, Any]:
    return {"text": reply.text, "pictures": [str(path) for path in reply.pictures]}


def _message(error: Exception) -> str:
    return str(error) if isinstance(error, UserError | RunError) else describe_error(error)


def _failure(error: Exception) -> dict[str, Any]:
    return {"error": _message(error), "user": isinstance(error, UserError)}


if __name__ == "__main__":
    main()
