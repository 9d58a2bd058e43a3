"""The transportation polytope: N × r matrices U ≥ 0 whose columns sum to 1 and whose rows sum to r/N.

The U in it that minimises ‖B − U·diag(S)‖_F is max(0, Z), where Z_ij = B_ij/S_j + (α_i + β_j)·w_j and w_j = 1/S_j².
The multipliers α and β minimise a convex, piecewise quadratic dual. Its gradient is the excess of U's marginals, and
its Hessian is that of a bipartite graph with an edge of weight w_j wherever Z_ij > 0. Newton's method finds them.
"""

import numpy as np

from ..kernels import Array
from ..kernels.jit import float_kernel

NEWTON_STEPS = 200
DAMPING = 0.1


def round_to_polytope(U: Array) -> Array:
    """Scale down the rows and columns with too much mass, then spread what is missing.

    This moves U by at most twice the total error of its marginals (Altschuler, Weed and Rigollet, 2017).
    """
    row_sum = U.shape[1] / U.shape[0]
    U = U / np.maximum(1, U.sum(axis=1, keepdims=True) / row_sum)
    U = U / np.maximum(1, U.sum(axis=0))
    rows_lack, columns_lack = np.maximum(0, row_sum - U.sum(axis=1)), np.maximum(0, 1 - U.sum(axis=0))
    rounded: Array = U + np.outer(rows_lack, columns_lack / (columns_lack.sum() or 1))
    return rounded


@float_kernel
def project(B: Array, S: Array, multipliers: Array, tolerance: float, U: Array, residual: Array) -> float:
    """Fill U and the residual B − U·diag(S), with marginals right to `tolerance`, and return ½‖residual‖².

    `multipliers` holds α, then β. It is the start, and is updated. The value returned is the Lagrangian's, whose error
    is of second order in that of the marginals. It is infinite if Newton's method fails.
    """
    N, r = B.shape
    Z, w, excess, step = np.empty((N, r)), np.empty(r), np.empty(N + r), np.empty(N + r)
    least_weight = np.inf
    for j in range(r):
        w[j] = 1 / (S[j] * S[j])
        least_weight = min(least_weight, w[j])
    for i in range(N):
        for j in range(r):
            Z[i, j] = (B[i, j] * S[j] + multipliers[i] + multipliers[N + j]) * w[j]

    gap = _marginal_excess(Z, excess)
    for _ in range(NEWTON_STEPS):
        if gap <= tolerance:
            break
        _newton_step(Z, w, excess, DAMPING * min(gap, 1.0) * least_weight, step)
        length = _step_length(Z, w, excess, step)
        for i in range(N + r):
            multipliers[i] += length * step[i]
        # Z moves by its own increments: for a tiny S_j, α_i + β_j would cancel to noise.
        for i in range(N):
            for j in range(r):
                Z[i, j] += length * (step[i] + step[N + j]) * w[j]
        gap = _marginal_excess(Z, excess)

    value = 0.0
    for i in range(N):
        for j in range(r):
            U[i, j] = max(Z[i, j], 0.0)
            residual[i, j] = B[i, j] - U[i, j] * S[j]
        for j in range(r):
            value += residual[i, j] * residual[i, j] / 2
    for i in range(N + r):
        value -= multipliers[i] * excess[i]
    return value if gap <= tolerance else np.inf


@float_kernel
def _marginal_excess(Z: Array, excess: Array) -> float:
    """Fill `excess` for the rows, then the columns, and return the largest as a share of its marginal."""
    N, r = Z.shape
    gap = 0.0
    for j in range(r):
        excess[N + j] = -1.0
    for i in range(N):
        total = -r / N
        for j in range(r):
            total += max(Z[i, j], 0.0)
        for j in range(r):
            excess[N + j] += max(Z[i, j], 0.0)
        excess[i] = total
        gap = max(gap, abs(total) * N / r)
    for j in range(r):
        gap = max(gap, abs(excess[N + j]))
    return gap


@float_kernel
def _newton_step(Z: Array, w: Array, excess: Array, damping: float, step: Array) -> None:
    """Solve (Hessian + damping)·step = −excess. Eliminating α leaves a graph on the r columns."""
    N, r = Z.shape
    edges, degree, leak, right = np.empty((N, r)), np.empty(N), np.empty(r), step[N:]
    for j in range(r):
        leak[j], right[j] = damping, -excess[N + j]
    for i in range(N):
        total = damping
        for j in range(r):
            edges[i, j] = w[j] if Z[i, j] > 0 else 0.0
        for j in range(r):
            total += edges[i, j]
        degree[i] = total
        for j in range(r):
            leak[j] += edges[i, j] * (damping / total)
            right[j] += edges[i, j] * (excess[i] / total)
            edges[i, j] /= np.sqrt(total)
    _solve_laplacian(np.dot(edges.T, edges), leak, right)
    for i in range(N):
        pull = 0.0
        for j in range(r):
            pull += edges[i, j] * right[j]
        step[i] = -excess[i] / degree[i] - pull / np.sqrt(degree[i])


@float_kernel
def _solve_laplacian(links: Array, leak: Array, right: Array) -> None:
    """Overwrite `right` with the x that has leak_j·x_j + Σ_k links_jk·(x_j − x_k) = right_j.

    Each pivot is a sum of positive terms (Grassmann, Taksar and Heyman, 1985), so weights of any sizes are safe.
    """
    r = len(leak)
    for j in range(r - 1, -1, -1):
        pivot = leak[j]
        for k in range(j):
            pivot += links[j, k]
        links[j, j] = pivot
        for k in range(j):
            share = links[j, k] / pivot
            leak[k] += share * leak[j]
            right[k] += share * right[j]
            for other in range(k):
                links[k, other] += share * links[j, other]
    for j in range(r):
        total = right[j]
        for k in range(j):
            total += links[j, k] * right[k]
        right[j] = total / links[j, j]


@float_kernel
def _step_length(Z: Array, w: Array, excess: Array, step: Array) -> float:
    """Return 1, or about where the dual's slope along the step, which is piecewise linear and rising, crosses zero."""
    N, r = Z.shape
    first_slope = 0.0
    for i in range(N + r):
        first_slope += excess[i] * step[i]
    low, high, length = 0.0, 1.0, 1.0
    for _ in range(60):
        slope, curvature = first_slope, 0.0
        for i in range(N):
            for j in range(r):
                shift = step[i] + step[N + j]
                moved = Z[i, j] + length * shift * w[j]
                slope += (max(moved, 0.0) - max(Z[i, j], 0.0)) * shift
                curvature += shift * shift * w[j] if moved > 0 else 0.0
        if abs(slope) <= -0.1 * first_slope or (slope < 0 and length == 1):
            break
        low, high = (length, high) if slope < 0 else (low, length)
        length -= slope / curvature
        if not low < length < high:
            length = (low + high) / 2
    return length
