"""Long kernel vectors over R: integer vectors with entries beyond ±1, at every scale up to a reach.

Let t² = E(v·x)² = vᵀΣv. For a long v the local limit theorem gives P(v·x = 0) ≈ 1/(t√(2π)). Counting lattice points,
the expected number of kernel vectors in a unit of log t is about

    π^(n/2) · t^n · (2πt²)^(−N/2) / (Γ(n/2)·√det Σ).

At N = n every scale carries the same mass, up to the size of a determinant. For n from 15 to 35 that is much of the
failure. The formula only shares out the trials, and says how much lies past the reach: no weight rests on it.
A vector is a rounded Gaussian with covariance ∝ Σ⁻¹, drawn entry by entry (Klein's sampler), at a random scale.
"""

import math
from dataclasses import dataclass

import numpy as np

from ..designs import Design
from ..jit import Array, kernel
from ..streams import uniform
from .events import has_constant_sum, pattern_chances
from .short import SUPPORT

STEP = math.log(2) / 4  # between scales, in log t. One scale spreads over about 1/√(2n)
FIRST_SPREAD, SMOOTH_SPREAD = 0.35, 0.6  # of an entry: at the least scale, and where the formula starts to hold
# The largest t: planting a row takes about 2.5·t draws. It pays to go far only where that reaches everything.
FARTHEST, FARTHEST_MIRRORED = 2.0**10, 2.0**16
CHEAP = 2.0**7  # the t up to which planting costs less than the rest of a trial


@dataclass(frozen=True)
class LongVectors:
    pull: Array  # entry i is drawn about −pull[i]·Σ_{j>i} v_j,
    spread: Array  # with the standard deviation scale·spread[i]
    scales: Array
    shares: Array
    reach: int  # the largest Σ|v_i| that is planted
    log_mass: float  # roughly, of the vectors within the reach
    log_unreached: float  # and of those past it
    log_effort: float  # the mass, less a discount for the scales that are slow to plant


def long_vectors(design: Design, N: int, log_short: float, mirrored: bool) -> LongVectors:
    """With `mirrored`, only the shorter of the left and the right kernel vector counts, and it counts twice."""
    n = design.n
    pull, precision = _conditionals(design)
    log_det, log_unit = np.log(precision).sum(), math.log(n * precision[-1]) / 2
    log_top = (math.lgamma(n + 1) + log_det) / 2 - math.log(n) / 4  # a typical determinant
    log_top = max((log_top + log_unit) / 2 if mirrored else log_top, log_unit)
    log_t = np.arange(log_unit + math.log(FIRST_SPREAD), log_top + 4, STEP)

    smooth = np.maximum(log_t, max(0, log_unit + math.log(SMOOTH_SPREAD)))
    log_masses = n / 2 * math.log(math.pi) - math.lgamma(n / 2) - log_det / 2 + math.log(STEP * (1 + mirrored))
    log_masses = log_masses + (n - N) * smooth - N / 2 * math.log(2 * math.pi) - 0.75  # 0.75 is for the kurtosis
    log_masses -= np.logaddexp(0, (3 if mirrored else 1.5) * (log_t - log_top))  # none is much longer than the top

    log_beyond = np.logaddexp.accumulate(log_masses[::-1])[::-1]
    matters = (log_beyond > np.logaddexp(log_short, log_beyond[0]) + math.log(1e-4)) | (log_t <= log_unit + 1)
    count = int((matters & (log_t <= math.log(FARTHEST_MIRRORED if mirrored else FARTHEST))).sum())
    count = min(count, len(log_t) - 1) if n <= SUPPORT else 0
    t = np.exp(log_t[:count])
    efforts = log_masses[:count] - np.log1p(t / CHEAP) / 4
    log_effort = float(np.logaddexp.reduce(efforts))
    reach = math.ceil(0.8 * math.sqrt(n / precision[-1]) * t[-1]) if count else 0
    log_mass = float(np.logaddexp.reduce(log_masses[:count]))
    shares = np.exp(efforts - log_effort)
    return LongVectors(
        pull, precision**-0.5, t / math.sqrt(n), shares, reach, log_mass, float(log_beyond[count]), log_effort
    )


def _conditionals(design: Design) -> tuple[Array, Array]:
    """Complete the squares: t² = Σ_i precision[i]·(v_i + pull[i]·Σ_{j>i} v_j)²."""
    n, pattern = design.n, pattern_chances(design, 2)
    a, b = pattern[2, 1], pattern[2, 2]  # Σ = aI + b·11ᵀ
    if not has_constant_sum(design, "R"):
        coupling = a * b / (a + np.arange(n) * b)
        return coupling / (a + coupling), a + coupling
    # With ones for column 0, and S = Σ_{i>0} v_i: t² = (v_0 + S·k/n)² + a·(Σ_{i>0} v_i² − S²/n).
    later = np.arange(n - 1, 0, -1)
    return np.append(float(design.density), -1 / later), np.append(1, a * later / (later + 1))


@kernel
def draw_long(stream: Array, pull: Array, spread: Array, scales: Array, shares: Array, v: Array) -> None:
    level, share = 0, uniform(stream) - shares[0]
    while share >= 0 and level + 1 < len(shares):
        level += 1
        share -= shares[level]
    total = 0
    for i in range(len(v) - 1, -1, -1):
        normal = math.sqrt(-2 * math.log(1 - uniform(stream))) * math.cos(2 * math.pi * uniform(stream))
        v[i] = math.floor(normal * scales[level] * spread[i] - pull[i] * total + 0.5)
        total += v[i]


@kernel
def log_proposal(pull: Array, spread: Array, scales: Array, shares: Array, v: Array) -> float:
    """The chance that `draw_long` gives v."""
    log_chance = -math.inf
    for level in range(len(scales)):
        term, total = math.log(shares[level]), 0
        for i in range(len(v) - 1, -1, -1):
            distance, width = abs(v[i] + pull[i] * total), math.sqrt(2) * scales[level] * spread[i]
            term += math.log((math.erfc((distance - 0.5) / width) - math.erfc((distance + 0.5) / width)) / 2)
            total += v[i]
            if term == -math.inf:
                break
        log_chance = np.logaddexp(log_chance, term)
    return log_chance


@kernel
def zero_chance(v: Array, target: int, p: float, by_size: Array) -> float:
    """P(v·x = target), by counting subset sums.

    A set of size m has the chance by_size[m]. If `by_size` is empty, entries are 1 with chance p, independently.
    """
    step = 1 if len(by_size) else 0
    absent, present = (1.0, 1.0) if step else (1 - p, p)
    length = 1
    for value in v:
        length += abs(value)
        target -= min(value, 0)
    if not 0 <= target < length:
        return 0.0
    # Sums are counted from the least possible one, so each entry adds |v_i|: if present or, when negative, if absent.
    old, new = np.zeros((len(by_size) + 1, target + 1)), np.zeros((len(by_size) + 1, target + 1))
    old[step, 0] = 1
    for value in v:
        for size in range(step, len(old)):
            for total in range(target + 1):
                new[size, total] = 0
            add_shifted(new[size], old[size], max(-value, 0), absent)
            add_shifted(new[size], old[size - step], max(value, 0), present)
        old, new = new, old
    chance = 0.0 if step else old[0, target]
    for size in range(len(by_size)):
        chance += by_size[size] * old[size + 1, target]
    return chance


@kernel
def add_shifted(target: Array, source: Array, shift: int, factor: float) -> None:
    shifted = target[shift:]
    for index in range(len(shifted)):
        shifted[index] += factor * source[index]
