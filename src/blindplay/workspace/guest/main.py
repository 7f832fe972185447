"""The guest's life: lock itself in, then run calls until the harness hangs up."""

import importlib
import os
from pathlib import Path
from typing import NoReturn

from blindplay.workspace.guest.cells import Cells
from blindplay.workspace.guest.channel import Channel
from blindplay.workspace.guest.confine import confine
from blindplay.workspace.guest.imports import find_in_unlisted_folders


def main(descriptor: int) -> NoReturn:
    channel = Channel(descriptor)
    confine(channel.exchange("started", os.getpid()))
    find_in_unlisted_folders()
    # A sandbox counts as working only if compiled libraries load inside it.
    importlib.import_module("numpy.fft")
    channel.exchange("confined", None)

    cells = Cells(channel, Path.cwd())
    ending = "ok"
    while True:
        ending = cells.run(channel.exchange("done", ending))
