"""Where blocks run: on joblib's processes on this machine, or on a Dask cluster."""

import os
import signal
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Protocol

from ..errors import InputError
from ..libraries import joblib
from ..process_state import exclusive, ignoring_warnings
from .blocks import Block, Outcome, run_block
from .lifeline import end_with


class Pool(Protocol):
    @property
    def workers(self) -> int: ...

    def run(self, blocks: Iterator[Block], most_workers: int | None) -> Generator[Outcome, None, None]:
        """Yield outcomes as they finish. Raise BrokenExecutor if a worker died and trying again may help."""


def open_pool(backend: str, jobs: int, scheduler: str | None) -> AbstractContextManager[Pool]:
    if backend != "dask":
        return nullcontext(_Processes(jobs))
    try:
        import distributed  # noqa: F401
    except ImportError:
        raise InputError("backend=dask needs the extra: in the checkout, run pip install '.[dask]'") from None
    from .cluster import open_cluster

    return open_cluster(jobs, scheduler)


@dataclass(frozen=True)
class _Processes:
    workers: int

    def run(self, blocks: Iterator[Block], most_workers: int | None) -> Generator[Outcome, None, None]:
        # joblib would warn of the blocks that are dropped after an error.
        with local_workers(min(self.workers, most_workers or self.workers)), ignoring_warnings(module="joblib"):
            parallel = joblib.Parallel(return_as="generator_unordered", batch_size=1)
            with closing(parallel(joblib.delayed(run_block)(block) for block in blocks)) as outcomes:
                yield from outcomes


@contextmanager
def local_workers(count: int) -> Iterator[None]:
    """Make `joblib.Parallel` run on this many processes. All threads share them, and an error in one ends them all."""
    start = {"initializer": _start_worker, "initargs": (os.getpid(),)}
    own_turn = exclusive("joblib") if count > 1 else nullcontext()
    with own_turn, joblib.parallel_config("loky", n_jobs=count, inner_max_num_threads=1, max_nbytes=None, **start):
        yield


def _start_worker(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    end_with(parent)
