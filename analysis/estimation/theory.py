"""What is proved about the chance of full rank: exact values, and lower bounds. All in ball arithmetic."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache

from flint import arb, ctx

from ...simulate import limits
from ...simulate.designs.design import Design, binomials
from ...simulate.theory import mobius as flats
from ..formulas.arithmetic import BITS, ball, euler_phi, fraction


@dataclass(frozen=True)
class Probability:
    """A probability and its complement, each accurate relative to its own size."""

    success: arb
    failure: arb

    def __float__(self) -> float:
        return float(self.success)

    @property
    def log10_failure(self) -> float:
        return -math.inf if self.failure.is_zero() else float(self.failure.log_base(10))

    @property
    def fraction(self) -> Fraction:
        return fraction(self.success) if self.success < 0.5 else 1 - fraction(self.failure)


NEVER = Probability(arb(0), arb(1))


def why_never_full_rank(design: Design, field: str) -> str | None:
    """Why no number of rows gives full rank, if that is so."""
    if not isinstance(design.family, str):
        return None
    if design.density == 0:
        return "every row is zero"
    if design.density == 1 and design.n > 1:
        return "the design has only one possible row"
    if field == "F2" and design.family != "at_most_k" and design.k is not None and design.k % 2 == 0:
        return "k is even, so the all-ones vector is in the kernel"
    return None


def has_uniform_rows(design: Design) -> bool:
    return design.family in ("bernoulli", "at_most_k") and design.density == Fraction(1, 2)


def exact(design: Design, field: str, N: int) -> Probability | None:
    if design.n > N or why_never_full_rank(design, field):
        return NEVER
    if field == "F2" and has_uniform_rows(design):
        return _product(Fraction(1, 2), design.n, N)
    terms = _inclusion_exclusion(design, field)
    if terms is None:
        return None
    bits = 2 * BITS
    while True:  # the sum cancels, by how much is not known beforehand
        with ctx.workprec(bits):
            failure = -sum((count * ball(mass) ** N for mass, count in terms.items()), arb(0))
            chance = Probability(1 - failure, failure)
        if min(chance.success.rel_accuracy_bits(), failure.rel_accuracy_bits()) >= BITS:
            return chance
        bits *= 2


def exact_mean_rows(design: Design, field: str) -> Fraction | None:
    """The mean number of rows needed, which is the sum over N ≥ 0 of the chance of failure."""
    if why_never_full_rank(design, field):
        return None
    if field == "F2" and has_uniform_rows(design):
        terms = {Fraction(1, 2**j): -1 for j in range(1, design.n + 1)}
    elif (terms := _inclusion_exclusion(design, field) or {}) == {}:
        return None
    with ctx.workprec(2 * BITS + design.n):
        return fraction(-sum((count / ball(1 - mass) for mass, count in terms.items()), arb(0)))


def euler_bound(n: int, N: int) -> Probability:
    """1 − (1 − φ(1/2))^⌊N/n⌋. It is proved for uniform rows only."""
    with ctx.workprec(BITS):
        failure = (1 - _phi_of_half()) ** (N // n)
        return Probability(1 - failure, failure)


def lower_bound(design: Design, field: str, N: int) -> Probability | None:
    """The sharper bound: each row leaves a proper subspace with probability at least min(p, 1−p), or at least q."""
    n, k = design.n, design.k or 0
    if design.family == "bernoulli" or has_uniform_rows(design):
        return _product(max(design.density, 1 - design.density), n, N)
    if design.family != "fixed_size" or n == 1 or (field == "F2" and k % 2 == 0):
        return None
    q = Fraction(k * (n - k), n * (n - 1))
    if n > N or q in (0, 1):
        return NEVER
    with ctx.workprec(BITS):  # failure ≤ P(Binomial(N, q) < n)
        term, odds, failure = ball(1 - q) ** N, ball(q / (1 - q)), arb(0)
        for j in range(n):
            failure, term = failure + term, term * odds * (N - j) / (j + 1)
        return Probability(1 - failure, failure) if (1 - failure).rel_accuracy_bits() > 53 else NEVER


def least_rows(bound: Callable[[int], Probability | None], n: int, level: float) -> int | None:
    """The least N at which a bound promises this chance of success, if there is one within the limit on rows."""

    def enough(N: int) -> bool:
        return float(bound(N) or NEVER) >= level

    reach = 1
    while not enough(n + reach):
        if reach > limits.ROWS:
            return None
        reach *= 4
    return bisect_left(range(n + reach), True, lo=n + reach // 4, key=enough)


@cache
def _phi_of_half() -> arb:
    with ctx.workprec(BITS):
        return euler_phi(arb(0.5))


@lru_cache(maxsize=4096)
def _product(x: Fraction, n: int, N: int) -> Probability:
    """∏_{i<n} (1 − x^(N−i)). Both chances are sums and products of positive terms, so nothing cancels."""
    if n > N or x == 1:
        return NEVER
    with ctx.workprec(BITS + 32):
        stay, leave = ball(x), ball(1 - x)
        miss = stay ** (N - n + 1)
        hit = -((N - n + 1) * (-leave).log1p()).expm1()  # 1 − miss
        success, failure = arb(1), arb(0)
        for _ in range(n if x > 0.5 else min(n, BITS + 32)):
            success, failure = success * hit, failure + success * miss
            hit, miss = hit + miss * leave, miss * stay
        return Probability(success, failure)


@lru_cache(maxsize=64)
def _inclusion_exclusion(design: Design, field: str) -> dict[Fraction, int] | None:
    """The coefficients c of each mass m in success = 1 + Σ c·m^N, where they are known."""
    n, k, p = design.n, design.k or 0, design.density
    if not design.has_law:
        return None
    if n <= flats.LARGEST_N:
        sizes = range(n + 1)
        if design.family == "bernoulli":
            chances = [p**size * (1 - p) ** (n - size) for size in sizes]
        else:
            allowed = [size == k or (size < k and design.family == "at_most_k") for size in sizes]
            rows = sum(math.comb(n, size) for size in sizes if allowed[size])
            chances = [Fraction(allowed[size], rows) for size in sizes]
        terms: Counter[Fraction] = Counter()
        for profile, mobius in flats.mobius_terms(n, field).items():
            terms[sum(map(Fraction.__mul__, chances, profile), Fraction(0))] += mobius
        return {mass: count for mass, count in terms.items() if count}
    if k == 1 or (k == n - 1 and design.family == "fixed_size"):  # the coupon collector: all n rows must be seen
        rows = n + (design.family == "at_most_k")
        return {1 - Fraction(j, rows): (-1) ** j * count for j, count in enumerate(binomials(n, n)) if j}
    return None
