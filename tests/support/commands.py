"""Running the `blindplay` command as a user does."""

import io
import json
import os
import subprocess
import sys
import time
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from unittest.mock import patch

from blindplay.cli import main

COMMAND = [sys.executable, "-m", "blindplay"]


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


def blindplay(*arguments, stdin=""):
    """In this process, which saves the imports. A traceback fails the test."""
    out, err = io.StringIO(), io.StringIO()
    typed = io.TextIOWrapper(io.BytesIO(stdin if isinstance(stdin, bytes) else stdin.encode()))
    with (
        patch.object(sys, "argv", ["blindplay", *map(str, arguments)]),
        patch.object(sys, "stdin", typed),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as leaving:
            return Ran(leaving.code or 0, out.getvalue(), err.getvalue())
    raise AssertionError("the command did not exit")


def blindplay_process(*arguments, cwd=None, **variables):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        capture_output=True,
        text=True,
        cwd=cwd,
        env=os.environ | variables,
        timeout=600,
    )
    return Ran(done.returncode, done.stdout, done.stderr)


def start_blindplay(*arguments, **options):
    """In a process group of its own, as under a terminal."""
    return subprocess.Popen(
        [*COMMAND, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        **options,
    )


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
