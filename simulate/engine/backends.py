"""Where blocks run: on joblib's processes on this machine, or on a Dask cluster."""

import os
import signal
import warnings
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass
from typing import Any, Protocol

from joblib import Parallel, cpu_count, delayed, parallel_config

from ..errors import InputError
from .blocks import Block, Outcome, run_block
from .lifeline import end_with


class Pool(Protocol):
    @property
    def workers(self) -> int: ...

    def run(self, blocks: Iterator[Block], most_workers: int | None) -> Generator[Outcome, None, None]:
        """Yield outcomes as they finish. Raise BrokenExecutor if a worker died and trying again may help."""


def open_pool(backend: str, jobs: int | None, scheduler: str | None) -> AbstractContextManager[Pool]:
    if backend != "dask":
        return nullcontext(_Processes(jobs or cpu_count()))
    try:
        import distributed  # noqa: F401
    except ImportError:
        raise InputError("backend=dask needs the extra: in the checkout, run pip install '.[dask]'") from None
    from .cluster import open_cluster

    return open_cluster(jobs or cpu_count(), scheduler)


@dataclass(frozen=True)
class _Processes:
    workers: int

    def run(self, blocks: Iterator[Block], most_workers: int | None) -> Generator[Outcome, None, None]:
        with local_workers(min(self.workers, most_workers or self.workers)), warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="joblib")  # it warns of blocks dropped after an error
            parallel = Parallel(return_as="generator_unordered", batch_size=1)
            with closing(parallel(delayed(run_block)(block) for block in blocks)) as outcomes:
                yield from outcomes


def local_workers(count: int) -> Any:
    """Return a context in which `joblib.Parallel` runs on this many processes."""
    start = {"initializer": _start_worker, "initargs": (os.getpid(),)}
    return parallel_config("loky", n_jobs=count, inner_max_num_threads=1, max_nbytes=None, **start)


def _start_worker(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    end_with(parent)
