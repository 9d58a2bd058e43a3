"""The least singular value of A, and the distance of AᵀA/N from the rows' second moment Σ."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import limits
from ..designs.design import Design
from ..engine.experiment import Experiment
from ..fields.matrix import rank
from ..kernels import Array
from ..kernels.bits import unpack
from .quantity import Cell, Quantity

# Below this share of the largest, an eigenvalue of AᵀA has too few good digits.
ILL_CONDITIONED = 1e-7


@dataclass(frozen=True)
class Spectrum(Experiment):
    kind = "spectrum"

    design: Design
    N: int
    seed: int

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
        if self.design.pair_probability is None:
            return math.nan
        difference = gram / self.N - float(self.design.pair_probability)
        np.fill_diagonal(difference, gram.diagonal() / self.N - float(self.design.density))
        return float(np.abs(np.linalg.eigvalsh(difference)).max())


def least_singular_value(A: Array, eigenvalues: Array) -> float:
    """The n-th singular value, given the eigenvalues of AᵀA. It is 0 exactly when the columns are dependent."""
    if eigenvalues[0] > ILL_CONDITIONED * eigenvalues[-1]:
        return math.sqrt(eigenvalues[0])
    return float(np.linalg.svd(A, compute_uv=False)[-1]) if rank(A) == A.shape[1] else 0.0


class OfSpectrum(Quantity):
    def experiment(self, cell: Cell) -> Spectrum:
        cell.design.check_dense(cell["N"])
        limits.require_at_most("n·n", cell.design.n**2, limits.DENSE_ENTRIES)
        return Spectrum(cell.design, cell["N"], cell["seed"])


OFFERED = (
    OfSpectrum("sigma_min", "float", r"$\sigma_{\min}(A)$", least=0),
    OfSpectrum("deviation", "float", r"$\Vert A^\top A/N - \Sigma\Vert$", least=0),
    OfSpectrum("isotropic_deviation", "float", r"$\Vert A^\top A/N - p(1-p)I\Vert$", least=0),
    OfSpectrum("min_count", "integer", r"$\min_i N_i$", least=0),
)
