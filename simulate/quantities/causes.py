"""Why the first N rows of a trial lack full rank: the first of `CAUSES` that applies."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..designs.design import Design
from ..designs.entry_kind import SETS
from ..engine.experiment import Columns, Experiment
from ..fields.field import Field
from ..kernels import Array
from ..kernels.bits import ZERO, popcount, words_for
from ..kernels.jit import kernel
from ..kernels.patterns import keep_distinct, transpose
from .rank import RowsNeeded, in_stacks

CAUSES = ("none", "few_rows", "zero_column", "equal_columns", "parity", "other")
NONE, FEW_ROWS, ZERO_COLUMN, EQUAL_COLUMNS, PARITY, OTHER = range(len(CAUSES))


@kernel
def cause_of_failure(rows: Array, n: int, binary: bool) -> int:
    """Return the index in CAUSES for rows that are known to lack full rank. The rows are overwritten."""
    unused_numbers = np.empty(len(rows), np.int64)
    rows = rows[: keep_distinct(rows, unused_numbers)]
    if len(rows) < n:
        return FEW_ROWS
    covered = 0
    for word in range(rows.shape[1]):
        ones = ZERO
        for row in range(len(rows)):
            ones |= rows[row, word]
        covered += popcount(ones)
    if covered < n:
        return ZERO_COLUMN
    columns = np.empty((n, words_for(len(rows))), np.uint64)
    transpose(rows, n, columns)
    if keep_distinct(columns, unused_numbers) < n:
        return EQUAL_COLUMNS
    for word in range(columns.shape[1]):
        odd_rows = ZERO
        for column in range(n):
            odd_rows ^= columns[column, word]
        if odd_rows:
            return OTHER
    return PARITY if binary else OTHER


@kernel
def causes_of_failures(stack: Array, n: int, binary: bool) -> Array:
    causes = np.empty(len(stack), np.int8)
    for index in range(len(stack)):
        causes[index] = cause_of_failure(stack[index], n, binary)
    return causes


@dataclass(frozen=True)
class Causes(Experiment):
    """Stores the column `cause`, an index into `CAUSES`.

    In order: fewer than n distinct non-zero rows, a zero column, two equal columns, over F2 every row of even weight,
    and any other dependency.
    """

    kind: ClassVar[str] = "causes"
    dense_copies = 4 / 64  # it holds bits
    design: Design
    field: Field
    N: int
    seed: int

    def __post_init__(self) -> None:
        self.design.check_entries(SETS, "causes=true")

    def run(self, trials: range) -> Columns:
        design, binary = self.design, self.field.characteristic == 2
        fails = np.ma.getmaskarray(RowsNeeded(design, self.field, self.N, self.seed).run(trials)["rows_needed"])
        failures = np.arange(trials.start, trials.stop, trials.step)[fails]
        causes = np.full(len(trials), NONE, np.int8)

        def diagnose(some: Array, N: int) -> Array:
            return causes_of_failures(design.stack(self.seed, some, N), design.n, binary)

        if len(failures):
            causes[fails] = in_stacks(diagnose, failures, self.N, design.n)
        return {"cause": causes}
