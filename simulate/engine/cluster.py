"""Blocks on a Dask cluster, by Dask's own futures. joblib's back end would wait for ever on one that fails."""

import itertools
import logging
import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from types import ModuleType
from typing import Any

from distributed import Client, KilledWorker, LocalCluster, wait

from ..errors import InputError, PluginError, say
from ..process_state import exclusive
from .blocks import Block, Outcome, run_block

CONNECT_SECONDS = 5
RESULT_SECONDS = 30
BLOCKS_PER_THREAD = 2  # one that runs, and one that waits
ADAPTIVE_BLOCKS_PER_THREAD = 12  # an adaptive cluster grows only while each thread has more than 5 s of work waiting


@contextmanager
def open_cluster(workers: int, scheduler: str | None) -> Iterator["Cluster"]:
    with exclusive("dask"), ExitStack() as stack:  # the process has one default client, one log and one __main__
        stack.callback(logging.disable, logging.root.manager.disable)
        logging.disable()  # Dask would log a traceback for each failure that is reported here in a line
        if scheduler is None:
            stack.enter_context(_without_the_script())
            local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
            cluster = LocalCluster(n_workers=workers, threads_per_worker=1, memory_limit=None, **local)
            client = stack.enter_context(Client(stack.enter_context(cluster)))
        else:
            try:
                client = stack.enter_context(Client(scheduler, timeout=CONNECT_SECONDS))
            except (OSError, ValueError) as error:
                raise InputError(f"cannot reach the Dask scheduler at {scheduler}: {error}") from None
        yield Cluster(client)


@contextmanager
def _without_the_script() -> Iterator[None]:
    """Hide the user's script, which a new worker would run again to find its functions. Those travel by value."""
    script = sys.modules["__main__"]
    sys.modules["__main__"] = ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = script


def _release_finder() -> Callable[[], str | None]:
    """Return a function that hashes the installed code. Being nested, it travels by value and needs no learnopt."""

    def release() -> str | None:
        import hashlib
        import importlib
        import pathlib

        try:
            folder = pathlib.Path(importlib.import_module("learnopt.simulate").__path__[0])
            importlib.import_module("learnopt.simulate.engine.blocks")
        except ImportError:
            return None
        return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(folder.rglob("*.py")))).hexdigest()

    return release


def _require_release(found: str | None, wanted: str | None, who: str) -> None:
    if found != wanted:
        fault = "lacks learnopt" if found is None else "has another version of learnopt"
        raise InputError(f"{who} {fault}: install the same one there as here")


_release_here = cache(_release_finder())


def _run_checked(block: Block, release: str | None) -> Outcome:
    """Run a block after checking the version, since a worker that joined late has not been asked yet."""
    _require_release(_release_here(), release, "a Dask worker")
    return run_block(block)


class Cluster:
    def __init__(self, client: Any) -> None:
        self.client, self.workers = client, 1
        self.is_waiting, self.blocks_per_thread = False, BLOCKS_PER_THREAD
        self._count_workers()
        with _reported():
            _require_release(client.run_on_scheduler(_release_finder()), _release_here(), "the Dask scheduler")
            for address, found in client.run(_release_finder()).items():
                _require_release(found, _release_here(), f"the Dask worker at {address}")

    def _count_workers(self) -> None:
        """Blocks are submitted even where there is none, since an adaptive cluster starts workers only for work."""
        with _reported():
            threads = sum(self.client.nthreads().values())
        if not threads and not self.is_waiting and self.client.cluster is None:  # our own restarts its workers at once
            say("learnopt: the Dask cluster has no worker. Waiting for one to join; Ctrl-C stops the run")
            self.blocks_per_thread = ADAPTIVE_BLOCKS_PER_THREAD
        self.workers, self.is_waiting = max(1, threads), not threads

    def run(self, blocks: Iterator[Block], most_workers: int | None) -> Generator[Outcome, None, None]:
        """Keep every worker supplied with blocks. They are counted again at every turn."""
        running: set[Any] = set()
        try:
            while True:
                self._count_workers()
                room = self.blocks_per_thread * self.workers
                room = most_workers if most_workers and most_workers < self.workers else room
                with _reported():
                    for block in itertools.islice(blocks, max(0, room - len(running))):
                        running.add(self.client.submit(_run_checked, block, _release_here(), pure=False))
                    if not running:
                        return
                    with suppress(TimeoutError):
                        wait(running, timeout=1, return_when="FIRST_COMPLETED")
                for future in [future for future in running if future.done()]:
                    running.remove(future)
                    with _reported():
                        outcome = future.result(timeout=RESULT_SECONDS)
                    yield outcome
        finally:
            running.clear()  # Dask forgets a task that no future refers to


@contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except (InputError, PluginError, MemoryError):
        raise
    except KilledWorker:
        raise ChildProcessError(
            "Dask's workers keep dying: too little memory, or a crash in a plug-in. Finished trials are kept"
        ) from None
    except Exception as error:
        cause = " ".join(f"{type(error).__name__}: {error}".split())[:300]
        raise ChildProcessError(f"the Dask cluster failed ({cause}). Finished trials are kept") from None
