"""The determinant of a square matrix over R, as an exact integer."""

import math
from dataclasses import replace

import numpy as np

from ..designs.entry_kind import BITS, EXACT, EntryKind
from ..engine.experiment import Columns, Experiment
from ..engine.store import Store
from ..errors import FieldError, InputError
from ..fields.integers import flint_matrix
from ..kernels import Array
from .quantity import Cell
from .stack import OfMatrix, Stack, once_per_stack

BOUNDED_UP_TO = 8  # for a larger n, Hadamard's bound is too far out to help an interval


@once_per_stack
def _determinants(stack: Stack) -> list[int]:
    for A, trial in zip(stack.matrices, stack.trials.tolist(), strict=True):
        stack.design.require_exact(A, trial)
    return [int(flint_matrix(A).det()) for A in stack.matrices]


class OfDeterminant(OfMatrix):
    keys = "field", "N"
    entry_kinds = EXACT

    def experiment(self, cell: Cell) -> Experiment:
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
        return np.array([math.log(abs(det)) if det else -math.inf for det in _determinants(stack)])


class Det(OfDeterminant):
    may_outgrow_floats = True

    def of(self, stack: Stack) -> Array:
        return np.array(_determinants(stack), object)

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
