"""Where a run's games are played: threads for a model, one process a core without one."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager

from blindplay.core.env_file import load_env_file
from blindplay.journal.run import EpisodeSpec, Run
from blindplay.runner.halt import Halt
from blindplay.runner.worker import Models, Worker
from blindplay.settings.run import Settings

OPEN_GAMES = 128
_RARE_COLLECTIONS = 10_000  # a full garbage collection stops a hundred games for half a second

_worker: Worker  # in a worker process


@contextmanager
def in_threads(
    worker: Worker, count: int, entries: Sequence[EpisodeSpec]
) -> Iterator[list[Future[None]]]:
    thresholds = gc.get_threshold()
    gc.set_threshold(_RARE_COLLECTIONS)
    try:
        with ThreadPoolExecutor(count, "game") as pool:
            yield [pool.submit(worker.play, entry) for entry in entries]
    finally:
        gc.set_threshold(*thresholds)


@contextmanager
def in_processes(
    run: Run, settings: Settings, entries: Sequence[EpisodeSpec], share: float
) -> Iterator[list[Future[None]]]:
    context = multiprocessing.get_context("spawn")
    count = process_count(settings, entries)
    with ProcessPoolExecutor(count, context, _become_worker, (run, settings, share)) as pool:
        yield [pool.submit(_play_alone, entry) for entry in entries]


def process_count(settings: Settings, entries: Sequence[EpisodeSpec]) -> int:
    return max(1, min(settings.concurrency or os.cpu_count() or 1, len(entries)))


def _play_alone(entry: EpisodeSpec) -> None:
    _worker.play(entry)


def _become_worker(run: Run, settings: Settings, share: float) -> None:
    global _worker
    load_env_file()  # to know its keys, and hide them
    _worker = Worker(run, settings, Models(), Halt(run.path), share=share)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent turns Ctrl-C into a clean halt
    sys.stdout = sys.stderr  # games and agents may print, and --json owns standard output
    threading.Thread(target=_follow_parent, daemon=True).start()


def _follow_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
