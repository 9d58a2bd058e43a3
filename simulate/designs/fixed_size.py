"""D_k: rows are independent, and uniform over the sets of exactly k elements."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
from flint import arb

from ..fields.field import Field
from ..kernels import Array
from ..kernels.sampler import RowSampler, subsets
from ..theory.bounds import binomial_at_least
from ..theory.probability import NEVER, Probability, binomials, krawtchouk
from .design import RowsOfSizeK
from .row_law import PlantableRows


@dataclass(frozen=True)
class FixedSize(RowsOfSizeK, PlantableRows):
    name = "fixed_size"
    label = "fixed size"

    @cached_property
    def sampler(self) -> RowSampler:
        return subsets(self.n, self.k)

    @cached_property
    def possible_rows(self) -> int:
        return math.comb(self.n, self.k)

    def lower_bound(self, field: Field, N: int) -> Probability | None:
        """A row leaves a proper subspace with probability at least q, unless the all-ones vector is in the kernel."""
        n, k = self.n, self.k
        if n == 1 or (field.characteristic and k % field.characteristic == 0):
            return None
        q = Fraction(k * (n - k), n * (n - 1))
        return NEVER if n > N or q == 0 else binomial_at_least(n, N, q)

    def coupons(self) -> int | None:
        return self.n if self.k in (1, self.n - 1) else None

    def row_probability(self, size: int) -> Fraction:
        return Fraction(int(size == self.k), self.possible_rows)

    def miss_probability(self, width: int) -> Fraction:
        n, k = self.n, self.k
        return Fraction(math.comb(n - k, width), math.comb(n, width))

    def patterns_on(self, width: int) -> list[float]:
        completions = binomials(self.n - width, self.k)
        return [completions[self.k - m] / self.possible_rows if m <= self.k else 0.0 for m in range(width + 1)]

    def even_probabilities(self) -> Array:
        rows = self.possible_rows
        return np.array([(rows + surplus) / (2 * rows) for surplus in krawtchouk(self.n, self.k)[1:]])

    def power_sums(self, most: int) -> tuple[arb, list[arb]]:
        rows = arb(self.possible_rows)
        return arb(0), [rows / rows**m for m in range(most + 1)]
