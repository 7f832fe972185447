"""Playing a run's games on a Dask cluster whose workers share its folder.

Dask gives a lost worker's task to another, and there the game resumes from its journal.
"""

import threading
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from blindplay.core.errors import UserError
from blindplay.journal.run import INFO_FILE, EpisodeSpec, Run
from blindplay.runner.halt import Halt
from blindplay.runner.worker import Worker, connect_models
from blindplay.settings.run import Settings

_CONNECT_SECONDS = 10
_KEPT_CREWS = 8

# In a worker: one worker for each `play` or `resume`, so that its games share their request limit.
_workers: dict[str, Worker] = {}
_workers_lock = threading.Lock()


def check_cluster(address: str) -> None:
    with _client(address):
        pass


@contextmanager
def in_cluster(
    run: Run, settings: Settings, entries: Sequence[EpisodeSpec]
) -> Iterator[list[Future[None]]]:
    assert settings.cluster
    path, token = run.path.absolute(), uuid.uuid4().hex
    with _client(settings.cluster) as client, client.get_executor(pure=False) as pool:
        yield [pool.submit(_play, token, path, settings, entry) for entry in entries]


def _client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise UserError(
            "--cluster needs Dask: install blindplay with its `cluster` extra"
        ) from None
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(f"no Dask scheduler answers at {address}: {error}") from None


def _play(token: str, path: Path, settings: Settings, entry: EpisodeSpec) -> None:
    with _workers_lock:
        if token not in _workers:
            if not (path / INFO_FILE).exists():
                raise UserError(f"a worker cannot see {path}; put --out on a shared file system")
            _workers[token] = Worker(Run.open(path), settings, connect_models(settings), Halt(path))
            for old in list(_workers)[:-_KEPT_CREWS]:
                del _workers[old]
        worker = _workers[token]
    worker.play(entry)
