"""The numbers of zero rows and of zero columns."""

import numpy as np

from ..designs.design import Design
from ..designs.entry_kind import EXACT, NUMBERS, EntryKind
from ..engine.experiment import Experiment
from ..engine.store import Store
from ..kernels import Array
from ..kernels.patterns import count_zeros
from .quantity import Cell
from .stack import OfMatrix, Stack, once_per_stack


@once_per_stack
def _zeros(stack: Stack) -> Array:
    return count_zeros(stack.support, stack.design.n)


class OfZeros(OfMatrix):
    entry_kinds = EXACT | NUMBERS

    def of(self, stack: Stack) -> Array:
        zero_rows, zero_columns = _zeros(stack)
        return np.array(zero_rows if self.name == "zero_rows" else zero_columns)

    def experiment(self, cell: Cell) -> Experiment:
        return self.stored_as("zeros", OFFERED, cell)

    def reads_bits(self, design: Design) -> bool:
        return EntryKind.BINARY in design.entry_kind

    def limits(self, cell: Cell, store: Store | None) -> tuple[float, float]:
        return 0, cell["N"] if self.name == "zero_rows" else cell.design.n

    def seconds(self, cell: Cell) -> float:
        entries = cell["N"] * cell.design.n
        return float(1e-6 + 5e-10 * entries if self.reads_bits(cell.design) else 1e-4 + 1e-8 * entries)


OFFERED = (
    OfZeros("zero_rows", "integer", "zero rows", least=0),
    OfZeros("zero_columns", "integer", "zero columns", least=0),
)
