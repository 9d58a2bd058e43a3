"""The decorator for numba kernels, with a disk cache that is never stale.

numba does not notice a change to a callee in another file. So each module's cache lives in a folder named after its
source and the source of every module whose kernels it imports. For that, import kernels by name.
"""

import hashlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    return _compiled(function)


def inlined(function: Function) -> Function:
    """A kernel for inner loops, which LLVM always inlines into its caller."""
    return _compiled(function, forceinline=True)


def float_kernel(function: Function) -> Function:
    """A kernel whose floating-point sums may be reordered, so that they vectorise.

    A loop that sums must not also write to an array. LLVM would choose between a vector and a scalar version of it
    by the arrays' addresses, and the rounding would change from run to run. It is inlined because a caller
    fresh from the compiler would otherwise link to another copy of it than one from the cache.
    """
    return _compiled(function, forceinline=True, fastmath={"reassoc", "contract", "nsz", "arcp"})


def _compiled(function: Function, **options: Any) -> Function:
    usual = numba.config.CACHE_DIR
    root = Path(usual or platformdirs.user_cache_dir("learnopt"))
    numba.config.CACHE_DIR = str(root / _fingerprint(function.__module__))
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function))
    finally:
        numba.config.CACHE_DIR = usual


@cache
def _fingerprint(module_name: str) -> str:
    module = sys.modules[module_name]
    homes = {getattr(value, "__module__", None) or "" for value in vars(module).values()} - {module_name}
    callees = "".join(_fingerprint(home) for home in sorted(homes) if home.startswith("learnopt."))
    return hashlib.sha256(Path(str(module.__file__)).read_bytes() + callees.encode()).hexdigest()[:16]
