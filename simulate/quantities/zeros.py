"""The numbers of zero rows and of zero columns."""

from dataclasses import dataclass

import numpy as np

from ..designs.design import Design
from ..designs.entry_kind import EntryKind
from ..engine.experiment import Columns, Experiment
from ..engine.store import Store
from ..kernels import Array
from ..kernels.bits import pack
from .quantity import Cell, Quantity
from .rank import in_stacks


@dataclass(frozen=True)
class Zeros(Experiment):
    kind = "zeros"
    dense_copies = 4 / 64  # it holds bits

    design: Design
    N: int
    seed: int

    def run(self, trials: range) -> Columns:
        rows, columns = in_stacks(self._counts, np.array(trials), self.N, self.design.n).T
        return {"zero_rows": rows.copy(), "zero_columns": columns.copy()}

    def _counts(self, trials: Array, N: int) -> Array:
        if self.design.entry_kind is EntryKind.BINARY:
            stack = self.design.stack(self.seed, trials, N)
        else:
            stack = np.stack([pack(self.design.matrix(self.seed, trial, N) != 0) for trial in trials.tolist()])
        rows = stack.any(axis=2).sum(axis=1)
        columns = np.bitwise_count(np.bitwise_or.reduce(stack, axis=1)).sum(axis=1, dtype=np.int64)
        return np.column_stack([N - rows, self.design.n - columns])


class OfZeros(Quantity):
    def experiment(self, cell: Cell) -> Zeros:
        check = cell.design.check_rows if cell.design.entry_kind is EntryKind.BINARY else cell.design.check_dense
        check(cell["N"])
        return Zeros(cell.design, cell["N"], cell["seed"])

    def limits(self, cell: Cell, store: Store | None) -> tuple[float, float]:
        return 0, cell["N"] if self.name == "zero_rows" else cell.design.n

    def seconds(self, cell: Cell) -> float:
        entries = cell["N"] * cell.design.n
        return float(1e-6 + 5e-10 * entries if cell.design.entry_kind is EntryKind.BINARY else 1e-4 + 1e-8 * entries)


OFFERED = (
    OfZeros("zero_rows", "integer", "zero rows", least=0),
    OfZeros("zero_columns", "integer", "zero columns", least=0),
)
