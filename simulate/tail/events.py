"""The probabilities of simple events under a row design, in closed form."""

import itertools
import math

import numpy as np

from ..designs.design import Design, binomials
from ..kernels.jit import Array


def known_failure(design: Design, field: str, N: int) -> int | None:
    """1 where failure is certain, 0 where it is impossible, and None where it is neither."""
    if design.n > N or design.density == 0:
        return 1
    if design.density == 1:
        return int(design.n > 1)
    return 1 if design.family == "fixed_size" and field == "F2" and (design.k or 0) % 2 == 0 else None


def has_constant_sum(design: Design, field: str) -> bool:
    """Whether the real column space holds the vector of ones, since every row sums to k."""
    return design.family == "fixed_size" and field == "R"


def possible_rows(design: Design) -> int:
    """Of `fixed_size` or `at_most_k`, under which they are equally likely."""
    n, k = design.n, design.k or 0
    return math.comb(n, k) if design.family == "fixed_size" else sum(binomials(n, k))


def pattern_probabilities(design: Design, widest: int) -> Array:
    """At [w, m], the probability that a row shows one given pattern with m ones on w given columns, for w ≤ widest."""
    n, k, p = design.n, design.k or 0, design.density
    width = min(n, widest)
    probabilities = np.zeros((widest + 1, widest + 1))
    if design.family == "bernoulli":
        probabilities[width, : width + 1] = [float(p) ** m * float(1 - p) ** (width - m) for m in range(width + 1)]
    else:
        rest, rows = binomials(n - width, k), possible_rows(design)
        if design.family == "at_most_k":
            rest = list(itertools.accumulate(rest))
        probabilities[width, : min(width, k) + 1] = [rest[k - m] / rows for m in range(min(width, k) + 1)]
    for w in range(width - 1, -1, -1):
        probabilities[w, : w + 1] = probabilities[w + 1, : w + 1] + probabilities[w + 1, 1 : w + 2]
    return probabilities


def even_probabilities(design: Design) -> Array:
    """For w = 1, …, n, the probability r(w) that a row has an even number of ones on w given columns."""
    n, k = design.n, design.k or 0
    if design.family == "bernoulli":
        probabilities = (1 + float(1 - 2 * design.density) ** np.arange(1, n + 1)) / 2
        probabilities[0] = 1 - design.density  # the line above cancels as p nears 1
        return probabilities
    # Σ_{j≤k} K_j(w) on n columns is K_k(w − 1) on n − 1.
    signed = _krawtchouk(n, k)[1:] if design.family == "fixed_size" else _krawtchouk(n - 1, k)
    rows = possible_rows(design)
    return np.array([(rows + count) / (2 * rows) for count in signed])


def _krawtchouk(n: int, k: int) -> list[int]:
    """K_k(0), …, K_k(n): the k-sets that meet a w-set evenly, less those that meet it oddly."""
    values = [0, math.comb(n, k)]
    for w in range(n):
        values.append(((n - 2 * k) * values[-1] - w * values[-2]) // (n - w))
    return values[1:]


def log_least_failure(design: Design, field: str, N: int) -> float:
    """A lower bound on failure, from zero columns, equal columns and columns of ones.

    For m alike events, P(some event) ≥ m·P(E_1)² / Σ_j P(E_1 and E_j) (Chung and Erdős).
    """
    n, pattern = design.n, pattern_probabilities(design, 4)
    equal = pattern[2, 0] + pattern[2, 2]
    three_equal = pattern[3, 0] + pattern[3, 3]
    two_pairs = pattern[4, 0] + 2 * pattern[4, 2] + pattern[4, 4]
    # Each family lists, for E_j = E_1 first, how many j are of a kind, and the probability that a row allows both.
    families = [[(1, pattern[1, 0]), (n - 1, pattern[2, 0])]]
    if n > 1:
        families.append([(1, equal), (2 * (n - 2), three_equal), (math.comb(n - 2, 2), two_pairs)])
    if has_constant_sum(design, field) and n > (design.k or 0):
        families.append([(1, pattern[1, 1]), (n - 1, pattern[2, 2])])
    least = -math.inf
    for family in families:
        logs = [math.log(count) + N * math.log(probability) for count, probability in family if count and probability]
        if logs:
            events = sum(count for count, _ in family)
            least = max(least, math.log(events) + 2 * logs[0] - np.logaddexp.reduce(logs))
    return min(0.0, float(least))
