"""The least singular value of A, and the distance of AᵀA/N from the rows' second moment Σ."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import limits
from ..designs.design import Design
from ..designs.entry_kind import BITS, NUMBERS, SETS, EntryKind
from ..engine.experiment import Columns, Experiment
from ..engine.store import Store
from ..fields.matrix import rank
from ..kernels import Array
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
        A = self.design.matrix(self.seed, trial, self.N).astype(float)
        gram, p = A.T @ A, math.nan if self.design.density is None else float(self.design.density)
        eigenvalues = np.linalg.eigvalsh(gram)
        return {
            "sigma_min": singular_value(A, eigenvalues, 0),
            "deviation": self._deviation(gram),
            "isotropic_deviation": np.abs(eigenvalues / self.N - p * (1 - p)).max(),  # from σI, in place of Σ
            "min_count": int(np.count_nonzero(A, axis=0).min()),
            **size_of_entries(self.design, A),
        }

    def _deviation(self, gram: Array) -> float:
        if self.design.second_moment is None:
            return math.nan
        on_diagonal, off_diagonal = map(float, self.design.second_moment)
        difference = gram / self.N - off_diagonal
        np.fill_diagonal(difference, gram.diagonal() / self.N - on_diagonal)
        return float(np.abs(np.linalg.eigvalsh(difference)).max())


def size_of_entries(design: Design, A: Array) -> dict[str, float]:
    """A column more, where the design does not bound them. Rounding errors grow with it."""
    return {"largest_entry": np.abs(A).max()} if design.entry_kind not in BITS else {}


def singular_value(A: Array, eigenvalues: Array, place: int) -> float:
    """The one at this place from the least, given the eigenvalues of AᵀA. It is 0 exactly when the rank says so."""
    if eigenvalues[place] > ILL_CONDITIONED * eigenvalues[-1]:
        return math.sqrt(eigenvalues[place])
    return float(np.linalg.svd(A, compute_uv=False)[-1 - place]) if A.shape[1] - rank(A) <= place else 0.0


class OfSpectrum(Quantity):
    def experiment(self, cell: Cell) -> Spectrum:
        cell.design.check_entries(NUMBERS, self.name)
        cell.design.check_dense(cell["N"])
        limits.require_at_most("n·n", cell.design.n**2, limits.DENSE_ENTRIES)
        return Spectrum(cell.design, cell["N"], cell["seed"])


class SingularValue(OfSpectrum):
    def rounding(self, cell: Cell, values: Array, stored: Columns) -> Array:
        """An eigenvalue of AᵀA is off by about ε·‖A‖², and a singular value of A by ε·‖A‖, with ‖A‖ ≤ ‖A‖_F."""
        squared_norm = cell["N"] * cell.design.n * stored.get("largest_entry", 1) ** 2
        with np.errstate(divide="ignore", invalid="ignore"):
            by_eigenvalues = np.fmin(EPSILON * squared_norm / values, EPSILON / ILL_CONDITIONED * values)
        radius: Array = np.minimum(by_eigenvalues + EPSILON * np.sqrt(squared_norm), values / 2)
        return radius  # never as large as the value, since the exact rank says whether that is 0

    def is_coarse(self, cell: Cell, radius: Any, stored: Columns) -> Any:
        return "largest_entry" in stored and radius > FINE * stored[self.name]


class Deviation(OfSpectrum):
    def rounding(self, cell: Cell, values: Array, stored: Columns) -> Array:
        """Neither matrix has a norm above the deviation plus ‖Σ‖, which is at most its trace."""
        on_diagonal, _ = cell.design.second_moment or (cell.design.density or 0, None)
        return EPSILON * (values + cell.design.n * float(on_diagonal))

    def is_coarse(self, cell: Cell, radius: Any, stored: Columns) -> Any:
        p = cell.design.density or 0
        return 0 < p < 1 and radius > FINE * np.maximum(float(p * (1 - p)), stored[self.name])

    def why_undefined(self, cell: Cell) -> str | None:
        design = cell.design
        if self is DEVIATION:
            return f"the second moment of {design.name} is unknown" if design.second_moment is None else None
        return None if design.entry_kind is EntryKind.BINARY else "it is about zeros and ones of a known density"


class LeastCount(OfSpectrum):
    def why_undefined(self, cell: Cell) -> str | None:
        return "it counts sets, which are rows of zeros and ones" if cell.design.entry_kind not in SETS else None

    def limits(self, cell: Cell, store: Store | None) -> tuple[float, float]:
        return 0, cell["N"]


DEVIATION = Deviation("deviation", "float", r"$\Vert A^\top A/N - \Sigma\Vert$", least=0)
OFFERED = (
    SingularValue("sigma_min", "float", r"$\sigma_{\min}(A)$", least=0),
    DEVIATION,
    Deviation("isotropic_deviation", "float", r"$\Vert A^\top A/N - p(1-p)I\Vert$", least=0),
    LeastCount("min_count", "integer", r"$\mathrm{min}_i N_i$", least=0),
)
