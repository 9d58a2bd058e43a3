"""The distance of AᵀA/N from the rows' second moment Σ, and what else the kind `spectrum` stores beside it."""

import math
from typing import Any

import numpy as np

from .. import limits
from ..designs.entry_kind import SETS, EntryKind
from ..engine.experiment import Columns
from ..engine.store import Store
from ..kernels import Array
from ..kernels.eigenvalues import Eigenvalues
from .quantity import FINE, Cell
from .singular import EPSILON, LeastSingularValue, gram_eigenvalues, gram_matrices
from .stack import OfMatrix, OnStacks, Stack


class OfSpectrum(OfMatrix):
    def experiment(self, cell: Cell) -> OnStacks:
        spectrum = self.stored_as("spectrum", OFFERED, cell)
        limits.require_at_most("n·n", cell.design.n**2, limits.DENSE_ENTRIES)
        return spectrum


class SigmaMin(LeastSingularValue, OfSpectrum):
    def experiment(self, cell: Cell) -> OnStacks:
        return super().experiment(cell).narrowed_to(self)


class Deviation(OfSpectrum):
    def of(self, stack: Stack) -> Array:
        if stack.design.second_moment is None:
            return np.full(len(stack.trials), math.nan)
        on_diagonal, off_diagonal = map(float, stack.design.second_moment)
        second_moment = np.where(np.eye(stack.design.n, dtype=bool), on_diagonal, off_diagonal)
        eigenvalues = Eigenvalues(gram_matrices(stack.matrices, stack) / np.float64(stack.N) - second_moment)
        return _spectral_norms(eigenvalues.least, eigenvalues.largest)

    def rounding(self, cell: Cell, values: Array, stored: Columns) -> Array:
        """Neither matrix has a norm above the deviation plus ‖Σ‖, which is at most its trace."""
        on_diagonal, _ = cell.design.second_moment or (cell.design.density or 0, None)
        return EPSILON * (values + cell.design.n * float(on_diagonal))

    def is_coarse(self, cell: Cell, radius: Any, stored: Columns) -> Any:
        p = cell.design.density or 0
        return 0 < p < 1 and radius > FINE * np.maximum(float(p * (1 - p)), stored[self.name])

    def why_undefined(self, cell: Cell) -> str | None:
        design = cell.design
        return f"the second moment of {design.name} is unknown" if design.second_moment is None else None


class IsotropicDeviation(Deviation):
    """The distance of AᵀA/N from p(1 − p)·I, in place of Σ."""

    def of(self, stack: Stack) -> Array:
        p = math.nan if stack.design.density is None else float(stack.design.density)
        eigenvalues = gram_eigenvalues(stack)
        least = eigenvalues.least if stack.design.n <= stack.N else np.zeros(len(stack.trials))
        norms = _spectral_norms(least / stack.N - p * (1 - p), eigenvalues.largest / stack.N - p * (1 - p))
        return np.where(stack.is_exact, norms, math.nan)

    def why_undefined(self, cell: Cell) -> str | None:
        return None if EntryKind.BINARY in cell.design.entry_kind else "it is about zeros and ones of a known density"


class LeastCount(OfSpectrum):
    def of(self, stack: Stack) -> Array:
        least: Array = np.count_nonzero(stack.matrices, axis=1).min(axis=1)
        return least

    def why_undefined(self, cell: Cell) -> str | None:
        return None if cell.design.entry_kind & SETS else "it counts sets, which are rows of zeros and ones"

    def limits(self, cell: Cell, store: Store | None) -> tuple[float, float]:
        return 0, cell["N"]


def _spectral_norms(least: Array, largest: Array) -> Array:
    return np.maximum(np.abs(least), np.abs(largest))


OFFERED = (
    SigmaMin("sigma_min", "float", r"$\sigma_{\min}(A)$", least=0),
    Deviation("deviation", "float", r"$\Vert A^\top A/N - \Sigma\Vert$", least=0),
    IsotropicDeviation("isotropic_deviation", "float", r"$\Vert A^\top A/N - p(1-p)I\Vert$", least=0),
    LeastCount("min_count", "integer", r"$\mathrm{min}_i N_i$", least=0),
)
