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
from scipy.linalg import lapack

from ..bits import bit, popcount, words_for
from ..jit import Array, kernel
from .sets import Sets

SMALL_n = 1024
# Relative to the largest pivot. Below the first, a pivot is rounding; between the two, AᵀA cannot tell.
ZERO_PIVOT, SURE_PIVOT = 1e-13, 1e-7


def least_squares(A: Sets, b: Array, penalty: float = 0.0) -> Array:
    if not len(A.members):
        return np.zeros(A.n)
    small = A.n <= SMALL_n or A.n**2 <= 4 * len(A.members)
    w = by_cholesky(A, b, penalty) if small else None
    return by_lsqr(A, b, penalty) if w is None else w


def by_cholesky(A: Sets, b: Array, penalty: float) -> Array | None:
    G = gram(A.starts, A.members, A.n, penalty)
    largest = G.diagonal().max()
    L, order, r, _ = lapack.dpstrf(G.T, tol=ZERO_PIVOT * largest, lower=True, overwrite_a=True)  # L = Rᵀ
    if L[r - 1, r - 1] ** 2 < SURE_PIVOT * largest:
        return None
    basis, free = order[:r] - 1, order[r:] - 1
    L1 = np.asfortranarray(L[:r, :r])
    w = np.zeros(A.n)
    w[basis] = lapack.dpotrs(L1, A.transposed_times(b)[basis], lower=True)[0]
    gradient = A.transposed_times(b - A.times(w)) - penalty * w
    w[basis] += lapack.dpotrs(L1, gradient[basis], lower=True)[0]
    if len(free):
        W = lapack.dtrtrs(L1, L[r:, :r].T, lower=True, trans=1)[0]
        w[free] = lapack.dposv(np.eye(len(free)) + W.T @ W, w[basis] @ W, lower=True)[1]
        w[basis] -= W @ w[free]
    return w


def by_lsqr(A: Sets, b: Array, penalty: float) -> Array:
    from scipy.sparse.linalg import LinearOperator, lsqr

    operator = LinearOperator((A.N, A.n), A.times, A.transposed_times, dtype=np.float64)
    w: Array = lsqr(operator, b, math.sqrt(penalty), atol=1e-14, btol=1e-14, conlim=0, iter_lim=100 * A.n)[0]
    return w


@kernel
def gram(starts: Array, members: Array, n: int, penalty: float) -> Array:
    """AᵀA + λI."""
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
                for j in range(n):
                    G[i, j] += popcount(own & columns[word, j])
        G[i, i] += penalty
    return G
