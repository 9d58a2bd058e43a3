"""One trial: fit the trial's matrix from one start, and measure the fit."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ..designs.design import Design
from ..designs.entry_kind import EXACT, are_integers
from ..engine.experiment import Columns, Experiment
from ..fields.matrix import rank
from ..kernels import Array
from ..kernels.keys import generator
from .fit import Factors, fit


@dataclass(frozen=True)
class Fits(Experiment):
    kind: ClassVar[str] = "rnnsvd"
    dense_copies = 40

    design: Design
    N: int
    solver: str
    seed: int
    device: str = "cpu"  # devices round differently, and a fit magnifies that

    def fitted(self, trial: int) -> tuple[Array, Factors]:
        A = self.design.matrix(self.seed, trial, self.N).astype(float)
        rng = generator(self.design.key(self.seed, "rnnsvd starts"), trial)
        return A, fit(A, solver=self.solver, seed=rng, device=self.device)

    def run(self, trials: range) -> Columns:
        """The rank is masked for real entries, which have no exact one."""
        columns = super().run(trials)
        return columns | {"rank": np.ma.masked_less(columns["rank"], 0)}

    def trial(self, trial: int) -> dict[str, Any]:
        A, factors = self.fitted(trial)
        return {
            "error": factors.error,
            "error_bound": error_bound(A),
            "entropy": entropy(factors.U),
            "permutation_distance": permutation_distance(factors.U),
            "rank": rank(A) if self.design.entry_kind & EXACT and are_integers(A) else -1,
            "converged": factors.converged,
        }


def error_bound(A: Array) -> float:
    """No fit has a smaller relative error than σ_min(A with its columns centred) / ‖A‖_F. That is 0 for N ≤ n.

    U's rows have equal sums, so a fit M maps Vhᵀ·(1/S) to a constant vector. Centred, M is singular, and by Eckart and
    Young it is at least σ_min from the centred A. Centring brings matrices no further apart.
    """
    N, n = A.shape
    if n >= N or not A.any():
        return 0.0
    bound = float(np.linalg.svd(A - A.mean(axis=0), compute_uv=False)[-1] / np.linalg.norm(A))
    return bound if bound > 1e-12 else 0.0  # rounding would lift a bound of 0 above an exact fit's error


def entropy(U: Array) -> float:
    """Return the mean entropy of U's columns, in nats. It is 0 for a permutation, and log N for the flat matrix."""
    masses = U[U > 0]
    return max(0.0, float(-masses @ np.log(masses)) / U.shape[1])


def permutation_distance(U: Array) -> float:
    """Return ‖U − P‖_F / √r for the nearest permutation matrix P, which is below 1. It is NaN for a tall U."""
    from scipy.optimize import linear_sum_assignment

    N, r = U.shape
    if r < N:
        return math.nan
    _, nearest = linear_sum_assignment(U, maximize=True)
    return float(np.linalg.norm(U - np.eye(r)[nearest])) / math.sqrt(r)
