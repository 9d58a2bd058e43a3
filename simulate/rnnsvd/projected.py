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
from scipy.linalg.lapack import dgesv

from ..jit import Array
from .polytope import project
from .quasi_newton import Memory
from .stopping import EXACT, WINDOW, Solution, stalled

RIDGE = 0.02  # added to each curvature, as a share of the mean λ. It shrinks with the error
JITTER = 0.01
LEAST_S = 1e-8
BACKTRACKS = 12


class Point(NamedTuple):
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
    """Vh = I where A itself is like U·diag(S). Otherwise the orthonormal rows nearest to r rows of A."""
    N, n = A.shape
    if n <= N and A.min() >= 0:
        return basis
    return _polar(X[rng.permutation(N)[:n]].T)


def _polar(matrix: Array) -> Array:
    left, _, right = np.linalg.svd(matrix)
    return np.asarray(left @ right)


def _reflected(X: Array, point: Point) -> Point:
    """Reverse the weakest component and give it some mass.

    No rotation changes the sign of det Q. With the wrong sign, one S_j is driven toward zero and stays there.
    """
    Q, S, weakest = point.Q.copy(), point.S.copy(), point.S.argmin()
    Q[:, weakest] *= -1
    S[weakest] = 3 * point.error
    return _evaluate(X, Q, S)


def _evaluate(X: Array, Q: Array, S: Array, multipliers: Array | None = None, tolerance: float = 1e-11) -> Point:
    multipliers = np.zeros(sum(X.shape)) if multipliers is None else multipliers.copy()
    U, R = np.empty(X.shape), np.empty(X.shape)
    value = project(X @ Q, S, multipliers, tolerance, U, R)
    turn = X.T @ R @ Q.T
    gradient = ((turn - turn.T) / 2).ravel()
    gradient[:: len(S) + 1] = -np.vecdot(R, U, axis=0) * S
    return Point(Q, S, U, multipliers, value, gradient)


def _descend(X: Array, point: Point, max_iter: int, tol: float) -> tuple[Point, bool, int]:
    """The last point, whether the stopping rule was met, and the number of steps."""
    r = len(point.S)
    eigenvalues = (X * X).sum(axis=0)
    curvatures = np.add.outer(eigenvalues, eigenvalues).ravel() / 2
    memory, errors = Memory(r * r), [point.error]
    for done in range(1, max_iter + 1):
        curvatures[:: r + 1] = point.S**2 * np.vecdot(point.U, point.U, axis=0)
        preconditioner = 1 / (curvatures + min(RIDGE, 2 * point.error) / r)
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


def _line_search(X: Array, point: Point, direction: Array) -> tuple[Point, Array] | None:
    """Backtrack to Armijo's condition, from a step that changes no S_j by more than the factor e."""
    r = len(point.S)
    step = direction / max(1, abs(direction[:: r + 1]).max())
    tolerance = min(1e-4, max(1e-3 * point.error, 1e-11))  # the value's error is about the square of this
    for _ in range(BACKTRACKS):
        cayley = step / -2
        cayley[:: r + 1] = 1
        Q = 2 * dgesv(cayley.reshape(r, r), point.Q)[2] - point.Q
        S = np.maximum(point.S * np.exp(step[:: r + 1]), LEAST_S)
        following = _evaluate(X, Q, S, point.multipliers, tolerance)
        if following.value < point.value + 1e-4 * (point.gradient @ step):
            return following, step
        step = 0.3 * step
    return None
