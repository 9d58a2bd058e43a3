"""Weights from averages. Let ρ be the probability that a set holds j, given that it holds i. For an additive f,

    E[f(S) | i ∈ S] = w_i + ρ·(w − w_i),    so    w_i ≈ (mean_i − ρw)/(1 − ρ).

ρ is p under D_p, and (k − 1)/(n − 1) where every set has k elements.
"""

import math
from functools import lru_cache

import numpy as np

from ..designs.design import Design
from ..kernels import Array


@lru_cache(maxsize=256)
def co_occurrence(design: Design) -> float:
    """ρ. NaN where averages tell no weight: sets are as good as empty or full, or the second moment is unknown."""
    if design.pair_probability is None or design.density is None or design.density < 1e-300:
        return math.nan
    rho = float(design.pair_probability / design.density)
    return rho if rho < 1 else math.nan


def means(sums: Array, counts: Array) -> Array:
    """NaN where the count is 0."""
    quotients: Array = sums / np.where(counts, counts, np.nan)
    return quotients


def weights_from_means(mean: Array, total: Array | float, rho: float) -> Array:
    weights: Array = (mean - rho * total) / (1 - rho)
    return weights
