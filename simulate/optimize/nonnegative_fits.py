"""Fits with w ≥ 0, by scipy's solvers."""

import numpy as np

from ..kernels import Array
from .sets import Sets

ACTIVE_SET_ENTRIES = 10**6  # N·n up to which A is made dense
SLACK_PENALTY = 100.0
MAGNIFICATIONS = 1, 2**20  # of the program's costs. The solver overlooks a violation below 1e-7
BRACKET_ROUNDING = 1e-9  # relative. The program puts many sets exactly on the ends of its bracket
PROGRAM_ROUNDING = 1e-12  # relative to the largest y


def nonnegative_least_squares(A: Sets, b: Array) -> Array:
    """Solve by Lawson and Hanson's active set method, or by L-BFGS-B where A is large."""
    from scipy.optimize import Bounds, minimize, nnls

    scale = float(np.abs(b).max()) or 1.0

    def loss(w: Array) -> tuple[float, Array]:
        residual = A.times(w) - b / scale
        return float(residual @ residual) / 2, A.transposed_times(residual)

    if A.N * A.n <= ACTIVE_SET_ENTRIES:
        w: Array = nnls(A.dense(), b / scale, maxiter=100 * A.n)[0]
    else:
        options = {"ftol": 0, "gtol": 1e-11}
        w = minimize(loss, np.zeros(A.n), jac=True, method="L-BFGS-B", bounds=Bounds(0), options=options).x
    return w * scale


def bracketing_weights(A: Sets, y: Array) -> Array:
    """Solve Balcan and Harvey's program: the least Σw with w ≥ 0 and y ≤ Aw ≤ (n + 1)·y, slack being paid for.

    Its dual has n constraints in place of 2N: maximise y·u − (n + 1)·y·v with Aᵀ(u − v) ≤ 1 and u, v between 0 and
    the penalty. The multipliers of those constraints are w. Where y spans many powers of ten, the solver overlooks the
    small samples, and so the program is solved again in smaller units.
    """
    from scipy.optimize import linprog
    from scipy.sparse import hstack

    scale, transposed = float(y.max()) or 1.0, A.sparse().T
    for magnification in MAGNIFICATIONS:
        result = linprog(
            np.concatenate([-y, (A.n + 1) * y]) / scale * magnification,
            A_ub=hstack([transposed, -transposed]),
            b_ub=np.ones(A.n),
            bounds=(0, SLACK_PENALTY),
            method="highs-ipm" if A.n > 200 else "highs-ds",
            options={"presolve": False},
        )
        if not result.success:
            raise ArithmeticError(f"the linear program of balcan_harvey was not solved: {result.message}")
        w: Array = -result.ineqlin.marginals * scale / magnification
        sums, is_unpaid = A.times(w), result.x < SLACK_PENALTY * (1 - 1e-6)
        violations = (np.concatenate([y - sums, sums - (A.n + 1) * y]) - BRACKET_ROUNDING * np.tile(y, 2))[is_unpaid]
        if max(violations.max(initial=0), -w.min()) <= PROGRAM_ROUNDING * scale:
            break
    return w
