"""The rule by which both solvers stop, so that their errors and times can be compared."""

from typing import NamedTuple

from ..kernels import Array

EXACT = 1e-6  # a fit with a relative error below this is called exact
WINDOW = 20


class Solution(NamedTuple):
    """Holds what a solver reaches from one start. The components are in any order, and U is only near the polytope."""

    U: Array
    S: Array
    Vh: Array
    converged: bool


def stalled(earlier: float, error: float, tol: float) -> bool:
    """Say whether the relative error, `earlier` WINDOW steps ago, fell by at most 1000·tol and 0.1% of itself."""
    return earlier - error <= min(1e3 * tol, 1e-3 * error)
