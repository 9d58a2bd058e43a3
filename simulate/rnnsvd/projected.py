"""The projected solver: eliminate U exactly, and descend on what is left.

With the SVD A = X·Eᵀ (X is N × r, with orthogonal columns of squared norms λ), the best Vh is (EQ)ᵀ for an orthogonal
r × r matrix Q, also when A is wide. The residual is then R = XQ − U·diag(S). Given Q and S, the best U is a projection
on the transportation polytope, so the gradient of ½‖R‖² needs no derivative of U.

A step is one r × r matrix. Its skew part K turns Q into (I − K/2)⁻¹(I + K/2)·Q, and its diagonal is added to log S.
L-BFGS chooses it, preconditioned by the curvatures at a fixed U: (λ_i + λ_j)/2 for K_ij, and S_j²‖U_j‖² for log S_j.
"""

import math
from typing import NamedTuple

import numpy as np

from ..kernels import Array
from ..kernels.jit import float_kernel
from ..libraries import lapack
from .polytope import project
from .quasi_newton import Memory
from .stopping import EXACT, WINDOW, Solution, stalled

RIDGE = 0.02  # added to each curvature, as a share of the mean λ. It shrinks with the error
JITTER = 0.01
LEAST_S = 1e-8
BACKTRACKS = 12


class Iterate(NamedTuple):
    Q: Array
    S: Array
    U: Array
    multipliers: Array
    value: float  # ½‖R‖²
    gradient: Array

    @property
    def error(self) -> float:
        return math.sqrt(2 * max(self.value, 0))


def solve(A: Array, start: int, rng: np.random.Generator, max_iter: int, tol: float) -> Solution:
    """Fit an A of norm 1 from its start number `start`."""
    left, singular_values, basis = np.linalg.svd(A, full_matrices=False)
    X = left * singular_values
    Q = _first_rotation(A, X, basis, rng) if start == 0 else _polar(rng.standard_normal((len(basis), len(basis))))
    Q = Q * np.where(X.sum(axis=0) @ Q < 0, -1.0, 1.0)
    S = np.maximum(X @ Q, 0).sum(axis=0)
    S = np.maximum(S, 0.05 * S.mean())

    point, converged = _evaluate(X, Q, S), True
    if point.error > tol:
        point = _evaluate(X, Q, S * np.exp(JITTER * rng.standard_normal(len(S))))  # symmetry would hold a saddle
        point, converged, steps = _descend(X, point, max_iter, tol)
        if point.error > max(tol, EXACT, point.S.min()) and steps < max_iter:
            other, other_converged, _ = _descend(X, _reflected(X, point), max_iter - steps, tol)
            if other.value < point.value:
                point, converged = other, other_converged
    last = _evaluate(X, point.Q, point.S, point.multipliers)
    return Solution(last.U if last.value < math.inf else point.U, point.S, point.Q.T @ basis, converged)


def _first_rotation(A: Array, X: Array, basis: Array, rng: np.random.Generator) -> Array:
    """Start at Vh = I where A itself is like U·diag(S), and else at the orthonormal rows nearest to r rows of A."""
    N, n = A.shape
    if n <= N and A.min() >= 0:
        return basis
    return _polar(X[rng.permutation(N)[:n]].T)


def _polar(matrix: Array) -> Array:
    left, _, right = np.linalg.svd(matrix)
    return np.asarray(left @ right)


def _reflected(X: Array, point: Iterate) -> Iterate:
    """Reverse the weakest component and give it some mass.

    No rotation changes the sign of det Q. With the wrong sign, one S_j is driven toward zero and stays there.
    """
    Q, S, weakest = point.Q.copy(), point.S.copy(), point.S.argmin()
    Q[:, weakest] *= -1
    S[weakest] = 3 * point.error
    return _evaluate(X, Q, S)


def _evaluate(X: Array, Q: Array, S: Array, multipliers: Array | None = None, tolerance: float = 1e-11) -> Iterate:
    multipliers = np.zeros(sum(X.shape)) if multipliers is None else multipliers.copy()
    U, R = np.empty(X.shape), np.empty(X.shape)
    value = project(X @ Q, S, multipliers, tolerance, U, R)
    gradient = _gradient(X.T @ R @ Q.T, R, U, S)
    return Iterate(Q, S, U, multipliers, value, gradient)


def _descend(X: Array, point: Iterate, max_iter: int, tol: float) -> tuple[Iterate, bool, int]:
    """Return the last point, whether the stopping rule was met, and the number of steps."""
    eigenvalues = (X * X).sum(axis=0)
    memory, errors = Memory(len(point.gradient)), [point.error]
    for done in range(1, max_iter + 1):
        preconditioner = _preconditioner(eigenvalues, point.U, point.S, min(RIDGE, 2 * point.error) / len(point.S))
        if found := _line_search(X, point, memory.direction(point.gradient, preconditioner)):
            following, step = found
            memory.add(step, following.gradient - point.gradient)
            point = following
        elif memory.count:
            memory.count = 0
        else:
            return point, True, done  # not even the gradient leads down
        errors.append(point.error)
        if point.error <= tol or (done >= WINDOW and stalled(errors[-1 - WINDOW], point.error, tol)):
            return point, True, done
    return point, False, max_iter


def _line_search(X: Array, point: Iterate, step: Array) -> tuple[Iterate, Array] | None:
    """Backtrack to Armijo's condition, and return the point reached and the step taken."""
    tolerance = min(1e-6, max(1e-3 * point.error, 1e-11))  # the value's error is about the square of this
    for attempt in range(BACKTRACKS):
        cayley, S = _shorten(step, 0.3 if attempt else 1.0, point.S)
        Q = 2 * lapack.dgesv(cayley, point.Q)[2] - point.Q
        following = _evaluate(X, Q, S, point.multipliers, tolerance)
        if following.value < point.value + 1e-4 * (point.gradient @ step):
            return following, step
    return None


@float_kernel
def _gradient(turn: Array, R: Array, U: Array, S: Array) -> Array:
    """Return the skew part of `turn` = XᵀRQᵀ, with −S_j·⟨R_j, U_j⟩ on the diagonal."""
    N, r = U.shape
    gradient = np.empty(r * r)
    for j in range(r):
        for k in range(r):
            gradient[j * r + k] = (turn[j, k] - turn[k, j]) / 2
        product = 0.0
        for i in range(N):
            product += R[i, j] * U[i, j]
        gradient[j * r + j] = -S[j] * product
    return gradient


@float_kernel
def _preconditioner(eigenvalues: Array, U: Array, S: Array, ridge: float) -> Array:
    N, r = U.shape
    inverses = np.empty(r * r)
    for j in range(r):
        for k in range(r):
            inverses[j * r + k] = 1 / ((eigenvalues[j] + eigenvalues[k]) / 2 + ridge)
        squares = 0.0
        for i in range(N):
            squares += U[i, j] * U[i, j]
        inverses[j * r + j] = 1 / (S[j] * S[j] * squares + ridge)
    return inverses


@float_kernel
def _shorten(step: Array, factor: float, S: Array) -> tuple[Array, Array]:
    """Scale the step in place, and further if it moves a log S_j by more than 1. Return I − K/2 and the new S."""
    r = len(S)
    for j in range(r):
        factor = min(factor, 1 / abs(step[j * r + j]))
    cayley, moved = np.empty((r, r)), np.empty(r)
    for j in range(r):
        for k in range(r):
            step[j * r + k] *= factor
            cayley[j, k] = -step[j * r + k] / 2
        cayley[j, j], moved[j] = 1.0, max(S[j] * math.exp(step[j * r + j]), LEAST_S)
    return cayley, moved
