"""The exact probability that N rows hold fewer than n distinct non-zero ones.

Call a row wasted if it is zero or repeats an earlier one. With z marking rows and t wasted ones, and p_x the
probability of the row x, the exponential generating function is

    exp(p_0·z·t) · ∏_{x≠0} (1 + u + t·u²/2! + t²·u³/3! + …),    u = p_x·z.

Its logarithm needs only the power sums Σ_{x≠0} p_x^m, which have closed forms.
"""

import math
from typing import Any

from flint import arb, arb_series

from ..designs.row_law import PlantableRows
from ..theory.balls import BITS, FLOAT_BITS, precision


def log_too_few_rows(design: PlantableRows, N: int) -> float:
    bits = BITS
    while True:  # the subtraction cancels, by how much is not known beforehand
        with precision(bits, series_terms=N + 1):
            probability = arb(1) - sum(_waste_probabilities(design, N, N - design.n))
            if probability.rel_accuracy_bits() >= 60:
                return float(probability.log())
        bits *= 2


def log_expected_waste(design: PlantableRows) -> float:
    """Return the logarithm of the expected number of zero rows and equal pairs, among n rows."""
    with precision(FLOAT_BITS):
        zero, power_sums = design.power_sums(2)
        return float((design.n * zero + math.comb(design.n, 2) * power_sums[2]).log())


def _waste_probabilities(design: PlantableRows, N: int, most: int) -> list[Any]:
    """Return the probability that exactly j of N rows are wasted, for j ≤ most. Each list here is by powers of t."""
    zero, power_sums = design.power_sums(N)
    u = arb_series([0, 1])
    factor = [u ** (j + 1) / math.factorial(j + 1) / (1 + u) for j in range(most + 1)]  # over its first term, 1 + u
    log_factor = [(1 + u).log()]
    for j in range(1, most + 1):
        log_factor.append(factor[j] - sum(i * log_factor[i] * factor[j - i] / j for i in range(1, j)))

    log_whole = [arb_series([c * power_sums[m] for m, c in enumerate(series.coeffs())]) for series in log_factor]
    whole = [log_whole[0].exp()]
    for j in range(1, most + 1):
        whole.append((zero * u * whole[j - 1] + sum(i * log_whole[i] * whole[j - i] for i in range(1, j + 1))) / j)
    return [series[N] * arb.fac_ui(N) for series in whole]
