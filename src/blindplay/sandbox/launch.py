"""Starts the guest's interpreter, tied to the life of the harness."""

import subprocess
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from pathlib import Path

from blindplay.sandbox.filesystem import PYTHON, PYTHON_LIBRARIES, import_roots

_BOOT = (
    "import sys; channel, *roots = sys.argv[1:]; del sys.argv[1:]; sys.path += roots; "
    "from blindplay.sandbox.guest.main import main; main(int(channel))"
)
_ONE_THREAD = ("OPENBLAS", "OMP", "MKL", "NUMBA")


def python_command(channel: int) -> list[str]:
    # No site-packages, nothing from the working folder, no bytecode written, no output buffered.
    flags = ["-S", "-P", "-B", "-u"]
    return [str(PYTHON), *flags, "-c", _BOOT, str(channel), *map(str, import_roots())]


def environment(temporary: Path) -> dict[str, str]:
    """All that the guest gets: none of it comes from the user's."""
    return {
        "HOME": str(temporary),
        "TMPDIR": str(temporary),
        # Some Pythons, such as a cluster's modules, find libpython only through this.
        "LD_LIBRARY_PATH": str(PYTHON_LIBRARIES),
        "MALLOC_ARENA_MAX": "1",  # each further arena would take 64 MB of the memory cap
        "PYTHONBREAKPOINT": "0",
        "PYTHONHASHSEED": "0",
        "PYTHONIOENCODING": "utf-8:backslashreplace",
        "PYTHONUTF8": "1",
        **{f"{library}_NUM_THREADS": "1" for library in _ONE_THREAD},
    }


def spawn(
    command: Sequence[str], files: Path, temporary: Path, output: int, inherited: Sequence[int]
) -> subprocess.Popen[bytes]:
    """Linux kills the guest when the *thread* that started it ends, so it gets its own thread."""
    started: Future[subprocess.Popen[bytes]] = Future()

    def be_the_parent() -> None:
        try:
            process = subprocess.Popen(
                command,
                cwd=files,
                env=environment(temporary),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=inherited,
                start_new_session=True,  # out of the terminal's reach, and of its Ctrl-C
            )
        except Exception as error:
            started.set_exception(error)
        else:
            started.set_result(process)
            process.wait()

    threading.Thread(target=be_the_parent, name="sandbox parent", daemon=True).start()
    return started.result()
