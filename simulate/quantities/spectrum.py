"""The least singular value of A, and the distance of AᵀA/N from the rows' second moment Σ."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from ..designs.design import Design, binomials
from ..engine.experiment import Experiment
from ..fields.matrix import rank
from ..kernels.bits import unpack
from ..kernels.jit import Array

# Below this share of the largest, an eigenvalue of AᵀA has too few good digits.
ILL_CONDITIONED = 1e-7


def pair_chance(design: Design) -> Fraction | None:
    """The probability that two given entries of a row are both 1. It is unknown for a plug-in."""
    n, k = design.n, design.k or 0
    if design.family == "bernoulli":
        return design.density**2
    if not isinstance(design.family, str):
        return None
    counts = dict(enumerate(binomials(n, k))) if design.family == "at_most_k" else {k: 1}
    pairs = sum(size * (size - 1) * count for size, count in counts.items())
    return Fraction(pairs, max(1, n * (n - 1)) * sum(counts.values()))


@dataclass(frozen=True)
class Spectrum(Experiment):
    kind = "spectrum"

    design: Design
    N: int
    seed: int

    @cached_property
    def _pair_chance(self) -> Fraction | None:
        return pair_chance(self.design)

    def trial(self, trial: int) -> dict[str, Any]:
        A = unpack(self.design.draw(self.seed, trial, self.N), self.design.n)
        gram, p = A.T @ A, float(self.design.density)
        eigenvalues = np.linalg.eigvalsh(gram)
        return {
            "sigma_min": least_singular_value(A, eigenvalues),
            "deviation": self._deviation(gram),
            "isotropic_deviation": np.abs(eigenvalues / self.N - p * (1 - p)).max(),  # from σI, in place of Σ
            "min_count": int(gram.diagonal().min()),
        }

    def _deviation(self, gram: Array) -> float:
        if self._pair_chance is None:
            return math.nan
        difference = gram / self.N - float(self._pair_chance)
        np.fill_diagonal(difference, gram.diagonal() / self.N - float(self.design.density))
        return float(np.abs(np.linalg.eigvalsh(difference)).max())


def least_singular_value(A: Array, eigenvalues: Array) -> float:
    """The n-th singular value, given the eigenvalues of AᵀA. It is 0 exactly when the columns are dependent."""
    if eigenvalues[0] > ILL_CONDITIONED * eigenvalues[-1]:
        return math.sqrt(eigenvalues[0])
    return float(np.linalg.svd(A, compute_uv=False)[-1]) if rank(A) == A.shape[1] else 0.0
