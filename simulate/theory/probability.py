"""Probabilities that keep their digits near 0 and near 1, and the sums, products and bounds that give them."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache
from typing import cast

from flint import arb, fmpq

from .. import limits
from .balls import BITS, FLOAT_BITS, ball, euler_phi, fraction, precision
from .reals import Rounded, Value, WorkingPrecision, complement, computed, decide


@dataclass(frozen=True)
class Probability:
    """Holds a probability and its complement, each accurate relative to its own size."""

    success: arb
    failure: arb
    formula: Callable[[WorkingPrecision], Value] | None = None  # of success, at any precision

    def __float__(self) -> float:
        return float(self.success)

    @property
    def log10_failure(self) -> float:
        with precision(FLOAT_BITS):
            return -math.inf if self.failure.is_zero() else float(self.failure.log_base(10))

    @property
    def number(self) -> Fraction:
        """Return the probability of success: exactly if the fraction is short, and else as a `Rounded` number."""
        if self.failure < 0.5:
            return cast(Fraction, complement(self._side(self.failure, lambda success: 1 - success)))
        return self._side(self.success, lambda success: success)

    def _side(self, known: arb, of_success: Callable[[Value], Value]) -> Fraction:
        def compute(work: WorkingPrecision) -> Value:
            if self.formula is None:
                return known
            value = of_success(self.formula(work))
            return value if isinstance(value, fmpq) or value.rad() < known.rad() else known

        first = decide(compute)
        return fraction(first) if isinstance(first, fmpq) else Rounded.of(known, compute)


NEVER = Probability(arb(0), arb(1), lambda work: fmpq(0))


Terms = dict[Fraction, int]  # the coefficient c of each mass m, in success = 1 + Σ c·m^N


def binomials(n: int, k: int) -> list[int]:
    """Return C(n, 0), …, C(n, k)."""
    counts = [1]
    for size in range(k):
        counts.append(counts[-1] * (n - size) // (size + 1))
    return counts


def inclusion_exclusion(terms: Terms, N: int) -> Probability:
    def formula(work: WorkingPrecision) -> Value:
        return 1 + work.total(count * work.power(work.value(mass), N) for mass, count in terms.items())

    bits = 2 * BITS
    while True:  # the sum cancels, by how much is not known beforehand
        with precision(bits):
            failure = -sum((count * ball(mass) ** N for mass, count in terms.items()), arb(0))
            success = 1 - failure
        if min(success.rel_accuracy_bits(), failure.rel_accuracy_bits()) >= BITS:
            return Probability(success, failure, formula)
        bits *= 2


def mean_waiting_time(terms: Terms) -> Fraction:
    """Return the mean number of rows needed, which is the sum over N ≥ 0 of the probability of failure."""
    return computed(lambda work: -work.total(count / work.value(1 - mass) for mass, count in terms.items()))


def coupon_terms(n: int, outcomes: int) -> Terms:
    """Return the terms of the probability of seeing each of n given outcomes, out of this many equally likely ones."""
    return {1 - Fraction(j, outcomes): (-1) ** j * count for j, count in enumerate(binomials(n, n)) if j}


@lru_cache(maxsize=4096)
def euler_product(x: Fraction, n: int, N: int) -> Probability:
    """Return ∏_{i<n} (1 − x^(N−i)). It and its complement are built from positive terms, so nothing cancels."""
    if n > N or x == 1:
        return NEVER

    def formula(work: WorkingPrecision) -> Value:
        return work.product(1 - work.power(work.value(x), N - i) for i in range(n))

    with precision(BITS + 32):
        stay, leave = ball(x), ball(1 - x)
        miss = stay ** (N - n + 1)
        hit = -((N - n + 1) * (-leave).log1p()).expm1()  # 1 − miss
        success, failure = arb(1), arb(0)
        for _ in range(n if x > 0.5 else min(n, BITS + 32)):
            success, failure = success * hit, failure + success * miss
            hit, miss = hit + miss * leave, miss * stay
        left_out = arb(0, failure * arb(2) ** -(BITS + 16))  # each term is at most half of the one before
        return Probability(success + left_out * success, failure + left_out, formula)


def odd_euler_product(n: int) -> Probability:
    """Return ∏ (1 − 2^(−j)) over the odd j ≤ n."""

    def formula(work: WorkingPrecision) -> Value:
        return work.product(1 - work.power(fmpq(1, 2), j) for j in range(1, n + 1, 2))

    with precision(BITS + 32):
        success = arb(formula(WorkingPrecision(BITS + 32)))
        return Probability(success, 1 - success, formula)


def krawtchouk(n: int, k: int) -> list[int]:
    """Return K_k(0), …, K_k(n). K_k(w) counts the k-sets that meet a w-set evenly, less those that meet it oddly."""
    values = [0, math.comb(n, k)]
    for w in range(n):
        values.append(((n - 2 * k) * values[-1] - w * values[-2]) // (n - w))
    return values[1:]


def euler_bound(n: int, N: int, q: int = 2) -> Probability:
    """Return 1 − (1 − φ(1/q))^⌊N/n⌋. It is a proved bound only for entries that are uniform over q values."""
    with precision(BITS):
        failure = (1 - _phi_of_inverse(q)) ** (N // n)
        return Probability(1 - failure, failure)


def least_rows(bound: Callable[[int], Probability | None], n: int, level: float) -> int | None:
    """Return the least N at which a bound promises this probability of success, or None past the limit on rows."""

    def enough(N: int) -> bool:
        return float(bound(N) or NEVER) >= level

    if bound(n) is None:
        return None
    reach = 1
    while not enough(n + reach):
        if reach > limits.ROWS:
            return None
        reach *= 4
    return bisect_left(range(n + reach), True, lo=n + reach // 4, key=enough)


@cache
def _phi_of_inverse(q: int) -> arb:
    with precision(BITS):
        return euler_phi(1 / arb(q))
