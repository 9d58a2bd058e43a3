"""Singular values of A: the least, the largest, and one of its min(N, n) that is chosen uniformly.

They are roots of eigenvalues of the Gram matrix, which is the fast way but loses the digits of a small one. So where
one is small, the exact rank says whether it is 0, and otherwise it is computed again from A itself. Real entries have
no exact rank. There a value is 0 only where the zeros of A force that, and any other that may be 0 is left in doubt.
"""

from typing import Any

import numpy as np

from ..designs.entry_kind import BITS, EXACT
from ..engine.experiment import Columns, Experiment
from ..fields.real import R
from ..kernels import Array
from ..kernels.eigenvalues import Eigenvalues, largest_entries
from ..kernels.streams import first_integers
from .quantity import FINE, Cell
from .stack import OfMatrix, Stack, once_per_stack, stored_or

EPSILON = 1e-14  # the error of an eigenvalue or a singular value, relative to the matrix's norm
ILL_CONDITIONED = 1e-7  # below this share of the largest, an eigenvalue of AᵀA has too few good digits
NOT_ZERO = 1e-300  # in place of a 0 that only rounding gave
APART = 1e-9  # eigenvalues this share of the largest apart have well-determined eigenvectors


def gram_matrices(matrices: Array, stack: Stack) -> Array:
    """Return AᵀA for each. For entries up to 1, float32 is exact, since no matrix has 2²⁴ rows."""
    A = matrices.astype(np.float32 if stack.design.entry_kind in BITS else float, copy=False)
    gram: Array = A.transpose(0, 2, 1) @ A
    return gram


def _tall(stack: Stack) -> Array:
    return stack.matrices if stack.design.n <= stack.N else stack.matrices.transpose(0, 2, 1)


@once_per_stack
def gram_eigenvalues(stack: Stack) -> Eigenvalues:
    """Return the squares of the min(N, n) singular values."""
    return Eigenvalues(gram_matrices(_tall(stack), stack))


def structural_ranks(matrices: Array) -> Array:
    """Bound each rank from above, by the most non-zero entries that share no row or column."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import maximum_bipartite_matching

    (count, N, n), (index, row, column) = matrices.shape, np.nonzero(matrices)
    block_diagonal = csr_array((np.ones(len(row), bool), (index * N + row, index * n + column)), (count * N, count * n))
    ranks: Array = np.sum(maximum_bipartite_matching(block_diagonal).reshape(count, n) >= 0, axis=1)
    return ranks


def are_surely_zero(stack: Stack, chosen: Array, places: Array) -> Array:
    """Tell for the chosen matrices whether the singular values at these places in ascending order are exactly 0."""
    design, matrices, is_exact = stack.design, stack.matrices[chosen], stack.is_exact[chosen]
    if design.entry_kind in EXACT and design.n <= stack.N and not places.any():  # far cheaper to tell than the rank
        return ~design.have_full_rank(matrices, R)
    ranks, has_zeros = np.full(len(chosen), min(stack.N, design.n)), ~matrices.all(axis=(1, 2))
    if is_exact.any():
        exact = matrices[is_exact]
        ranks[is_exact] = design.ranks_of(exact.astype(np.int64) if exact.dtype.kind == "f" else exact, R)
    if (is_sparse := has_zeros & ~is_exact).any():
        ranks[is_sparse] = structural_ranks(matrices[is_sparse])
    return np.asarray(places < min(stack.N, design.n) - ranks)


def _singular_values(stack: Stack, places: Array, squares: Array) -> Array:
    """Return the singular value at each matrix's place in ascending order, given a rough value of its square."""
    eigenvalues, values = gram_eigenvalues(stack), np.sqrt(np.abs(squares))
    small = np.flatnonzero(squares <= ILL_CONDITIONED * eigenvalues.roughly_largest)
    if len(small):
        is_zero = are_surely_zero(stack, small, places[small])
        values[small[is_zero]], small = 0.0, small[~is_zero]
    for index in small:
        A, largest = _tall(stack)[index].astype(float), eigenvalues.roughly_largest[index]
        is_positive = squares[index] > EPSILON * largest
        if places[index] == 0 and is_positive and eigenvalues.second[index] - squares[index] > APART * largest:
            shift = (squares[index] - EPSILON * largest) * np.eye(A.shape[1])
            values[index] = _by_inverse_iteration(A, (eigenvalues.matrices[index] - shift) / largest)
        else:
            values[index] = np.linalg.svd(A, compute_uv=False)[-1 - places[index]]
    values[small] = np.maximum(values[small], NOT_ZERO)
    return values


def _by_inverse_iteration(A: Array, shifted_gram: Array) -> float:
    """Return |Av| for the unit eigenvector v of AᵀA whose eigenvalue is the least, and just above the shift.

    That costs a tenth of an SVD. Each step shrinks v's error by EPSILON/APART, and only its square is in |Av|².
    """
    from scipy.linalg.lapack import dpotrf, dpotrs

    factor, has_failed = dpotrf(shifted_gram.T, lower=True, clean=False, overwrite_a=True)
    if has_failed:
        return float(np.linalg.svd(A, compute_uv=False)[-1])
    v = np.sin(np.arange(1, len(factor) + 1))  # this start is orthogonal to no rational vector
    for _ in range(3):
        v = dpotrs(factor, v, lower=True)[0]
        v /= np.linalg.norm(v)
    return float(np.linalg.norm(A @ v))


class SingularValue(OfMatrix):
    def columns(self, stack: Stack) -> Columns:
        """Where the design does not bound the entries, the largest is stored too, since rounding grows with it."""
        kind, columns = stack.design.entry_kind, super().columns(stack)
        if kind not in BITS:
            columns["largest_entry"] = largest_entries(stack.floats)
        return columns | ({} if kind in EXACT else {"is_exact": stack.is_exact})

    def rounding(self, cell: Cell, values: Array, stored: Columns) -> Array:
        """An eigenvalue of AᵀA is off by about ε·‖A‖², and a singular value of A by ε·‖A‖, with ‖A‖ ≤ ‖A‖_F."""
        squared_norm = cell["N"] * cell.design.n * stored_or(stored, "largest_entry", 1) ** 2
        with np.errstate(all="ignore"):
            by_eigenvalues = np.fmin(EPSILON * squared_norm / values, EPSILON / ILL_CONDITIONED * values)
        radius: Array = by_eigenvalues + EPSILON * np.sqrt(squared_norm)
        # Where the exact rank says whether the value is 0, the radius must not put that in doubt.
        is_exact = stored_or(stored, "is_exact", 1) == 1
        return np.where(is_exact | (values == 0), np.minimum(radius, values / 2), radius)

    def is_coarse(self, cell: Cell, radius: Any, stored: Columns) -> Any:
        """A real value with few digits is still known, unless it could be taken for an integer, as for 0."""
        values, is_large = stored[self.name], stored_or(stored, "largest_entry", 1) > 1
        is_near_integer = abs(values - np.rint(values)) <= radius
        return (radius > FINE * values) & np.where(stored_or(stored, "is_exact", 1), is_large, is_near_integer)


class LeastSingularValue(SingularValue):
    """The least of n singular values, which is 0 for a wide matrix."""

    def of(self, stack: Stack) -> Array:
        if stack.design.n > stack.N:
            return np.zeros(len(stack.trials))
        return _singular_values(stack, np.zeros(len(stack.trials), int), gram_eigenvalues(stack).least)


class LargestSingularValue(SingularValue):
    def of(self, stack: Stack) -> Array:
        return np.sqrt(gram_eigenvalues(stack).largest)

    def experiment(self, cell: Cell) -> Experiment:
        return self.stored_as("singular_values", OFFERED, cell).narrowed_to(self)


class RandomSingularValue(SingularValue):
    def experiment(self, cell: Cell) -> Experiment:
        return self.stored_as("singular_values", OFFERED, cell)

    def of(self, stack: Stack) -> Array:
        key = stack.design.key(stack.seed, "singular value")
        places = first_integers(key, stack.trials, min(stack.N, stack.design.n))
        return _singular_values(stack, places, gram_eigenvalues(stack).at(places))


OFFERED = (
    LargestSingularValue("sigma_max", "float", r"$\sigma_{\max}(A)$", least=0),
    RandomSingularValue("sigma_random", "float", "a random singular value", least=0),
)
