"""The w of least norm that minimises ‖Aw − b‖² + λ‖w‖².

Where AᵀA is small, it is counted exactly by popcounts and factored by Cholesky's method with pivoting:
AᵀA = RᵀR with R = [R₁ R₂] of r rows, once the columns are permuted. The solution x on the first r columns is refined
against A itself, which wins back the digits that AᵀA loses. The kernel of A is spanned by [−W; I] with W = R₁⁻¹R₂,
so the solution of least norm is [x − Wt; t] with t = (I + WᵀW)⁻¹Wᵀx.

Large sparse systems, and those with a pivot too small to trust, go to LSQR (Paige and Saunders, 1982). Started from
zero it stays in the row space of A, and so has the least norm too.
"""

import math

import numpy as np

from ..kernels import Array
from ..kernels.bits import bit, popcount, words_for
from ..kernels.jit import kernel
from ..libraries import lapack
from .sets import Sets

SMALL_n = 1024
# Pivots, relative to the largest. Below ZERO one is rounding, and up to DOUBTFUL it may be. SAFE needs no pivoting.
ZERO_PIVOT, DOUBTFUL_PIVOT, SAFE_PIVOT = 1e-13, 1e-7, 1e-4
IN_KERNEL = 1e-11
SMALL_CORRECTION = 1e-6  # relative to w. The error that remains is about its square


def least_squares(A: Sets, b: Array, penalty: float = 0.0) -> Array:
    if not len(A.members):
        return np.zeros(A.n)
    small = A.n <= SMALL_n or A.n**2 <= 4 * len(A.members)
    w = by_cholesky(A, b, penalty) if small else None
    return by_lsqr(A, b, penalty) if w is None else w


def by_cholesky(A: Sets, b: Array, penalty: float) -> Array | None:
    """Return the solution, or None where AᵀA is too ill-conditioned. Pivoting costs thrice as much, so it is second."""
    G = gram(A.starts, A.members, A.n, penalty).T  # the lower triangle, in LAPACK's order
    largest = G.diagonal().max()
    L, failed = lapack.dpotrf(G, lower=True, clean=False)
    if not failed and L.diagonal().min() ** 2 >= SAFE_PIVOT * largest:
        return _refined(A, b, penalty, L, slice(None))

    L, order, r, _ = lapack.dpstrf(G, tol=ZERO_PIVOT * largest, lower=True, overwrite_a=True)  # L = Rᵀ
    basis, free, L1 = order[:r] - 1, order[r:] - 1, np.asfortranarray(L[:r, :r])
    w = _refined(A, b, penalty, L1, basis) if L1[-1, -1] ** 2 >= DOUBTFUL_PIVOT * largest else None
    if w is not None and len(free):
        W = lapack.dtrtrs(L1, L[r:, :r].T, lower=True, trans=1)[0]
        # AᵀA loses singular values below 1e-7 or so. A itself tells whether a vector of the supposed kernel is in it.
        probe = np.empty(A.n)
        probe[free] = np.sqrt(2.0 + np.arange(len(free)))
        probe[basis] = -W @ probe[free]
        if np.linalg.norm(A.times(probe)) > IN_KERNEL * math.sqrt(largest) * np.linalg.norm(probe):
            return None
        w[free] = lapack.dposv(np.eye(len(free)) + W.T @ W, w[basis] @ W, lower=True)[1]
        w[basis] -= W @ w[free]
    return w


def _refined(A: Sets, b: Array, penalty: float, L: Array, basis: Array | slice) -> Array | None:
    """Solve on the columns `basis`, whose Gram matrix is LLᵀ. Return None if one correction is not enough."""
    w = np.zeros(A.n)
    w[basis] = lapack.dpotrs(L, A.transposed_times(b)[basis], lower=True)[0]
    gradient = A.transposed_times(b - A.times(w)) - penalty * w
    correction = lapack.dpotrs(L, gradient[basis], lower=True)[0]
    w[basis] += correction
    return w if correction @ correction <= SMALL_CORRECTION**2 * (w @ w) else None


def by_lsqr(A: Sets, b: Array, penalty: float) -> Array:
    from scipy.sparse.linalg import LinearOperator, lsqr

    operator = LinearOperator((A.N, A.n), A.times, A.transposed_times, dtype=np.float64)
    w: Array = lsqr(operator, b, math.sqrt(penalty), atol=1e-14, btol=1e-14, conlim=0, iter_lim=100 * A.n)[0]
    return w


@kernel
def gram(starts: Array, members: Array, n: int, penalty: float) -> Array:
    """Return the upper triangle of AᵀA + λI."""
    N = len(starts) - 1
    columns = np.zeros((words_for(N), n), np.uint64)
    for row in range(N):
        for place in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            columns[row >> 6, np.uint32(members[place])] |= bit(row)
    G = np.zeros((n, n))
    for i in range(n):
        for word in range(len(columns)):
            own = columns[word, i]
            if own:
                for j in range(np.uint64(i & ~7), np.uint64(n)):  # from a multiple of 8, for the vector instructions
                    G[i, j] += popcount(own & columns[word, j])
        G[i, i] += penalty
    return G
