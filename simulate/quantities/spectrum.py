"""The least singular value of A, and the distance of AᵀA/N from the rows' second moment Σ."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import limits
from ..designs.design import Design
from ..engine.experiment import Columns, Experiment
from ..engine.store import Store
from ..fields.matrix import rank
from ..kernels import Array
from ..kernels.bits import unpack
from .quantity import FINE, Cell, Quantity

# Below this share of the largest, an eigenvalue of AᵀA has too few good digits.
ILL_CONDITIONED = 1e-7
EPSILON = 1e-14  # of LAPACK's results, relative to the matrix's norm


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


class LeastSingularValue(OfSpectrum):
    def rounding(self, cell: Cell, values: Array, stored: Columns) -> Array:
        """An eigenvalue of AᵀA is off by about ε·‖A‖², and a singular value of A by ε·‖A‖, with ‖A‖² ≤ N·n."""
        squared_norm = cell["N"] * cell.design.n
        with np.errstate(divide="ignore"):
            by_eigenvalues = np.minimum(EPSILON * squared_norm / values, EPSILON / ILL_CONDITIONED * values)
        radius: Array = np.minimum(by_eigenvalues + EPSILON * math.sqrt(squared_norm), values / 2)
        return radius  # never as large as the value, since the exact rank says whether that is 0


class Deviation(OfSpectrum):
    def rounding(self, cell: Cell, values: Array, stored: Columns) -> Array:
        """Neither matrix has a norm above the deviation plus ‖Σ‖ ≤ n·p."""
        return EPSILON * (values + cell.design.n * float(cell.design.density))

    def is_coarse(self, cell: Cell, radius: Any, stored: Columns) -> Any:
        p = cell.design.density
        return 0 < p < 1 and radius > FINE * np.maximum(float(p * (1 - p)), stored[self.name])

    def why_undefined(self, cell: Cell) -> str | None:
        is_unknown = self is DEVIATION and cell.design.pair_probability is None
        return f"the second moment of {cell.design.name} is unknown" if is_unknown else None


class LeastCount(OfSpectrum):
    def limits(self, cell: Cell, store: Store | None) -> tuple[float, float]:
        return 0, cell["N"]


DEVIATION = Deviation("deviation", "float", r"$\Vert A^\top A/N - \Sigma\Vert$", least=0)
OFFERED = (
    LeastSingularValue("sigma_min", "float", r"$\sigma_{\min}(A)$", least=0),
    DEVIATION,
    Deviation("isotropic_deviation", "float", r"$\Vert A^\top A/N - p(1-p)I\Vert$", least=0),
    LeastCount("min_count", "integer", r"$\min_i N_i$", least=0),
)
