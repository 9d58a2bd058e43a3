"""The determinant of a square matrix over R, as an exact integer."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..designs.design import Design
from ..designs.entry_kind import BITS, EXACT, EntryKind
from ..engine.experiment import Columns, Experiment
from ..engine.store import Store
from ..errors import FieldError, InputError
from ..fields.integers import flint_matrix
from ..kernels import Array
from .quantity import Cell, Quantity

BOUNDED_UP_TO = 8  # for a larger n, Hadamard's bound is too far out to help an interval


@dataclass(frozen=True)
class Determinant(Experiment):
    """`det` is text in base 16, since it outgrows every type of column."""

    kind = "determinant"

    design: Design
    seed: int

    def trial(self, trial: int) -> dict[str, Any]:
        det = int(flint_matrix(self.design.matrix(self.seed, trial, self.design.n)).det())
        return {"det": f"{det:x}", "log_det": math.log(abs(det)) if det else -math.inf}


class OfDeterminant(Quantity):
    keys = "field", "N"

    def experiment(self, cell: Cell) -> Determinant:
        design, N = cell.design, cell["N"]
        if cell["field"].characteristic:
            raise FieldError(f"{self.name} is taken over R, not over {cell['field'].name}")
        if design.n != N:
            raise InputError(f"{self.name} needs a square matrix, but N = {N} and n = {design.n}")
        design.check_entries(EXACT, self.name)
        design.check_dense(N)
        return Determinant(design, cell["seed"])

    def seconds(self, cell: Cell) -> float:
        return float(3e-5 + 1e-7 * cell.design.n**2 + 5e-9 * cell.design.n**3)


class Det(OfDeterminant):
    may_outgrow_floats = True

    def values(self, cell: Cell, stored: Columns, store: Store) -> Array:
        return np.array([int(text, 16) for text in stored["det"]], object)

    def limits(self, cell: Cell, store: Store | None) -> tuple[float, float]:
        """Hadamard's bound. Zeros and ones have that of signs with a row and a column more, over 2ⁿ."""
        design, n = cell.design, cell.design.n
        if n > BOUNDED_UP_TO or design.entry_kind not in BITS:
            return -math.inf, math.inf
        most = math.isqrt((n + 1) ** (n + 1)) // 2**n if design.entry_kind is EntryKind.BINARY else math.isqrt(n**n)
        return -most, most


OFFERED = (
    Det("det", "integer", r"$\det A$"),
    OfDeterminant("log_det", "float", r"$\log|\det A|$"),
)
