"""Designs from a user's function: independent rows, or a whole matrix. Nothing is known of their law."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from .. import limits
from ..engine.experiment import digest
from ..errors import PluginError
from ..fields.field import Field
from ..kernels import Array
from ..kernels.keys import generator
from ..plugins.plugin import Plugin
from .design import Design, packed_sets
from .entry_kind import EntryKind, are_integers
from .moves import redraw_rows

REAL_RANGE = 1e-100, 1e100  # of the largest entry, so that sums of squares neither vanish nor overflow


@dataclass(frozen=True)
class PluggedInDesign(Design, is_base=True):
    is_user_code = True

    plugin: Plugin

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.plugin.name

    @property
    def family(self) -> Any:
        return self.plugin

    @cached_property
    def stream_name(self) -> str:
        return digest(self.plugin.for_streams)

    def why_never_full_rank(self, field: Field) -> None:
        return None

    def require_exact(self, A: Array, trial: int) -> None:
        if not are_integers(A):
            reason = "it returned real entries, which are no sets and have no exact rank or det: measure sigma_min"
            raise PluginError(f"the plug-in {self.name} is refused in trial {trial}: {reason}", trial)

    def _as_sets(self, A: Array, trial: int) -> Array:
        if A.dtype.kind == "f":
            PluggedInDesign.require_exact(self, A, trial)
        with self.plugin.reporting_failures(trial):
            return packed_sets(A)


@dataclass(frozen=True)
class PluggedInRows(PluggedInDesign):
    """Independent rows, from a function `rows(rng, count, n, p, k)`. For an exact rank they must be zeros and ones."""

    entry_kind = EntryKind.BINARY | EntryKind.REALS
    moves = (redraw_rows,)

    p: Fraction
    k: int

    @property
    def density(self) -> Fraction:
        """The density that the function was asked for, which its rows need not have."""
        return self.p

    @property
    def notes(self) -> list[str]:
        return [
            f"{self.name} is called for batches of rows, which are stacked and cut to N. "
            "That is right only if its rows are independent: for any other law, use matrix=."
        ]

    def _batches(self, seed: int, trial: int, N: int) -> Iterator[Array]:
        """Batches have one size whatever N is, so that a shorter matrix is the start of a longer one."""
        count, rng = min(self.n + 16, 1024), generator(self.key(seed), trial)
        for _ in range(math.ceil(N / count)):
            with self.plugin.reporting_failures(trial):
                rows = _checked(self.plugin(rng, count, self.n, float(self.p), self.k), "count", count, self.n)
            yield rows

    def draw(self, seed: int, trial: int, N: int) -> Array:
        return np.concatenate([self._as_sets(rows, trial) for rows in self._batches(seed, trial, N)])[:N]

    def matrix(self, seed: int, trial: int, N: int) -> Array:
        return np.concatenate(list(self._batches(seed, trial, N)))[:N]

    def supports(self, seed: int, trials: Array, N: int) -> Array:
        from ..kernels.bits import pack

        return np.stack([np.concatenate([*map(pack, self._batches(seed, trial, N))])[:N] for trial in trials.tolist()])

    def require_exact(self, A: Array, trial: int) -> None:
        self._as_sets(A, trial)


@dataclass(frozen=True)
class PluggedInMatrix(PluggedInDesign):
    """A whole matrix, from a function `matrix(rng, N, n)`. As sets, its rows must be zeros and ones."""

    entry_kind = EntryKind.INTEGERS | EntryKind.REALS

    N: int | None

    def check_rows(self, N: int) -> None:
        limits.require_at_most("N·n", N * self.n, limits.DENSE_ENTRIES)

    def matrix(self, seed: int, trial: int, N: int) -> Array:
        with self.plugin.reporting_failures(trial):
            A = _checked(self.plugin(generator(self.key(seed), trial), N, self.n), "N", N, self.n)
        return A if A.dtype.kind == "f" else A.astype(np.int64, copy=False)

    def draw(self, seed: int, trial: int, N: int) -> Array:
        return self._as_sets(self.matrix(seed, trial, N), trial)

    def ranks(self, field: Field, seed: int, trials: Array, N: int) -> Array:
        def rank(trial: int) -> int:
            A = self.matrix(seed, trial, N)
            self.require_exact(A, trial)
            with self.plugin.reporting_failures(trial):  # an entry may stand for no element of the field
                return field.rank(A if self.n <= N else A.T)

        return np.array([rank(trial) for trial in trials.tolist()])


def _checked(returned: Any, rows_name: str, rows: int, n: int) -> Array:
    """Return a copy of what a plug-in returned: as integers if all its entries are, and else as floats."""
    A = np.asarray(returned.toarray() if hasattr(returned, "toarray") else returned)
    if A.shape != (rows, n):
        raise ValueError(f"it returned the shape {A.shape}, not ({rows_name}, n) = {rows, n}")
    if A.dtype.kind == "b" or (A.dtype.kind in "iufOc" and ((A == 0) | (A == 1)).all()):
        return np.asarray(A == 1).view(np.uint8)
    if A.dtype.kind in "iuf" and are_integers(A):
        return A.astype(np.int64)
    if A.dtype.kind != "f":
        raise ValueError("it returned entries other than floats, or integers from -2^53 to 2^53")
    if not REAL_RANGE[0] <= (largest := float(np.abs(A).max())) <= REAL_RANGE[1]:
        raise ValueError(f"it returned a largest entry of size {largest:g}, which is not from 1e-100 to 1e100")
    return A.astype(float)
