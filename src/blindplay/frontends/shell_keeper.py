"""The process that keeps a shell player's game open. It runs in the run's folder."""

import json
import os
import socket
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from blindplay.core.errors import RunBusy, RunError, UserError, describe_error
from blindplay.env.env import Env
from blindplay.env.external import ExternalRun
from blindplay.env.result import StepResult
from blindplay.frontends.shell_client import SOCKET

_REQUEST_WAIT = 10  # seconds for a client that has connected to say what it wants


def main() -> None:
    greeting = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # games may print
    with ExitStack() as held:
        with greeting:
            try:
                run = held.enter_context(ExternalRun.as_stored(Path.cwd()))
                spec = run.pick_up()
                env = Env.in_run(run.run, spec, run.settings)
                listener = _listen(held, run.settings.idle_seconds)
            except RunBusy:
                print(json.dumps({"busy": True}), file=greeting)
                return
            except (UserError, RunError, OSError) as error:
                print(json.dumps(_failure(error)), file=greeting)
                return
            print("{}", file=greeting)
        _serve(listener, env, run)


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


def _serve(listener: socket.socket, env: Env, run: ExternalRun) -> None:
    playing = True
    while playing:
        try:
            connection, _ = listener.accept()
        except TimeoutError:
            env.close("idle")
            return
        if run.moved:
            # The sandbox is tied to the old path. A client that is not greeted starts a new keeper.
            env.close("idle")
            connection.detach()  # it closes with this process, when the run is free
            return
        connection.settimeout(_REQUEST_WAIT)
        # A client that goes away, on Ctrl-C say, must not end the game.
        with suppress(OSError, ValueError), connection, connection.makefile("rwb") as stream:
            connection.sendall(b"\n")
            answer, playing = _answer(json.loads(stream.readline()), env)
            connection.sendall(json.dumps(answer).encode() + b"\n")


def _answer(request: dict[str, str], env: Env) -> tuple[dict[str, Any], bool]:
    """The answer, and whether the game is still open."""
    try:
        if request["op"] == "close":
            env.close("closed")
            return {}, False
        if request["op"] == "open":
            about = {"brief": env.brief, "tool_description": env.tool_description}
            return about | _fields(env.reset()), True
        return _fields(env.step(request["code"])), True
    except Exception as error:
        with suppress(RunError, ValueError):  # the journal itself may be what failed
            env.close("error", _message(error))
        return _failure(error), False


def _fields(result: StepResult) -> dict[str, Any]:
    return {"text": result.text, "pictures": [str(path) for path in result.pictures]}


def _message(error: Exception) -> str:
    return str(error) if isinstance(error, UserError | RunError) else describe_error(error)


def _failure(error: Exception) -> dict[str, Any]:
    return {"error": _message(error), "user": isinstance(error, UserError)}


if __name__ == "__main__":
    main()
