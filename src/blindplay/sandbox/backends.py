"""The operating-system sandbox around the player's Python, and the choice of its back end."""

import functools
import sys
import tempfile
import threading
from pathlib import Path

from blindplay.core.errors import RunError, UserError
from blindplay.sandbox.process import GuestProcess
from blindplay.settings.workspace import SandboxSettings

_BEST_FIRST = ("bubblewrap", "landlock")
_probing = threading.Lock()


def choose(setting: str) -> str:
    """The back end for a `sandbox` setting, having seen it work on this machine."""
    if sys.platform == "win32":
        raise UserError(
            "The player's Python does not run on Windows itself, even with --sandbox none. "
            "Run blindplay in WSL 2."
        )
    if setting == "none":
        return setting
    faults = []
    for back_end in _BEST_FIRST if setting == "auto" else [setting]:
        with _probing:
            fault = _fault_of(back_end)
        if fault is None:
            return back_end
        faults.append(f"{back_end}: {fault}")
    mend = "Use Linux with libseccomp and bubblewrap" if setting == "auto" else "Try --sandbox auto"
    raise UserError(
        f"Cannot sandbox the player's code ({'; '.join(faults)}). {mend}, or pass --sandbox none "
        "to let that code use your files and network; such a run is labelled."
    )


@functools.cache
def _fault_of(back_end: str) -> str | None:
    if sys.platform != "linux":
        return "needs Linux"
    try:
        with tempfile.TemporaryDirectory() as files:
            GuestProcess(back_end, Path(files).resolve(), SandboxSettings()).close()
    except RunError as error:
        return str(error)
    return None
