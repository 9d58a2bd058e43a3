"""Designs whose rows are independent, and whose law tells no column from another.

Such a law is given by the probability of one row of each size. Exact values for small n follow from that alone.
"""

from abc import abstractmethod
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache

import numpy as np
from flint import arb, fmpq

from ..fields.field import Field
from ..kernels import Array
from ..kernels.sampler import RowSampler
from ..theory.balls import ball, fraction
from ..theory.bounds import no_zero_column, union_bound
from ..theory.mobius import LARGEST_N, spanning_terms
from ..theory.probability import NEVER, Probability, Terms, coupon_terms, inclusion_exclusion, mean_waiting_time
from .design import Design
from .moves import redraw_rows


@dataclass(frozen=True)
class RowLaw(Design, is_base=True):
    moves = (redraw_rows,)

    @property
    def density(self) -> Fraction:
        raise NotImplementedError

    def row_probability(self, size: int) -> Fraction:
        """Return the probability of one given row with this many ones."""
        raise NotImplementedError

    @cached_property
    def set_probabilities(self) -> list[Fraction]:
        return [self.row_probability(size) for size in range(self.n + 1)]

    def coupons(self) -> int | None:
        """Return the number of possible rows, if all are equally likely and full rank means seeing n given ones."""
        return None

    def full_rank_probability(self, field: Field, N: int) -> Probability | None:
        if known := super().full_rank_probability(field, N):
            return known
        terms = _terms(self, field.characteristic)
        return None if terms is None else inclusion_exclusion(terms, N)

    def mean_rows_needed(self, field: Field) -> Fraction | None:
        if self.why_never_full_rank(field):
            return None
        if known := super().mean_rows_needed(field):
            return known
        if coupons := self.coupons():
            return coupons * fraction(fmpq.harmonic(self.n))
        terms = _terms(self, field.characteristic)
        return mean_waiting_time(terms) if terms else None


@dataclass(frozen=True)
class PlantableRows(RowLaw, is_base=True):
    """A law that kernels can draw from, with the closed forms by which `tail` plants a failure in it."""

    @property
    @abstractmethod
    def sampler(self) -> RowSampler: ...

    def union_bound(self, field: Field, N: int) -> Probability | None:
        """The bound is on rank modulo 2, so it says nothing in another characteristic, or where every row is even."""
        if field.characteristic not in (0, 2) or (self.row_sum or 1) % 2 == 0:
            return None
        return NEVER if self.n > N else union_bound(*self._logarithms_by_weight, N)

    def upper_bound(self, field: Field, N: int) -> Probability:
        return no_zero_column(self.n, N, self._misses, self.has_independent_entries)

    @cached_property
    def _logarithms_by_weight(self) -> tuple[Array, Array]:
        """For w = 1, …, n, return log C(n, w), rounded up, and the logarithm of the w-th of `even_probabilities`."""
        w = np.arange(1, self.n + 1)
        log_binomials = np.cumsum(np.log((self.n + 1 - w) / w)) + 1e-11
        return log_binomials, np.log(np.maximum(self.even_probabilities(), 1e-300))

    @lru_cache(maxsize=4096)  # noqa: B019  (designs are few, and are shared)
    def _misses(self, width: int) -> arb:
        return ball(self.miss_probability(width))

    def miss_probability(self, width: int) -> Fraction:
        """Return the probability that a row is zero on this many given columns. Ones must not attract each other."""
        raise NotImplementedError

    def patterns_on(self, width: int) -> list[float]:
        """Return for m = 0, …, width the probability that a row shows a given pattern of m ones on `width` columns."""
        raise NotImplementedError

    def even_probabilities(self) -> Array:
        """Return for w = 1, …, n the probability that a row has an even number of ones on w given columns."""
        raise NotImplementedError

    def power_sums(self, most: int) -> tuple[arb, list[arb]]:
        """Return the probability of the zero row, and for m = 0, …, most the sum of P(x)^m over the other rows x."""
        raise NotImplementedError

    def pattern_probabilities(self, widest: int) -> Array:
        """Return the table whose row w is `patterns_on(w)`, for w ≤ widest."""
        width = min(self.n, widest)
        table = np.zeros((widest + 1, widest + 1))
        table[width, : width + 1] = self.patterns_on(width)
        for w in range(width - 1, -1, -1):  # the next column is 0 or 1
            table[w, : w + 1] = table[w + 1, : w + 1] + table[w + 1, 1 : w + 2]
        return table


def plantable(design: Design) -> PlantableRows | None:
    """Return the design itself, if it has all that the estimator of rare failures needs."""
    return design if isinstance(design, PlantableRows) else None


@lru_cache(maxsize=64)
def _terms(law: RowLaw, characteristic: int) -> Terms | None:
    if law.n <= LARGEST_N:
        return spanning_terms([law.row_probability(size) for size in range(law.n + 1)], characteristic)
    coupons = law.coupons()
    return None if coupons is None else coupon_terms(law.n, coupons)
