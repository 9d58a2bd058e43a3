"""A ≈ U·diag(S)·Vh, with r = min(N, n) components, on NumPy arrays.

U is N × r and non-negative; its columns sum to 1 and its rows to r/N. S is positive and descending. Vh has orthonormal
rows. The solvers see A scaled to norm 1, and every promise about the factors is kept here, whichever solver ran.
"""

import math
import numbers
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np

from .. import limits
from ..errors import InputError, unknown
from ..kernels import Array
from ..kernels.keys import generator, stream_key
from ..process_state import one_thread
from . import SOLVERS, projected
from .polytope import round_to_polytope
from .stopping import Solution

MAX_ITER = 10_000
TOL = 1e-8
ENTRIES = 2**22  # of A. The solvers hold up to a few hundred arrays of this size


@dataclass(frozen=True)
class Factors:
    U: Array
    S: Array
    Vh: Array
    error: float  # ‖A − U·diag(S)·Vh‖_F / ‖A‖_F, and 0 for a zero matrix
    converged: bool  # whether the stopping rule, not max_iter, ended the start that gave these factors


def fit(
    A: Array,
    *,
    solver: str = "projected",
    restarts: int = 1,
    max_iter: int = MAX_ITER,
    tol: float = TOL,
    seed: int | np.random.Generator = 0,
    device: str = "cpu",
) -> Factors:
    """Return the best factors from `restarts` starts. torch is loaded for `lbfgs` alone.

    >>> factors = fit(np.array([[1, 1, 0], [0, 1, 1], [1, 0, 1]]))
    >>> factors.error < 1e-6, factors.S.round(3)
    (True, array([2., 2., 2.]))
    """
    A = as_matrix(A)
    check_solver(solver, device)
    _require_whole("restarts", restarts, 1)
    _require_whole("max_iter", max_iter, 1)
    if not isinstance(tol, numbers.Real) or not 0 <= float(tol) < 1:
        raise InputError(f"tol must be at least 0 and below 1, not {tol!r}")
    if not isinstance(seed, np.random.Generator):
        _require_whole("seed", seed, 0)
        seed = generator(stream_key("rnnsvd", int(seed)), 0)
    if not A.any():
        return Factors(*blank_factors(*A.shape, math.ulp(0.0)), error=0.0, converged=True)

    fits = []
    with one_thread():
        largest = abs(A).max()
        norm = np.linalg.norm(A / largest)
        for start in range(int(restarts)):
            U, S, Vh, converged = _solve(solver, A / largest / norm, start, seed, int(max_iter), float(tol), device)
            order = np.argsort(-S, kind="stable")
            U, S, Vh = round_to_polytope(U[:, order]), _rescaled(S[order] * norm, largest), Vh[order]
            fits.append(Factors(U, S, Vh, relative_error(A, U, S, Vh), converged))
            fits = [min(fits, key=lambda factors: factors.error)]
            if fits[0].error <= tol:
                break
    return fits[0]


def as_matrix(A: Any) -> Array:
    """Return A as a new float64 array, or refuse it if it cannot be fitted."""
    try:
        given = np.asarray(A)
    except ValueError:
        raise InputError("A must be 2-D, but its rows differ in length") from None
    if given.ndim != 2:
        raise InputError(f"A must be 2-D, not {given.ndim}-D")
    if given.size == 0:
        raise InputError(f"A is empty: its shape is {given.shape}")
    if given.dtype.kind not in "biuf":
        raise InputError(f"A must hold real numbers, not {given.dtype.name}")
    check_size(*given.shape)
    matrix = np.array(given, np.float64, order="C")
    for wrong, what in (np.isnan(matrix), "NaN"), (np.isinf(matrix), "an infinite value"):
        if wrong.any():
            raise InputError(f"A has {what} at {np.argwhere(wrong)[0].tolist()}")
    return matrix


def check_size(N: int, n: int) -> None:
    limits.require_at_most("N·n for RNNSVD", N * n, ENTRIES)


def check_solver(solver: str, device: str) -> None:
    if solver not in SOLVERS:
        raise unknown("solver", str(solver), SOLVERS)
    if (solver == "lbfgs" or device != "cpu") and find_spec("torch") is None:
        raise InputError("solver=lbfgs and device= need torch, which is not installed: run pip install torch")
    if device != "cpu":
        from .lbfgs import check_device

        check_device(device)
        if solver != "lbfgs":
            raise InputError(f"the solver {solver} runs on the CPU alone: device={device} needs solver=lbfgs")


def blank_factors(N: int, n: int, size: float) -> tuple[Array, Array, Array]:
    r = min(N, n)
    return np.full((N, r), 1 / N), np.full(r, size), np.eye(r, n)


def relative_error(A: Array, U: Array, S: Array, Vh: Array) -> float:
    largest = abs(A).max()  # divided out first, so that no square overflows or vanishes
    if largest == 0:
        return 0.0
    return float(np.linalg.norm(A / largest - U * (S / largest) @ Vh) / np.linalg.norm(A / largest))


def _solve(
    solver: str, A: Array, start: int, rng: np.random.Generator, max_iter: int, tol: float, device: str
) -> Solution:
    if solver == "projected":
        return projected.solve(A, start, rng, max_iter, tol)
    from . import lbfgs

    return lbfgs.solve(A, start, rng, max_iter, tol, device)


def _rescaled(S: Array, scale: float) -> Array:
    if math.isinf(float(S[0]) * float(scale)):
        raise InputError(f"A's entries reach {scale:.3g}, so S overflows: scale A down")
    return np.maximum(S * scale, math.ulp(0.0))


def _require_whole(name: str, value: Any, least: int) -> None:
    if not isinstance(value, numbers.Real) or not least <= float(value) < math.inf or float(value) % 1:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")
