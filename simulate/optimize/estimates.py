"""The average-weight estimates of an additive f when the total w is known: a measurement, not an optimizer."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..designs.design import Design
from ..engine.experiment import Columns, Experiment
from ..errors import InputError
from ..kernels import Array
from ..kernels.bits import ONE, trailing_zeros
from ..kernels.jit import kernel
from . import draws
from .averages import co_occurrence, means, weights_from_means
from .objectives import Additive, Objective
from .trials import check_samples

CHUNK_WORDS = 2**16  # so that the rows of a chunk of trials stay in the cache


@dataclass(frozen=True)
class Estimates(Experiment):
    """A trial sees the samples, weights and noise that `Optimize` sees. `element` counts from 1.

    Of that element: `weight`, `count` (N_i), and `mean` and `estimate`, which are NaN if it is never seen. Of all
    elements: `total` (w), `V`, and `max_estimate_error` and `max_relative_error`, which are inf if any is never seen.
    """

    kind: ClassVar[str] = "estimates"
    dense_copies = 4 / 64  # it holds bits

    objective: Objective
    design: Design
    N: int
    element: int
    noise: float
    seed: int

    def __post_init__(self) -> None:
        check_samples(self.objective, self.design, self.N, self.noise)
        if not self.objective.is_additive:
            raise InputError(f"the objective {self.objective.name} is not additive, so it has no weights to estimate")
        if not 1 <= self.element <= self.design.n:
            raise InputError(f"element must be from 1 to n = {self.design.n}, not {self.element}")
        if math.isnan(co_occurrence(self.design)):
            raise InputError("weights can be estimated from averages only with a known second moment and 0 < p < 1")

    def run(self, trials: range) -> Columns:
        step = max(1, CHUNK_WORDS // (self.N * -(-self.design.n // 64) + self.design.n))
        chunks = [self._chunk(trials[start : start + step]) for start in range(0, len(trials), step)]
        return {name: np.concatenate([chunk[name] for chunk in chunks]) for name in chunks[0]}

    def _chunk(self, trials: range) -> Columns:
        design, N, i = self.design, self.N, self.element - 1
        if not isinstance(self.objective, Additive):
            raise TypeError("only an additive objective has weights")
        w = self.objective.weights_of(design.n, self.seed, trials)
        rows = design.stack(self.seed, np.array(trials), N)
        noise = self.noise * draws.noise(N, self.seed, trials) if self.noise else np.zeros((1, N))
        sums, counts = (by_pattern if 2**design.n <= N else by_row)(rows, w, noise)
        mean, total = means(sums, counts), w.sum(axis=1)
        estimate = weights_from_means(mean, total[:, None], co_occurrence(design))
        error = np.where(counts, np.abs(estimate - w), np.inf)
        with np.errstate(divide="ignore", invalid="ignore"):
            relative = np.where(error == 0, 0.0, error / w)  # any error at all in a zero weight is infinite
        return {
            "weight": w[:, i].copy(),
            "total": total,
            "V": (w * w).sum(axis=1),
            "count": counts[:, i].copy(),
            "mean": mean[:, i].copy(),
            "estimate": estimate[:, i].copy(),
            "max_estimate_error": error.max(axis=1),
            "max_relative_error": relative.max(axis=1),
        }


@kernel
def by_row(rows: Array, w: Array, noise: Array) -> tuple[Array, Array]:
    """Return Aᵀb and Aᵀ1 for each trial. If `noise` has one row, that serves for all."""
    sums, counts = np.zeros(w.shape), np.zeros(w.shape, np.int64)
    members = np.empty(w.shape[1], np.uint32)
    for trial in range(len(rows)):
        own_noise = noise[trial % len(noise)]
        for row in range(rows.shape[1]):
            size, value = 0, 0.0
            for word in range(rows.shape[2]):
                left = rows[trial, row, word]
                while left:
                    members[size] = 64 * word + trailing_zeros(left)
                    value += w[trial, members[size]]
                    left &= left - ONE
                    size += 1
            for place in range(size):
                sums[trial, members[place]] += value + own_noise[row]
                counts[trial, members[place]] += 1
    return sums, counts


@kernel
def by_pattern(rows: Array, w: Array, noise: Array) -> tuple[Array, Array]:
    """Do as `by_row` does where there are fewer sets than samples: count how often each occurs, and value it once."""
    sums, counts, n = np.zeros(w.shape), np.zeros(w.shape, np.int64), w.shape[1]
    repeats, errors = np.zeros(1 << n, np.int64), np.zeros(1 << n)
    for trial in range(len(rows)):
        own_noise = noise[trial % len(noise)]
        for row in range(rows.shape[1]):
            repeats[rows[trial, row, 0]] += 1
            errors[rows[trial, row, 0]] += own_noise[row]
        for pattern in range(1 << n):
            value = 0.0
            for i in range(n):
                value += (pattern >> i & 1) * w[trial, i]
            for i in range(n):
                sums[trial, i] += (pattern >> i & 1) * (repeats[pattern] * value + errors[pattern])
                counts[trial, i] += (pattern >> i & 1) * repeats[pattern]
            repeats[pattern], errors[pattern] = 0, 0.0
    return sums, counts
