"""Short kernel vectors, drawn in exact proportion to P(Av = 0), so that all have the same weight.

Columns are exchangeable, so P(Av = 0) depends only on the type of v: a entries 1, b entries −1, and the rest 0.
Over F2, b = 0 and every vector is short. Where rows sum to k, Av = c·1 is a failure too, and the type includes c.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..designs.row_law import PlantableRows
from ..fields.field import Field
from ..kernels import Array
from ..kernels.jit import kernel
from ..kernels.streams import below, uniform
from .events import has_constant_sum

SUPPORT = 64  # the most non-zero entries of a short real vector


@dataclass(frozen=True)
class ShortVectors:
    types: Array  # a row (a, b, c) for each
    cumulative: Array  # of their shares in the mass
    log_mass: float  # Σ P(Av = 0), with v and −v counted once


def short_vectors(design: PlantableRows, field: Field, N: int) -> ShortVectors:
    n = design.n
    types, probabilities = _binary_types(design) if field.characteristic == 2 else _real_types(design)
    types, probabilities = types[probabilities > 0], probabilities[probabilities > 0]
    a, b = types[:, 0], types[:, 1]
    log_factorial = np.array([math.lgamma(count + 1) for count in range(n + 1)])
    log_counts = log_factorial[n] - log_factorial[a] - log_factorial[b] - log_factorial[n - a - b]
    log_masses = log_counts + N * np.log(probabilities)
    if has_constant_sum(design, field):
        log_masses -= math.log(2) * ((b > 0) | (2 * a == n))  # the table has both v and −v, or both v and 1 − v
    elif field.characteristic == 0:
        log_masses -= math.log(2)
    cumulative = np.cumsum(np.exp(log_masses - log_masses.max()))
    return ShortVectors(types, cumulative / cumulative[-1], float(log_masses.max() + np.log(cumulative[-1])))


def _binary_types(design: PlantableRows) -> tuple[Array, Array]:
    types = np.zeros((design.n, 3), np.int64)
    types[:, 0] = np.arange(1, design.n + 1)
    return types, design.even_probabilities()


@lru_cache(maxsize=16)  # they serve every N
def _real_types(design: PlantableRows) -> tuple[Array, Array]:
    """Return the types, and for each the probability that one row x has v·x = c."""
    n, constant = design.n, design.row_sum is not None
    width = min(n, SUPPORT)
    pairs = [(a, b) for a in range(width + 1) for b in range(width + 1 - a) if a + b]
    if constant:  # adding a constant to v changes only c, so a vector with two values is written with 0 and 1
        pairs = [(a, b) for a, b in pairs if a and (a + b < n if b else 2 * a <= n)]
    choose = np.array([[float(math.comb(top, count)) for count in range(width + 1)] for top in range(width + 1)])
    signs = np.array(pairs)
    probabilities = sum_probabilities(signs, choose, design.pattern_probabilities(width))
    sums = np.arange(-width, width + 1) if constant else np.zeros(1, np.int64)
    types = np.column_stack([np.repeat(signs, len(sums), axis=0), np.tile(sums, len(signs))])
    return types, probabilities[:, width + sums].ravel()


@kernel
def sum_probabilities(signs: Array, choose: Array, pattern: Array) -> Array:
    """Return the law of v·x for each (a, b), with the value 0 in the middle."""
    width = len(choose) - 1
    probabilities = np.zeros((len(signs), 2 * width + 1))
    for index in range(len(signs)):
        a, b = signs[index, 0], signs[index, 1]
        for i in range(a + 1):
            for j in range(b + 1):
                probabilities[index, width + i - j] += choose[a, i] * choose[b, j] * pattern[a + b, i + j]
    return probabilities


@kernel
def draw_short(stream: Array, types: Array, cumulative: Array, k: int, v: Array) -> None:
    """Fill v, which is zero. With k > 0, write it for the matrix that has ones in place of column 0."""
    low, high, share = 0, len(types) - 1, uniform(stream)
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if share < cumulative[middle] else (middle + 1, high)
    a, b, c = types[low, 0], types[low, 1], types[low, 2]
    placed = 0
    while placed < a + b:
        column = below(stream, len(v))
        if v[column] == 0:
            v[column] = 1 if placed < a else -1
            placed += 1
    if k:  # x_0 = k − Σ x_i
        for column in range(1, len(v)):
            v[column] -= v[0]
        v[0] = k * v[0] - c


def is_short(v: list[int], constant: bool) -> bool:
    """Say whether `draw_short` can give this real vector, whose entries have no common factor, or its negative."""
    if not constant:
        return max(map(abs, v)) == 1 and len(v) - v.count(0) <= SUPPORT
    entries = [0, *v[1:]]
    least, spread = min(entries), max(entries) - min(entries)
    middle = entries.count(least + 1)
    if spread == 1:
        return min(middle, len(v) - middle) <= SUPPORT
    return spread == 2 and middle > 0 and len(v) - middle <= SUPPORT
