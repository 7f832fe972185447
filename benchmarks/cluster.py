"""A Dask run that loses a worker, against a local run: `python -m benchmarks.cluster`."""

import os
import signal
import sys
import tempfile
from pathlib import Path

from benchmarks.kills import journal_bytes, play_command, play_unbroken, scripted_server
from blindplay.journal.game_events import Resumed
from blindplay.journal.run import Run
from tests.support.commands import blindplay, start_blindplay, wait_until


def play_losing_a_worker(command, folder, size):
    """Plays on two real workers, and kills a busy one once the journals have this size."""
    from distributed import Client, LocalCluster

    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=2, **loopback) as cluster,
        Client(cluster) as client,
    ):
        workers = client.run(os.getpid)
        place = ["--cluster", cluster.scheduler_address, "--out", folder]
        with start_blindplay(*command, *place) as run:
            wait_until(lambda: journal_bytes(folder) > size or run.poll() is not None)
            busy = [address for address, tasks in client.processing().items() if tasks]
            if busy:
                os.kill(workers[busy[0]], signal.SIGKILL)
            _, err = run.communicate(timeout=600)
    assert run.returncode == 0, err


def scores(folder):
    """Tokens are left out: a model is told of a takeover, in a line that costs a few."""
    games = blindplay("score", folder, "--json").json["games"]
    return [(game["score"], game["level_actions"], game["stop_reason"]) for game in games]


def games_taken_over(folder):
    run = Run.open(folder)
    logs = [run.log(entry).events() for entry in run.info.games]
    return sum(any(isinstance(event, Resumed) for event in log) for log in logs)


def main():
    differing = 0
    with tempfile.TemporaryDirectory() as root, scripted_server() as server:
        for name, command in (("explorer", play_command()), ("scripted", play_command(server))):
            command += ["--passes", 3]
            local, remote = play_unbroken(command, Path(root, name)), Path(root, f"{name}-dask")
            play_losing_a_worker(command, remote, journal_bytes(local) / 4)
            same = scores(remote) == scores(local)
            differing += not same
            print(
                f"{name}: {games_taken_over(remote)} of {len(scores(local))} games taken over; "
                f"scores and actions {'equal' if same else 'DIFFER FROM'} a local run's"
            )
    return differing


if __name__ == "__main__":
    sys.exit(main())
