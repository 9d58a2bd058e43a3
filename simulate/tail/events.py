"""What is known of failure without any trial."""

import math
from functools import lru_cache, reduce

import numpy as np

from .. import limits
from ..designs.design import Design
from ..designs.registry import DESIGNS
from ..designs.row_law import PlantableRows, plantable
from ..fields.field import Field

LEAST_DENSITY = 1e-50  # of ones and of zeros. The sampler works in floats, and takes powers of it


def can_plant(design: Design, field: Field) -> bool:
    return design.n <= limits.COLUMNS and why_not_plantable(design, field) is None


def why_not_plantable(design: Design, field: Field) -> str | None:
    """Say what the sampler of rare failures needs and lacks here, or return None if it can plant a failure."""
    law = plantable(design)
    if law is None:
        names = [name for name, each in DESIGNS.items() if issubclass(each, PlantableRows)]
        return f"they need zeros and ones from one of the designs {', '.join(names)}"
    if field.characteristic not in (0, 2):
        return "they need field=R or field=F2"
    rarer = min(law.density, 1 - law.density)
    if rarer and float(rarer) < LEAST_DENSITY:  # as floats, since the float 1e-50 is above the number 10⁻⁵⁰
        return f"they need p and 1 - p of at least {LEAST_DENSITY}"
    return None


def known_failure(design: PlantableRows, field: Field, N: int) -> int | None:
    """Return 1 where failure is certain, 0 where it is impossible, and None where it is neither."""
    if design.n > N or design.why_never_full_rank(field):
        return 1
    return 0 if design.density == 1 else None


def has_constant_sum(design: Design, field: Field) -> bool:
    """Say whether the column space is real and holds the vector of ones, since every row sums to k."""
    return design.row_sum is not None and field.characteristic == 0


def most_failure(design: PlantableRows, N: int) -> float:
    """Return a crude upper bound on failure that is quick to compute, or 1 where there is none.

    A row of independent entries stays in a proper subspace with probability at most 1 − m, where m = min(p, 1 − p).
    So failure is at most the sum of (1 − m)^(N − i) over i < n.
    """
    rarer = min(float(design.density), float(1 - design.density))
    if not (design.has_independent_entries and rarer and design.n <= N):
        return 1.0
    return min(1.0, math.exp((N - design.n + 1) * math.log1p(-rarer)) / rarer)


def log_least_failure(design: PlantableRows, field: Field, N: int) -> float:
    """Return the logarithm of a lower bound on failure, from zero columns, equal columns and columns of ones.

    For m alike events, P(some event) ≥ m·P(E_1)² / Σ_j P(E_1 and E_j) (Chung and Erdős).
    """
    least = -math.inf
    for family in _alike_events(design, has_constant_sum(design, field)):
        logs = [math.log(count) + N * math.log(probability) for count, probability in family if count and probability]
        if logs:
            events = sum(count for count, _ in family)
            least = max(least, math.log(events) + 2 * logs[0] - reduce(np.logaddexp, logs))
    return min(0.0, float(least))


@lru_cache(maxsize=4096)
def _alike_events(design: PlantableRows, has_ones: bool) -> list[list[tuple[int, float]]]:
    """List for each family how many E_j are of a kind, E_1 first, and the probability that a row allows E_1 and E_j."""
    n, pattern = design.n, design.pattern_probabilities(4)
    equal = pattern[2, 0] + pattern[2, 2]
    three_equal = pattern[3, 0] + pattern[3, 3]
    two_pairs = pattern[4, 0] + 2 * pattern[4, 2] + pattern[4, 4]
    families = [[(1, pattern[1, 0]), (n - 1, pattern[2, 0])]]
    if n > 1:
        families.append([(1, equal), (2 * (n - 2), three_equal), (math.comb(n - 2, 2), two_pairs)])
    if has_ones and design.density < 1:
        families.append([(1, pattern[1, 1]), (n - 1, pattern[2, 2])])
    return families
