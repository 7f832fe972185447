"""What a sandbox costs: `python -m benchmarks.sandbox [KERNELS]`. Linux only.

Start-up is set against a plain Python that imports numpy, and a request against a bare exchange
of one byte between two processes. Times are CPU time, of the harness and the guest together.
"""

import os
import resource
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from blindplay.sandbox.backends import choose
from tests.support.kernels import ASK, BACK_ENDS, open_kernel, printed, working_in

TRIPS = 20_000
ECHO = "import os\nwhile byte := os.read(0, 1): os.write(0, byte)"
GUEST_CPU = "import time; time.process_time()"


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def plain_start() -> float:
    began = cpu_seconds()
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    subprocess.run([sys.executable, "-c", "import numpy"], check=True, env=one_thread)
    return cpu_seconds() - began


def bare_trip() -> float:
    began = cpu_seconds()
    ours, theirs = socket.socketpair()
    with theirs, subprocess.Popen([sys.executable, "-Sc", ECHO], stdin=theirs), ours:
        for _ in range(TRIPS):
            ours.send(b"x")
            ours.recv(1)
    return (cpu_seconds() - began) / TRIPS


def start_and_trip(folder: Path, back_end: str) -> tuple[float, float]:
    with closing(open_kernel(folder, choose(back_end))) as kernel:
        began = time.process_time()
        start = float(printed(kernel, ASK + GUEST_CPU)) + time.process_time() - began
        loop = f"for _ in range({TRIPS}): ask('echo', value=0)\n"
        total = float(printed(kernel, loop + GUEST_CPU)) + time.process_time() - began
    return start, (total - start) / TRIPS


def crowd_megabytes(folder: Path, count: int) -> float:
    """Proportional set size, so that the libraries which they share count once."""
    folders = [folder / str(number) for number in range(count)]
    kernels = [open_kernel(each, "auto") for each in folders]
    with ThreadPoolExecutor(count) as pool:
        list(pool.map(lambda kernel: printed(kernel, "act(obs.actions[0]); text()"), kernels))
    kilobytes = 0
    for each, kernel in zip(folders, kernels, strict=True):
        for pid in working_in(each / "files"):
            rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
            kilobytes += int(rollup.partition("Pss:")[2].split()[0])
        printed(kernel, "1")
    for kernel in kernels:
        kernel.close()
    return kilobytes / 1024


def main() -> None:
    count = int(sys.argv[1]) if sys.argv[1:] else 110
    plain, bare = plain_start(), bare_trip()
    with tempfile.TemporaryDirectory() as name:
        for back_end in BACK_ENDS:
            start, trip = start_and_trip(Path(name, back_end), back_end)
            print(
                f"{back_end:11} start {start * 1e3:4.0f} ms ({start / plain:.1f}x plain)"
                f"   request {trip * 1e6:3.0f} us ({trip / bare:.1f}x bare)"
            )
        print(f"{count} kernels at once: {crowd_megabytes(Path(name), count):.0f} MB")


if __name__ == "__main__":
    main()
