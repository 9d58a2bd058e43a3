"""The determinant of a square matrix over R as an exact integer, and its logarithm.

The logarithm alone comes from elimination in floats, which is far faster. Where that leaves too few digits, the exact
rank says whether it is −∞, and otherwise the exact determinant is taken. Real entries have neither. There it is −∞
only where the zeros of A force that, and any other value without digits is unknown.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ..designs.entry_kind import BITS, EXACT, EntryKind
from ..engine.experiment import Columns
from ..engine.store import Store
from ..errors import FieldError, InputError
from ..fields.integers import flint_matrix
from ..kernels import Array
from .quantity import FINE, ROUNDING, Cell
from .singular import EPSILON, are_surely_zero
from .stack import OfMatrix, OnStacks, Stack, once_per_stack, stored_or

BOUNDED_UP_TO = 8  # for a larger n, Hadamard's bound is too far out to help an interval
EXACT_UP_TO = math.log(1e12)  # up to here, the logarithm for integers is that of the exact determinant
RELATIVE_ERROR = 1e-9  # the most, past that
NO_DIGITS = 1e-2  # from this error on, the logarithm for reals is unknown
PROBES = 4


def _by_elimination(matrices: Array) -> tuple[Array, Array]:
    """Return each log|det A| and a bound on its error. For a singular A that is about 1 or more, or is NaN.

    The factors are those of some A + E, which moves the logarithm by trace(A⁻¹E). ‖E‖ is about ε times the norm of A,
    or of the pivots if they grow. ‖A⁻¹‖ is estimated by solving for vectors that are orthogonal to no rational one.
    """
    from scipy.linalg.lapack import dgesv

    factors, (count, n, _) = np.array(matrices, float, order="C"), matrices.shape
    solutions = np.tile(np.sin(np.arange(1, PROBES * n + 1) ** 2).reshape(PROBES, n), (count, 1, 1))
    norms = _lengths(factors)
    for A, vectors in zip(factors, solutions, strict=True):
        dgesv(A.T, vectors.T, overwrite_a=True, overwrite_b=True)
    with np.errstate(all="ignore"):
        pivots = np.abs(np.diagonal(factors, axis1=1, axis2=2))
        errors = EPSILON * np.maximum(norms, _lengths(pivots)) * _lengths(solutions)
        return np.log(pivots).sum(axis=1), np.where(pivots.all(axis=1), errors, math.nan)


def _lengths(arrays: Array) -> Array:
    flat = arrays.reshape(len(arrays), -1)
    lengths: Array = np.sqrt(np.vecdot(flat, flat))
    return lengths


@once_per_stack
def _logarithms(stack: Stack) -> tuple[Array, Array]:
    """Return each log|det A|, and for real entries a bound on its error."""
    (values, errors), is_exact = _by_elimination(stack.matrices), stack.is_exact
    is_large, sizes = values > EXACT_UP_TO, np.exp(np.clip(values, -1, EXACT_UP_TO))
    tolerances = np.where(is_large, RELATIVE_ERROR * values, np.minimum(0.25 / sizes, RELATIVE_ERROR))
    has_digits = errors <= np.where(is_exact, tolerances, NO_DIGITS)
    is_rounded = has_digits & is_exact & ~is_large
    values[is_rounded] = np.log(np.rint(sizes[is_rounded]))
    if len(doubtful := np.flatnonzero(~has_digits)):
        is_singular = are_surely_zero(stack, doubtful, np.zeros(len(doubtful), int))
        values[doubtful] = np.where(is_singular, -math.inf, math.nan)
        for index in doubtful[is_exact[doubtful] & ~is_singular]:
            values[index] = math.log(abs(int(flint_matrix(stack.matrices[index].astype(np.int64)).det())))
    return values, np.where(has_digits & ~is_exact, errors, 0.0)


class OfDeterminant(OfMatrix):
    keys = "field", "N"

    def experiment(self, cell: Cell) -> OnStacks:
        design, field, N = cell.design, cell["field"], cell["N"]
        if field.characteristic:
            raise FieldError(
                f"{self.name} is taken over R, not over {field.name}: "
                f"there it is 0 exactly where corank(field={field.name}) > 0"
            )
        if design.n != N:
            raise InputError(f"{self.name} needs a square matrix, but N = {N} and n = {design.n}")
        return replace(self.stored_as("determinant", OFFERED, cell), field=None, N=None)

    def seconds(self, cell: Cell) -> float:
        return float(3e-5 + 1e-7 * cell.design.n**2 + 5e-9 * cell.design.n**3)


class LogDet(OfDeterminant):
    def of(self, stack: Stack) -> Array:
        return _logarithms(stack)[0]

    def columns(self, stack: Stack) -> Columns:
        is_exact = stack.design.entry_kind in EXACT
        return super().columns(stack) | ({} if is_exact else {"log_det_error": _logarithms(stack)[1]})

    def experiment(self, cell: Cell) -> OnStacks:
        return super().experiment(cell).narrowed_to(self)

    def rounding(self, cell: Cell, values: Array, stored: Columns) -> Array:
        radius: Array = np.where(values > EXACT_UP_TO, RELATIVE_ERROR, ROUNDING) * np.abs(values)
        return np.maximum(radius, stored_or(stored, "log_det_error", 0))

    def is_coarse(self, cell: Cell, radius: Any, stored: Columns) -> Any:
        """A value with few digits is still known, unless it could be taken for an integer."""
        values = np.nan_to_num(stored[self.name])
        return (stored_or(stored, "log_det_error", 0) > FINE) & (abs(values - np.rint(values)) <= radius)


class Det(OfDeterminant):
    entry_kinds = EXACT
    may_outgrow_floats = True

    def of(self, stack: Stack) -> Array:
        for A, trial in zip(stack.matrices, stack.trials.tolist(), strict=True):
            stack.design.require_exact(A, trial)
        return np.array([int(flint_matrix(A).det()) for A in stack.matrices], object)

    def columns(self, stack: Stack) -> Columns:
        """It is stored as text in base 16, since it outgrows every type of column."""
        return {self.name: np.array([f"{det:x}" for det in self.of(stack)])}

    def values(self, cell: Cell, stored: Columns, store: Store) -> Array:
        return np.array([int(text, 16) for text in stored["det"]], object)

    def limits(self, cell: Cell, store: Store | None) -> tuple[float, float]:
        """Return Hadamard's bound. Zeros and ones have that of signs with a row and a column more, over 2ⁿ."""
        design, n = cell.design, cell.design.n
        if n > BOUNDED_UP_TO or not design.entry_kind & BITS:
            return -math.inf, math.inf
        most = math.isqrt((n + 1) ** (n + 1)) // 2**n if EntryKind.BINARY in design.entry_kind else math.isqrt(n**n)
        return -most, most


OFFERED = (
    Det("det", "integer", r"$\det A$"),
    LogDet("log_det", "float", r"$\log|\det A|$"),
)
