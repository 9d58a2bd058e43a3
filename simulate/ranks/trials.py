"""The rank experiment: how many rows a trial needs to reach rank n."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..designs import Design
from ..experiment import Columns, Experiment
from ..jit import Array, kernel
from ..rows import Law, first_rows
from .binary import binary_rows_needed
from .real import real_rows_needed


def rows_needed(rows: Array, n: int, field: str) -> int:
    """The least N at which the first N of these packed rows have rank n, or 0 if there is none."""
    return (binary_rows_needed if field == "F2" else real_rows_needed)(np.ascontiguousarray(rows), n)


@kernel
def fused(law: Law, key: Array, first: int, real: bool, max_rows: int, needed: Array) -> None:
    for index in range(len(needed)):
        N = law.n // 2 + 4
        while needed[index] == 0 and N < 2 * max_rows + law.n:
            N *= 2
            rows = first_rows(law, key, first + index, min(N, max_rows))
            needed[index] = real_rows_needed(rows, law.n) if real else binary_rows_needed(rows, law.n)


@dataclass(frozen=True)
class RowsNeeded(Experiment):
    """The column `rows_needed`, masked where `max_rows` rows did not reach rank n."""

    kind: ClassVar[str] = "rank"
    design: Design
    field: str
    max_rows: int
    seed: int

    def run(self, trials: range) -> Columns:
        design, needed = self.design, np.zeros(len(trials), np.int32)
        if design.has_law:
            fused(design.law, design.key(self.seed), trials.start, self.field == "R", self.max_rows, needed)
        else:
            needed[:] = [self._drawn(trial) for trial in trials]
        return {"rows_needed": np.ma.masked_array(needed, needed == 0)}

    def _drawn(self, trial: int) -> int:
        N = self.design.n + 16
        while True:
            N = min(N, self.max_rows)
            needed = rows_needed(self.design.draw(self.seed, trial, N), self.design.n, self.field)
            if needed or N == self.max_rows:
                return needed
            N *= 2
