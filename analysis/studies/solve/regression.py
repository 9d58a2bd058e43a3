"""Least squares for b = c + Aw + noise, with independent normal noise of one variance.

With X = [1 A], the weight w_i is estimable when e_i lies in the row space of X: then every least-squares solution gives
it the same value. In the reduced echelon form of XᵀX, that is when column i has a pivot whose row is otherwise zero.
The pivot columns carry the fit, and Student's t on N − rank(X) degrees of freedom gives the intervals.

Where every set has k elements, adding t to each weight and −kt to c changes no value, so no weight is estimable. The
same holds for n independent sets of n elements. In these two cases alone, c = f(∅) is taken as 0, as the draft has it.
"""

import hashlib
from dataclasses import dataclass
from itertools import combinations, count
from typing import Any

import numpy as np
from scipy import linalg, sparse, special

from ....simulate.errors import InputError
from ....simulate.kernels import Array

DIGITS = 13  # of the largest value. Below them, a gain or a residual is rounding
CONDITION = 1e13  # of XᵀX. Past it, refinement no longer wins back what rounding loses
INTERACTING = 8  # the pairs among so many of the strongest elements are tested


@dataclass(frozen=True)
class AdditiveFit:
    gains: Array  # NaN where the data cannot identify one
    errors: Array  # standard errors: NaN too where no degree of freedom is left
    has_intercept: bool
    baseline: float  # c, or NaN where it is not estimable
    freedom: int
    explained: float  # the adjusted R², NaN without degrees of freedom
    interaction: float  # the p-value of additivity, NaN where it cannot be tested

    def intervals(self, confidence: float) -> tuple[Array, Array]:
        width = -special.stdtrit(max(1, self.freedom), (1 - confidence) / 2) * self.errors
        return self.gains - width, self.gains + width


def fit_additive(A: Any, b: Array) -> AdditiveFit:
    """Fit the values b on the sets A, which is a sparse matrix of zeros and ones."""
    N, n = A.shape
    X = sparse.hstack([np.ones((N, 1)), A], format="csc")
    gram = _gram(X)
    basis, estimable = _echelon(gram)
    has_intercept = not _confounds_intercept(A, gram, len(basis))
    if not has_intercept:
        basis, estimable = (columns + 1 for columns in _echelon(gram[1:, 1:]))
    model = _NormalEquations(X[:, basis], gram[np.ix_(basis, basis)])

    scale = float(np.abs(b).max()) or 1.0
    y = b / scale
    solution = model.solve(y)
    residual = (y - model.X @ solution).round(DIGITS)
    freedom = N - len(basis)
    variance = residual @ residual / freedom if freedom else np.nan
    spread = y.var(ddof=1) if np.ptp(y) else np.inf

    weights, errors = np.full((2, n + 1), np.nan)
    kept = np.isin(basis, estimable)
    places = DIGITS - 1 - int(np.floor(np.log10(scale)))
    weights[estimable] = [round(scale * weight, places) + 0.0 for weight in solution[kept].tolist()]  # no −0.0
    errors[estimable] = scale * np.sqrt(variance * model.inverse.diagonal()[kept])
    interaction = _interaction(model, A, weights[1:], y - residual, residual, freedom)
    baseline = weights[0] if has_intercept else 0.0
    return AdditiveFit(weights[1:], errors[1:], has_intercept, baseline, freedom, 1 - variance / spread, interaction)


class _NormalEquations:
    """Independent columns X, and the inverse of XᵀX."""

    def __init__(self, X: Any, gram: Array) -> None:
        factor, failed = linalg.lapack.dpotrf(gram)
        if failed or linalg.lapack.dpocon(factor, np.abs(gram).sum(axis=0).max())[0] < 1 / CONDITION:
            raise InputError("the elements' columns are so nearly dependent that rounding would decide the estimates")
        self.X, self.inverse = X, linalg.cho_solve((factor, False), np.eye(len(gram)))

    def solve(self, y: Array) -> Array:
        """Solve the normal equations, and refine against X itself, since XᵀX squares the condition number."""
        solution: Array = self.inverse @ (self.X.T @ y)
        for _ in range(5):
            solution += self.inverse @ (self.X.T @ (y - self.X @ solution))
        return solution


def _gram(X: Any) -> Array:
    """Return XᵀX, which is exact in floats since its entries are counts."""
    if X.nnz < X.shape[0] * X.shape[1] / 20:
        return np.asarray((X.T @ X).toarray())
    rows, gram = X.tocsr(), np.zeros((X.shape[1], X.shape[1]))
    for start in range(0, X.shape[0], 4096):
        block = rows[start : start + 4096].toarray()
        gram += block.T @ block
    return gram


def _echelon(gram: Array) -> tuple[Array, Array]:
    """Return the columns with a pivot, and those among them whose weight is estimable.

    No tolerance decides them: the elimination is modulo a prime of 62 bits, drawn from a hash of the matrix. Of the
    10^16 such primes, fewer than 10^7 divide a minor that matters.
    """
    import flint

    start = 2**61 + int.from_bytes(hashlib.sha256(gram.tobytes()).digest()[:8]) % 2**61
    prime = next(candidate for candidate in count(start) if flint.fmpz(candidate).is_prime())
    size = len(gram)
    form, rank = flint.nmod_mat(size, size, gram.astype(np.int64).ravel().tolist(), prime).rref(inplace=True)
    pivots: list[int] = []
    for column in range(size):
        if len(pivots) < rank and form[len(pivots), column] != 0:
            pivots.append(column)
    free = sorted(set(range(size)) - set(pivots))
    alone = [pivot for row, pivot in enumerate(pivots) if all(form[row, column] == 0 for column in free)]
    return np.array(pivots, int), np.array(alone, int)


def _confounds_intercept(A: Any, gram: Array, rank: int) -> bool:
    """Say whether the sets are one of the two cases in which c is taken as 0.

    That is never so if an element is in every set, since it would then be given the value of the intercept.
    """
    N, n = A.shape
    sizes = A.sum(axis=1)
    if sizes.min() == 0 or (gram.diagonal()[1:] == N).any():
        return False
    distinct = len({row.tobytes() for row in np.split(A.indices, A.indptr[1:-1])})
    return bool(sizes.min() == sizes.max()) or (distinct == n == rank and len(_echelon(gram[1:, 1:])[0]) == n)


def _interaction(model: _NormalEquations, A: Any, gains: Array, fitted: Array, residual: Array, freedom: int) -> float:
    """Return the p-value of the F test of the squared fit (Tukey, 1949) and of pairs of the strongest elements.

    These depend on b only through the fit, which is independent of the residual, so the test is exact.
    """
    if freedom < 2 or np.abs(residual).max() < 100 * 10.0**-DIGITS:
        return np.nan
    strongest = A[:, np.argsort(-np.abs(gains), kind="stable")[:INTERACTING]].toarray()
    pairs = sorted(combinations(range(strongest.shape[1]), 2), key=max)[: freedom // 2 - 1]
    curvature = np.square((fitted - fitted.mean()) / (np.ptp(fitted) or 1))
    extra = np.column_stack([curvature, *(strongest[:, i] * strongest[:, j] for i, j in pairs)])
    directions, sizes, _ = linalg.svd(extra - model.X @ model.solve(extra), full_matrices=False)
    directions = directions[:, sizes > 1e-6]
    added = directions.shape[1]
    if not added:
        return np.nan
    left = residual - directions @ (directions.T @ residual)
    return float(special.betainc((freedom - added) / 2, added / 2, min(1, left @ left / (residual @ residual))))
