"""Rows are independent, and uniform over the sets of at most k elements, the empty one included."""

import itertools
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
from flint import arb

from ..kernels import Array
from ..kernels.sampler import RowSampler, small_subsets
from ..theory.probability import binomials, krawtchouk
from .row_law import PlantableRows


@dataclass(frozen=True)
class AtMostK(PlantableRows):
    name = "at_most_k"
    label = "at most $k$"

    k: int

    @cached_property
    def possible_rows(self) -> int:
        return sum(binomials(self.n, self.k))

    @cached_property
    def density(self) -> Fraction:
        ones = sum(size * count for size, count in enumerate(binomials(self.n, self.k)))
        return Fraction(ones, self.n * self.possible_rows)

    @cached_property
    def sampler(self) -> RowSampler:
        return small_subsets(self.n, self.k)

    @cached_property
    def pair_probability(self) -> Fraction:
        pairs = sum(size * (size - 1) * count for size, count in enumerate(binomials(self.n, self.k)))
        return Fraction(pairs, max(1, self.n * (self.n - 1)) * self.possible_rows)

    @property
    def has_uniform_rows(self) -> bool:
        return self.k == self.n

    def coupons(self) -> int | None:
        return self.n + 1 if self.k == 1 else None

    def row_probability(self, size: int) -> Fraction:
        return Fraction(int(size <= self.k), self.possible_rows)

    def miss_probability(self, width: int) -> Fraction:
        return Fraction(sum(binomials(self.n - width, self.k)), self.possible_rows)

    def patterns_on(self, width: int) -> list[float]:
        completions = list(itertools.accumulate(binomials(self.n - width, self.k)))
        return [completions[self.k - m] / self.possible_rows if m <= self.k else 0.0 for m in range(width + 1)]

    def even_probabilities(self) -> Array:
        """Σ_{j≤k} K_j(w) on n columns is K_k(w − 1) on n − 1."""
        rows = self.possible_rows
        return np.array([(rows + surplus) / (2 * rows) for surplus in krawtchouk(self.n - 1, self.k)])

    def power_sums(self, most: int) -> tuple[arb, list[arb]]:
        rows = arb(self.possible_rows)
        return 1 / rows, [(rows - 1) / rows**m for m in range(most + 1)]
