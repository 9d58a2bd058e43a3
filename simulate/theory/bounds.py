"""Bounds on the probability of full rank, for independent rows. They stay cheap at any n."""

import math
from collections.abc import Callable
from fractions import Fraction

import numpy as np
from flint import arb

from ..kernels import Array
from .balls import BITS, ball, precision
from .probability import NEVER, Probability

ROUNDING = 1e-14  # relative, of the logarithms of a term
NEGLIGIBLE = arb(2) ** -70  # a term of a series, relative to the sum
LEAST_SUCCESS = arb(2) ** -200
MANY_ZERO_COLUMNS = 40  # expected. With more, inclusion and exclusion cancel too far to be worth their cost


def binomial_at_least(n: int, N: int, q: Fraction) -> Probability:
    """Return P(Binomial(N, q) ≥ n), for 0 < q < 1 and n ≤ N, or 0 where that is next to nothing.

    Of the two tails, the one without the mean is summed, from its largest term.
    """
    with precision(BITS):
        is_likely, odds = N * q >= n, ball(q / (1 - q))
        j = n - 1 if is_likely else n
        log_choices = arb(N + 1).lgamma() - arb(j + 1).lgamma() - arb(N - j + 1).lgamma()
        first = (log_choices + j * odds.log() + N * ball(1 - q).log()).exp()
        if not is_likely and first * (N + 1) < LEAST_SUCCESS:
            return NEVER
        if is_likely:
            places = np.arange(j, max(0, j - _terms_needed(n)), -1)
            factors = places / (N - places + 1) / float(odds)
        else:
            places = np.arange(j, min(N, j + _terms_needed(n)))
            factors = (N - places) / (places + 1) * float(odds)
        tail = first * (1 + float(np.cumprod(factors).sum()))
        return Probability(1 - tail, tail) if is_likely else Probability(tail, 1 - tail)


def _terms_needed(n: int) -> int:
    """Return how many terms from the n-th a binomial tail takes to fall by a factor of 1e-20."""
    return int(10 * math.sqrt(n)) + 50


def union_bound(log_counts: Array, log_even: Array, N: int) -> Probability:
    """Failure is at most Σ_w C(n, w)·r(w)^N, where r(w) is the probability that a row is even on w given columns."""
    logs = log_counts + N * log_even
    logs += ROUNDING * (log_counts - N * log_even + N)  # so that it stays a bound
    if (largest := logs.max()) >= 0:
        return NEVER
    with precision(BITS):
        failure = arb(largest + math.log(np.exp(logs - largest).sum())).exp()
        return Probability(1 - failure, failure) if failure < 1 else NEVER


def no_zero_column(n: int, N: int, misses: Callable[[int], arb], are_independent: bool) -> Probability:
    """Return an upper bound on the probability that no column is zero.

    It is Σ (−1)^j·C(n, j)·z_j^N, cut at an even j, where z_j is the probability that a row misses j given columns.
    (1 − z_1^N)^n is the same for independent columns, and is no less where ones in a row repel each other.
    """
    with precision(BITS):
        zero = misses(1) ** N
        if not zero < 1:
            return NEVER
        if are_independent or n * zero > MANY_ZERO_COLUMNS:
            logarithm = n * (-zero).log1p()
            return Probability(logarithm.exp(), -logarithm.expm1())
        failure, choices = arb(0), arb(1)
        for j in range(1, n + 1):
            choices = choices * (n - j + 1) / j
            term = choices * misses(j) ** N
            failure += term if j % 2 else -term
            if j % 2 == 0 and term <= NEGLIGIBLE * failure.min(1 - failure):
                break
        return Probability(1 - failure, failure) if failure < 1 else NEVER
