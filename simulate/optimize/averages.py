"""Weights from averages. Let ρ be the probability that a set holds j, given that it holds i. For an additive f,

    E[f(S) | i ∈ S] = w_i + ρ·(w − w_i),    so    w_i ≈ (mean_i − ρw)/(1 − ρ).

ρ is p under D_p, and (k − 1)/(n − 1) where every set has k elements.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..designs.design import Design
from ..kernels import Array
from .sets import Sets

LONGEST_SUM = 8192  # releases of NumPy differ in how they round a sum of more terms


def first_half(terms: int) -> int:
    """Return the length of the first half of a pairwise sum. NumPy cuts at a multiple of 8."""
    return terms // 16 * 8


def pairwise_sum(values: Array) -> float:
    if len(values) <= LONGEST_SUM:
        return float(values.sum())
    half = first_half(len(values))
    return pairwise_sum(values[:half]) + pairwise_sum(values[half:])


class Sums(NamedTuple):
    """Holds all that averages need of the samples."""

    of_elements: Array  # Aᵀb
    counts: Array  # Aᵀ1
    total: float  # of b
    N: int
    of_sizes: Array  # Aᵀs, where s holds the samples' sizes. Only centring reads it, and it is 0 unless asked for

    @staticmethod
    def of(A: Sets, b: Array, with_sizes: bool = False) -> "Sums":
        of_sizes = A.transposed_times(A.times(np.ones(A.n))) if with_sizes else np.zeros(A.n)
        return Sums(A.transposed_times(b), A.counts(), pairwise_sum(b), A.N, of_sizes)

    def renumbered(self, number: Array) -> "Sums":
        order = number.argsort()
        return Sums(self.of_elements[order], self.counts[order], self.total, self.N, self.of_sizes[order])

    def total_weight(self, design: Design) -> float:
        """Return mean(b)/p, which estimates the total weight w."""
        return self.total / (self.N * float(design.density or 0))


Ranking = tuple[Array, Array | None]  # the scores, and the weights where they can be estimated


def by_mean(sums: Sums, design: Design) -> Ranking:
    mean, rho = means(sums.of_elements, sums.counts), co_occurrence(design)
    return mean, None if math.isnan(rho) else weights_from_means(mean, sums.total_weight(design), rho)


def by_difference(sums: Sums, design: Design) -> Ranking:
    """Rank by the mean with i less that without. It tends to (E[f(S) | i ∈ S] − pw)/(1 − p), which is w_i under D_p."""
    difference = means(sums.of_elements, sums.counts) - means(sums.total - sums.of_elements, sums.N - sums.counts)
    p, rho = float(design.density or 0), co_occurrence(design)
    mean = (1 - p) * difference + sums.total / sums.N
    return difference, None if math.isnan(rho) else weights_from_means(mean, sums.total_weight(design), rho)


def by_centred_mean(sums: Sums, design: Design) -> Ranking:
    """Rank by the means of b − βs, with β = (s·b)/(s·s). For an additive f, those values have the weights w − β."""
    slope = sums.of_elements.sum() / max(1, sums.of_sizes.sum())
    of_elements, total = sums.of_elements - slope * sums.of_sizes, sums.total - slope * sums.counts.sum()
    mean, weights = by_mean(sums._replace(of_elements=of_elements, total=total), design)
    # Ties are judged relative to the scores, which therefore keep the scale of b and of its rounding errors.
    return mean + sums.total / sums.N, None if weights is None else weights + slope


RANKINGS = {"average_weight": by_mean, "mean_difference": by_difference, "centred_average": by_centred_mean}


@lru_cache(maxsize=256)
def co_occurrence(design: Design) -> float:
    """Return ρ, or NaN where averages tell no weight: sets are as good as empty or full, or ρ is unknown."""
    if design.pair_probability is None or design.density is None or design.density < 1e-300:
        return math.nan
    rho = float(design.pair_probability / design.density)
    return rho if rho < 1 else math.nan


def means(sums: Array, counts: Array) -> Array:
    """Return the quotients, with NaN where the count is 0."""
    quotients: Array = sums / np.where(counts, counts, np.nan)
    return quotients


def weights_from_means(mean: Array, total: Array | float, rho: float) -> Array:
    weights: Array = (mean - rho * total) / (1 - rho)
    return weights
