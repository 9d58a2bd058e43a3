"""Settings that belong to the whole process, changed so that no thread can disturb another's results.

Trials run in several threads on a Dask worker, and wherever a user calls `run` from several. A library's setting is
then of one of two kinds. Where threads want different values, as of FLINT's precision, they take turns by `exclusive`.
Where all want the same, as one thread for BLAS, it holds until the last of them is done, and they work side by side.
"""

import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from importlib import import_module
from typing import Any, cast

from threadpoolctl import get_cached_controller

_LOCKS: dict[str, AbstractContextManager[Any]] = {}
_USUAL_LIMITS: list[Any] = []  # an entry for each `one_thread` that is open. The first has the limits to go back to


def exclusive(library: str) -> AbstractContextManager[Any]:
    """Return the lock to hold while this library's settings are changed or relied on. A thread may take it again."""
    return _LOCKS.setdefault(library, threading.RLock())


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep BLAS and OpenMP to one thread. On more they round differently, and no result may depend on the machine."""
    import_module("scipy.linalg")  # its BLAS can be limited only once it is loaded
    pools = get_cached_controller()
    with exclusive("blas"):
        _USUAL_LIMITS.append(None if _USUAL_LIMITS else pools.info())
        if len(_USUAL_LIMITS) == 1:
            _limit_shared_pools(1)
    try:
        with pools.limit(limits=1):  # for the libraries that keep a limit for each thread
            yield
    finally:
        with exclusive("blas"):
            if usual := _USUAL_LIMITS.pop():
                _limit_shared_pools(usual)


def _limit_shared_pools(limits: Any) -> None:
    """Set limits from a short-lived thread, since threadpoolctl ignores others while the one that set them lives."""
    setter = threading.Thread(target=get_cached_controller().limit, kwargs={"limits": limits})
    setter.start()
    setter.join()


@contextmanager
def ignoring_warnings(category: type[Warning] = Warning, module: str = "", message: str = "") -> Iterator[None]:
    """Add one filter and take it out again. `catch_warnings` would put back a whole list, undoing other threads'."""
    filters, entry = cast(list[Any], warnings.filters), ("ignore", re.compile(message), category, re.compile(module), 0)
    filters.insert(0, entry)
    try:
        yield
    finally:
        with suppress(ValueError):  # the user may have reset the filters
            filters.remove(entry)
