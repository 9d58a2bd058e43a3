"""Libraries that are slow to load, each imported when one of its names is first read.

Planning a run needs none of them, so a mistake in a command is refused without waiting for them. A module that has
their types in annotations starts with `from __future__ import annotations`, or else those would be read at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = ["joblib", "lapack", "optimize", "pd", "sparse", "special"]


class _Deferred:
    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        return getattr(import_module(self._module), name)


if TYPE_CHECKING:
    import joblib
    import pandas as pd
    from scipy import optimize, sparse, special
    from scipy.linalg import lapack
else:
    joblib, pd, lapack = _Deferred("joblib"), _Deferred("pandas"), _Deferred("scipy.linalg.lapack")
    optimize, sparse, special = (_Deferred(f"scipy.{name}") for name in ("optimize", "sparse", "special"))
