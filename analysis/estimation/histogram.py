"""The rows that a cell's trials needed for full rank, as a histogram. One histogram answers every N."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...simulate.designs.design import Design
from ...simulate.engine.store import Store
from ...simulate.kernels.jit import Array
from ...simulate.quantities.rank import RowsNeeded
from . import theory
from .intervals import Moments, binomial_interval


def rank_experiment(design: Design, field: str, seed: int, largest_N: int, max_rows: int | None = None) -> RowsNeeded:
    """The usual cut-off does not depend on N, so that runs with other N share their trials.

    Past it, N is rounded up to a power of ten.
    """
    if design.is_square:
        max_rows = design.n
    elif theory.why_never_full_rank(design, field):
        max_rows = min(max_rows or 2 * design.n, 2 * design.n)
    elif max_rows is None:
        usual = max(10_000 if design.has_law else 1_000, 100 * design.n)
        max_rows = usual if largest_N <= usual else 10 ** len(str(largest_N - 1))
    return RowsNeeded(design, field, max_rows, seed)


@dataclass(frozen=True)
class Needed:
    experiment: RowsNeeded
    trials: int
    rows: Array  # the distinct numbers of rows needed, ascending
    repeats: Array  # how many trials needed each

    @staticmethod
    def read(store: Store, experiment: RowsNeeded, trials: int) -> "Needed":
        histogram = np.zeros(1, np.int64)
        for chunk in store.chunks(experiment, trials):
            needed = chunk["rows_needed"]
            counts = np.bincount(needed[~np.isnan(needed)].astype(np.int64), minlength=len(histogram))
            counts[: len(histogram)] += histogram
            histogram = counts
        rows = np.flatnonzero(histogram)
        return Needed(experiment, trials, rows, histogram[rows])

    @property
    def censored(self) -> int:
        return self.trials - int(self.repeats.sum())

    def successes(self, N: Any) -> Array:
        """The trials known to have full rank after N rows."""
        counts: Array = np.append(0, self.repeats.cumsum())[np.searchsorted(self.rows, N, side="right")]
        return counts

    def undecided(self, N: Any) -> Array:
        """The trials that were cut off before N rows, and so may or may not have full rank by then."""
        design, field = self.experiment.design, self.experiment.field
        beyond = np.asarray(N) > max(self.experiment.max_rows, design.n - 1)
        return np.where(beyond & (theory.why_never_full_rank(design, field) is None), self.censored, 0)

    def interval(self, N: Any, confidence: float) -> tuple[Array, Array]:
        successes = self.successes(N)
        low, _ = binomial_interval(successes, self.trials, confidence)
        _, high = binomial_interval(successes + self.undecided(N), self.trials, confidence)
        return low, high

    def mean(self, confidence: float) -> tuple[float | None, float | None, float | None]:
        """The mean and its interval. A censored trial leaves them unknown."""
        if self.censored:
            return None, None, None
        moments = Moments.of(self.rows, self.repeats)
        return moments.mean, *moments.interval(confidence, least=self.experiment.design.n)

    def least_rows(self, percent: int, confidence: float) -> list[int | None]:
        """The least N with this per cent of successes, and its exact interval: where the band of the curve crosses."""
        n = self.experiment.design.n
        candidates = np.union1d(self.rows, [n, max(n, self.experiment.max_rows + 1)])
        low, high = self.interval(candidates, confidence)
        reached = 100 * self.successes(candidates) >= percent * self.trials, 100 * high >= percent, 100 * low >= percent
        return [int(candidates[where.argmax()]) if where.any() else None for where in reached]
