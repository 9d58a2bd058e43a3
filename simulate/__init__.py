"""Makes trials. The public names are `sample`, `rank` and `RNNSVD`."""

from importlib import import_module
from typing import Any

# Imported on first use: numba and torch take seconds to load, and `--help` needs neither.
_HOMES = {"sample": ".designs.sample", "rank": ".fields.matrix", "RNNSVD": ".rnnsvd.module"}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
