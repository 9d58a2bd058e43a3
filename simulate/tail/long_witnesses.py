"""Long kernel vectors over R: integer vectors of any shape, at every scale up to a reach.

The length of v is t, where t² = E(v·x)² = vᵀΣv. For a long v the local limit theorem gives P(v·x = 0) ≈ 1/(t√(2π)).
Counting lattice points, the expected number of kernel vectors in a unit of log t is about

    π^(n/2) · t^n · (2πt²)^(−N/2) / (Γ(n/2)·√det Σ).

At N = n every scale carries the same mass, up to the size of a determinant. For dense rows and n from 12 to 32 that
is much of the failure. The lengths of the left and the right kernel vector then multiply to about a determinant, so
planting whichever is shorter needs only the square root of that reach.

The formula shares out the trials, and says how much lies past the reach. No weight rests on it.
A vector is a rounded Gaussian with covariance ∝ Σ⁻¹, drawn entry by entry (Klein's sampler), at a random scale.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..designs.row_law import PlantableRows
from ..kernels import Array
from ..kernels.jit import kernel
from ..kernels.streams import uniform

COLUMNS = 64  # past this n, no long vector is planted
FARTHEST = 2.0**21  # the largest length that is planted
NEGLIGIBLE = 1e-4  # the share of the failure that may be left past the reach
STEP = math.log(2) / 4  # between scales, in log t. One scale spreads over about 1/√(2n)
FIRST_SPREAD, SMOOTH_SPREAD = 0.3, 0.6  # of an entry: at the least scale, and where the formula starts to hold

# These only share out the trials, so they change the variance and never the mean. benchmarks/tail.py tests them.
LOG_UNSEEN = 7  # long vectors get no trials if their mass is e^7 times below what is negligible
CHEAP = 2.0**7  # the length up to which planting costs less than the rest of a trial
COST_EXPONENT = 1 / 8  # a scale's share falls as this power of 1 + t/CHEAP
LOG_FEW_ROWS = 2  # at N = n the two least scales get e² times their share, for dependencies of three or four rows
LOG_KURTOSIS = 0.75  # v·x is not quite Gaussian, which makes the formula too large by about e^0.75
DECAY = 1.5  # past a typical determinant, the mass on each side falls as this power of t
LOG_MARGIN = 4  # the scales go on for this far past that, in log t

HUGE = 1e40  # a b in Σ = aI + b·11ᵀ that forces the entries of a vector to sum to 0
LARGEST_ENTRY = 2**60  # larger entries are cut to this, which is still far past any reach
LOG_ROUNDING = 40  # a term e^40 times below a sum does not change it


class Gaussian(NamedTuple):
    """From the last entry down, v_i is drawn about −pull[i]·Σ_{j>i} v_j, with the deviation scale·spread[i]."""

    pull: Array
    spread: Array
    scales: Array
    shares: Array

    def length(self, v: list[int]) -> float:
        entries = np.array([max(-LARGEST_ENTRY, min(value, LARGEST_ENTRY)) for value in v], float)
        later = np.cumsum(entries[::-1])[::-1] - entries
        return math.hypot(*((entries + self.pull * later) / self.spread).tolist())


@dataclass(frozen=True)
class LongVectors:
    right: Gaussian
    left: Gaussian
    reach: float  # the largest length that is planted. 0 where long vectors are negligible
    log_mass: float  # roughly, of the vectors within the reach
    log_unreached: float  # and of those past it
    log_effort: float  # the mass, less a discount for the scales that are slow to plant


def long_vectors(design: PlantableRows, N: int, log_rest: float) -> LongVectors:
    """Choose the scales to plant, and their shares of the trials. `log_rest` is the log mass of all other witnesses."""
    n, (pull, precision) = design.n, _right_squares(design)
    log_unit = math.log(n * precision[-1]) / 2  # the length of a vector whose entries have the deviation 1
    log_t, log_masses = _masses(n, N, log_unit, float(np.log(precision).sum()))

    log_beyond = np.logaddexp.accumulate(log_masses[::-1])[::-1]
    log_negligible = np.logaddexp(log_rest, log_beyond[0]) + math.log(NEGLIGIBLE)
    wanted = (log_beyond > log_negligible) | (log_t <= log_unit + 1)
    count = min(int((wanted & (log_t <= math.log(FARTHEST))).sum()), len(log_t) - 1)
    if n > COLUMNS or log_beyond[0] < log_negligible - LOG_UNSEEN:
        count = 0

    t = np.exp(log_t[:count])
    efforts = log_masses[:count] - COST_EXPONENT * np.log1p(t / CHEAP)
    if n == N:
        efforts[:2] += LOG_FEW_ROWS
    log_effort = float(np.logaddexp.reduce(efforts))
    scales, shares = t / math.sqrt(n), np.exp(efforts - log_effort)
    left_pull, left_precision = _left_squares(design)
    return LongVectors(
        right=Gaussian(pull, precision**-0.5, scales, shares),
        left=Gaussian(left_pull, left_precision**-0.5, scales, shares),
        reach=float(t.max(initial=0)),
        log_mass=float(np.logaddexp.reduce(log_masses[:count])),
        log_unreached=float(log_beyond[count]),
        log_effort=log_effort,
    )


def _masses(n: int, N: int, log_unit: float, log_det: float) -> tuple[Array, Array]:
    """Return the scales, as log t, and the formula's log mass at each. At N = n that counts both sides together."""
    sides = 2 if n == N else 1
    log_determinant = (math.lgamma(n + 1) + log_det) / 2 - math.log(n) / 4  # a typical one
    log_top = max(log_unit + (log_determinant - log_unit) / sides, log_unit)
    log_t = np.arange(log_unit + math.log(FIRST_SPREAD), log_top + LOG_MARGIN, STEP)
    smooth = np.maximum(log_t, max(0, log_unit + math.log(SMOOTH_SPREAD)))
    log_lattice = n / 2 * math.log(math.pi) - math.lgamma(n / 2) - log_det / 2 + math.log(STEP * sides)
    log_rows = -N / 2 * math.log(2 * math.pi) - LOG_KURTOSIS
    return log_t, log_lattice + log_rows + (n - N) * smooth - np.logaddexp(0, DECAY * sides * (log_t - log_top))


def _squares(n: int, a: float, b: float) -> tuple[Array, Array]:
    """For Σ = aI + b·11ᵀ, complete the squares: t² = Σ_i precision[i]·(v_i + pull[i]·Σ_{j>i} v_j)²."""
    coupling = b / (1 + np.arange(n) * b / a)
    return coupling / (a + coupling), a + coupling


def _right_squares(design: PlantableRows) -> tuple[Array, Array]:
    pattern = design.pattern_probabilities(2)
    a, b = pattern[2, 1], pattern[2, 2]
    if design.row_sum is None:
        return _squares(design.n, a, b)
    # With ones for column 0, and S = Σ_{i>0} v_i: t² = (v_0 + S·k/n)² + a·(Σ_{i>0} v_i² − S²/n).
    later = np.arange(design.n - 1, 0, -1)
    return np.append(float(design.density), -1 / later), np.append(1, a * later / (later + 1))


def _left_squares(design: PlantableRows) -> tuple[Array, Array]:
    """Complete the squares for a column, whose entries are independent. A huge b forces Σu = 0, as fixed sizes do."""
    p = design.density
    return _squares(design.n, float(p * (1 - p)), HUGE if design.row_sum is not None else float(p * p))


@kernel
def draw_long(gaussian: Gaussian, stream: Array, v: Array) -> None:
    level, share = 0, uniform(stream) - gaussian.shares[0]
    while share >= 0 and level + 1 < len(gaussian.shares):
        level += 1
        share -= gaussian.shares[level]
    total = 0
    for i in range(len(v) - 1, -1, -1):
        normal = math.sqrt(-2 * math.log(1 - uniform(stream))) * math.cos(2 * math.pi * uniform(stream))
        v[i] = math.floor(normal * gaussian.scales[level] * gaussian.spread[i] - gaussian.pull[i] * total + 0.5)
        total += v[i]


@kernel
def log_drawn(gaussian: Gaussian, v: Array) -> float:
    """Return the logarithm of the probability that `draw_long` gives v."""
    log_chance = -math.inf
    for level in range(len(gaussian.scales)):
        term, total = math.log(gaussian.shares[level]), 0
        for i in range(len(v) - 1, -1, -1):
            distance = abs(v[i] + gaussian.pull[i] * total)
            width = math.sqrt(2) * gaussian.scales[level] * gaussian.spread[i]
            term += math.log((math.erfc((distance - 0.5) / width) - math.erfc((distance + 0.5) / width)) / 2)
            total += v[i]
            if term < log_chance - LOG_ROUNDING:  # it can only fall
                break
        log_chance = np.logaddexp(log_chance, term)
    return log_chance
