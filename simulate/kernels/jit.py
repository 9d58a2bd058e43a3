"""The decorator for numba kernels, with a disk cache that is never stale.

numba does not notice a change to a callee in another file. So each module's cache lives in a folder named after its
source and the source of every module whose kernels it imports. For that, import kernels by name.
"""

import gzip
import hashlib
import os
import pickle
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from llvmlite import binding as llvm
from numba.core.caching import FunctionCache, IndexDataCacheFile, NullCache

from ..errors import say
from . import LOADED, RUN

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    return _compiled(function)


def inlined(function: Function) -> Function:
    """Compile a kernel for inner loops, which LLVM always inlines into its caller."""
    return _compiled(function, forceinline=True)


def float_kernel(function: Function) -> Function:
    """Compile a kernel whose floating-point sums may be reordered, so that they vectorise.

    A loop that sums must not also write to an array. LLVM would choose between a vector and a scalar version of it
    by the arrays' addresses, and the rounding would change from run to run. It is inlined because a caller
    fresh from the compiler would otherwise link to another copy of it than one from the cache.
    """
    return _compiled(function, forceinline=True, fastmath={"reassoc", "contract", "nsz", "arcp"})


def _compiled(function: Function, **options: Any) -> Function:
    dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
    dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


class _CheckedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """Keeps compiled code under gzip's checksum, since one flipped bit of it could change every trial."""

    def _save_data(self, name: str, data: Any) -> None:
        super()._save_data(name, gzip.compress(self._dump(data), compresslevel=1))

    def _load_data(self, name: str) -> Any:
        return pickle.loads(gzip.decompress(super()._load_data(name)))


class _Cache(NullCache):  # type: ignore[misc]
    """Acts as numba's own cache, except that one which is damaged or read-only only makes it compile again."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, self.folder = function, _root() / _fingerprint(function.__module__)

    @cached_property
    def on_disk(self) -> Any:
        """In a folder that it cannot write, numba would turn to another, where it may find stale code."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.folder).close()
        except OSError:
            return NullCache()
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(self.folder)
        try:
            found = FunctionCache(self.function)
        finally:
            numba.config.CACHE_DIR = usual
        found._cache_file.__class__ = _CheckedFiles
        return found

    def load_overload(self, signature: Any, context: Any) -> Any:
        LOADED.append(self.function.__name__)
        try:
            found = self.on_disk.load_overload(signature, context)
        except Exception:  # a damaged pickle may raise anything
            found = None
            with suppress(OSError):
                self.on_disk.flush()
        if found is None:
            _announce()
        return found

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):
            self.on_disk.save_overload(signature, compiled)


@cache
def _root() -> Path:
    """Return this processor's cache folder. Machines that share a home folder must not load each other's code."""
    features = hashlib.sha256(llvm.get_host_cpu_features().flatten().encode()).hexdigest()[:8]
    return Path(
        numba.config.CACHE_DIR or platformdirs.user_cache_dir("learnopt"), f"{llvm.get_host_cpu_name()}-{features}"
    )


@cache
def _announce() -> None:
    """Say once in a run that kernels are compiled. Workers find their RUN in a file if another has said so."""
    with suppress(OSError):
        if (_root() / "announced").read_text() == RUN:
            return
    if RUN.startswith(f"{os.getpid()} ") or os.access(_root(), os.W_OK):
        say("learnopt: compiling kernels for this machine, which may take a minute")
    with suppress(OSError):
        (_root() / "announced").write_text(RUN)


@cache
def _fingerprint(module_name: str) -> str:
    module = sys.modules[module_name]
    homes = {getattr(value, "__module__", None) or "" for value in vars(module).values()} - {module_name}
    callees = "".join(_fingerprint(home) for home in sorted(homes) if home.startswith("learnopt."))
    return hashlib.sha256(Path(str(module.__file__)).read_bytes() + callees.encode()).hexdigest()[:16]
