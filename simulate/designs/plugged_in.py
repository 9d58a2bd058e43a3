"""Designs from a user's function: independent rows, or a whole matrix. Nothing is known of their law."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from .. import limits
from ..engine.experiment import digest
from ..fields.field import Field
from ..kernels import Array
from ..kernels.keys import generator
from ..plugins.plugin import Plugin
from .design import Design, packed_sets
from .entry_kind import EntryKind

LARGEST_ENTRY = 2**53  # a float holds every integer up to this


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


@dataclass(frozen=True)
class PluggedInRows(PluggedInDesign):
    """Independent rows, from a function `rows(rng, count, n, p, k)`."""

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

    def draw(self, seed: int, trial: int, N: int) -> Array:
        # Batches have one size whatever N is, so that a shorter matrix is the start of a longer one.
        count = min(self.n + 16, 1024)
        rng, batches = generator(self.key(seed), trial), []
        with self.plugin.blamed(trial):
            for _ in range(math.ceil(N / count)):
                rows = self.plugin(rng, count, self.n, float(self.p), self.k)
                batches.append(packed_sets(_shaped(rows, "count", count, self.n)))
        return np.concatenate(batches)[:N]


@dataclass(frozen=True)
class PluggedInMatrix(PluggedInDesign):
    """A whole matrix, from a function `matrix(rng, N, n)`. As sets, its rows must be zeros and ones."""

    entry_kind = EntryKind.INTEGERS

    N: int | None

    def check_rows(self, N: int) -> None:
        limits.require_at_most("N·n", N * self.n, limits.DENSE_ENTRIES)

    def matrix(self, seed: int, trial: int, N: int) -> Array:
        with self.plugin.blamed(trial):
            A = _shaped(self.plugin(generator(self.key(seed), trial), N, self.n), "N", N, self.n)
            if A.dtype.kind not in "biuf" or not _are_exact_integers(A):
                raise ValueError("it returned entries other than integers from -2^53 to 2^53")
        return A.astype(np.int64)

    def draw(self, seed: int, trial: int, N: int) -> Array:
        A = self.matrix(seed, trial, N)
        with self.plugin.blamed(trial):
            return packed_sets(A)

    def ranks(self, field: Field, seed: int, trials: Array, N: int) -> Array:
        def rank(trial: int) -> int:
            A = self.matrix(seed, trial, N)
            with self.plugin.blamed(trial):  # an entry may stand for no element of the field
                return field.rank(A if self.n <= N else A.T)

        return np.array([rank(trial) for trial in trials.tolist()])


def _shaped(returned: Any, rows_name: str, rows: int, n: int) -> Array:
    A = np.asarray(returned.toarray() if hasattr(returned, "toarray") else returned)
    if A.shape != (rows, n):
        raise ValueError(f"it returned the shape {A.shape}, not ({rows_name}, n) = {rows, n}")
    return A


def _are_exact_integers(A: Array) -> bool:
    return bool(((A >= -LARGEST_ENTRY) & (A <= LARGEST_ENTRY) & (np.rint(A) == A)).all())
