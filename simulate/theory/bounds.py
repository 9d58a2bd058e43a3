"""The Euler bound, which is a reference for every design, and the rows that a bound asks for."""

from bisect import bisect_left
from collections.abc import Callable
from functools import cache

from flint import arb, ctx

from .. import limits
from .balls import BITS, euler_phi
from .probability import NEVER, Probability


def euler_bound(n: int, N: int) -> Probability:
    """1 − (1 − φ(1/2))^⌊N/n⌋. It is proved for uniform rows only."""
    with ctx.workprec(BITS):
        failure = (1 - _phi_of_half()) ** (N // n)
        return Probability(1 - failure, failure)


def least_rows(bound: Callable[[int], Probability | None], n: int, level: float) -> int | None:
    """The least N at which a bound promises this probability of success, if there is one within the limit on rows."""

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
