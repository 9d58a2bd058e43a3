"""The rank experiment: how many rows a trial needs to reach rank n."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..designs.design import Design
from ..engine.experiment import Columns, Experiment
from ..fields.binary import binary_rows_needed, binary_trials
from ..fields.lifting import UNDECIDED
from ..fields.matrix import flint_matrix
from ..fields.real import real_rows_needed, real_trials
from ..kernels.bits import unpack
from ..kernels.jit import Array


def rows_needed(rows: Array, n: int, field: str) -> int:
    """The least N at which the first N of these packed rows have rank n, or 0 if there is none."""
    rows = np.ascontiguousarray(rows)
    needed = binary_rows_needed(rows, n) if field == "F2" else real_rows_needed(rows, n)
    if needed != UNDECIDED:
        return needed
    A = unpack(rows, n, np.uint8)
    needed = bisect_left(range(len(A) + 1), n, lo=n, key=lambda N: flint_matrix(A[:N]).rank())
    return needed if needed <= len(A) else 0


@dataclass(frozen=True)
class RowsNeeded(Experiment):
    """The column `rows_needed`, masked where `max_rows` rows did not reach rank n."""

    kind: ClassVar[str] = "rank"
    design: Design
    field: str
    max_rows: int
    seed: int

    def run(self, trials: range) -> Columns:
        design, needed = self.design, np.full(len(trials), UNDECIDED, np.int32)
        if design.has_law and trials.step == 1:
            fill = binary_trials if self.field == "F2" else real_trials
            fill(design.sampler, design.key(self.seed), trials.start, self.max_rows, needed)
        for index in np.flatnonzero(needed == UNDECIDED):
            needed[index] = self._from_drawn_rows(trials[index])
        return {"rows_needed": np.ma.masked_array(needed, needed == 0)}

    def _from_drawn_rows(self, trial: int) -> int:
        n = self.design.n
        most = min(self.max_rows, n) if self.design.is_square else self.max_rows
        N = n + 16
        while True:
            needed = rows_needed(self.design.draw(self.seed, trial, min(N, most)), n, self.field)
            if needed or most <= N:
                return needed
            N *= 2
