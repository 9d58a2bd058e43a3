"""The closed forms of a matrix whose entries are uniform over a field of q elements."""

from fractions import Fraction

from flint import fmpq

from .probability import mean_waiting_time
from .reals import Value, WorkingPrecision, computed


def rank_law(work: WorkingPrecision, q: int, N: int, n: int) -> list[Value]:
    """Return P(rank = r) = q^(−(N−r)(n−r))·∏_{i<r} (1 − q^(i−N))(1 − q^(i−n))/(1 − q^(−i−1)), for r ≤ min(N, n)."""

    def inverse_power(exponent: int) -> Value:
        return work.power(fmpq(1, q), exponent)

    law, product = [], fmpq(1)
    for r in range(min(N, n) + 1):
        law.append(work.kept(inverse_power((N - r) * (n - r)) * product))
        numerator = product * (1 - inverse_power(N - r)) * (1 - inverse_power(n - r))
        product = work.kept(numerator / (1 - inverse_power(r + 1)))
    return law


# The rows needed are a sum of n independent geometric waits. At codimension j a row fails with probability q^(−j).


def rows_needed_mean(q: int, n: int) -> Fraction:
    return mean_waiting_time({Fraction(1, q**j): -1 for j in range(1, n + 1)})


def rows_needed_variance(q: int, n: int) -> Fraction:
    def compute(work: WorkingPrecision) -> Value:
        stays = (work.power(fmpq(1, q), j) for j in range(1, n + 1))
        return work.total(stay / (1 - stay) ** 2 for stay in stays)

    return computed(compute)
