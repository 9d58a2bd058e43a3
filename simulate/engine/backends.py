"""The switch between joblib's back ends: loky's processes on this machine, or a Dask cluster."""

import logging
import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import NamedTuple

from joblib import cpu_count, parallel_config

from ..errors import InputError

CONNECT_SECONDS = 5


class Pool(NamedTuple):
    workers: int
    deaths: tuple[type[BaseException], ...]  # what joblib raises when a worker is killed


def open_pool(backend: str, jobs: int | None, scheduler: str | None) -> AbstractContextManager[Pool]:
    """Inside, `joblib.Parallel` runs on this back end."""
    workers = jobs or cpu_count()
    return _dask(workers, scheduler) if backend == "dask" else _loky(workers)


@contextmanager
def _loky(workers: int) -> Iterator[Pool]:
    watch = {"initializer": _watch_parent, "initargs": (os.getpid(),)}
    with parallel_config("loky", n_jobs=workers, inner_max_num_threads=1, max_nbytes=None, **watch):
        yield Pool(workers, (BrokenExecutor,))


def _watch_parent(parent: int) -> None:
    """Left alone, loky's workers outlive a killed parent for minutes."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _dask(workers: int, scheduler: str | None) -> Iterator[Pool]:
    try:
        from distributed import Client, KilledWorker, LocalCluster
    except ImportError:
        raise InputError("backend=dask needs the extra: in the checkout, run pip install '.[dask]'") from None
    with ExitStack() as stack:
        if scheduler is None:
            local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
            cluster = LocalCluster(n_workers=workers, threads_per_worker=1, memory_limit=None, **local)
            client = stack.enter_context(Client(stack.enter_context(cluster)))
        else:
            try:
                client = stack.enter_context(Client(scheduler, timeout=CONNECT_SECONDS))
            except (OSError, ValueError) as error:
                raise InputError(f"cannot reach the Dask scheduler at {scheduler}: {error}") from None
            try:
                client.wait_for_workers(1, timeout=2 * CONNECT_SECONDS)
            except TimeoutError:
                raise InputError(f"the Dask scheduler at {scheduler} has no workers") from None
        stack.enter_context(parallel_config("dask", n_jobs=-1, client=client))
        yield Pool(sum(client.nthreads().values()), (KilledWorker, CancelledError))
