"""What a field is."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..kernels import Array
from ..kernels.sampler import RowSampler

UNDECIDED = -1  # in place of the rows needed, where a kernel cannot tell


@dataclass(frozen=True)
class Field:
    """A subclass defines `rank`. The other methods are there to be faster, or to tell more."""

    relative_cost: ClassVar[float] = 1000  # of a trial, against one over F2. This is that of a field with no kernel

    name: str
    label: str  # in figures
    characteristic: int  # the rank of a matrix of integers depends on the field through this alone

    def rank(self, A: Array) -> int:
        """Of a matrix of integers that has at least one column, and at least as many rows."""
        raise NotImplementedError

    def kernel_vector(self, A: Array) -> list[int] | None:
        """A short v ≠ 0 with Av = 0, for a matrix whose columns are known to be dependent."""
        return None

    def rows_needed(self, rows: Array, n: int) -> int:
        """The least N at which the first N of these packed rows have rank n, or 0 if there is none."""
        from ..kernels.bits import unpack  # here, so that --help does not load numba

        A = unpack(rows, n, np.uint8)
        needed = bisect_left(range(len(A) + 1), n, lo=n, key=lambda N: self.rank(A[:N]))
        return needed if needed <= len(A) else 0

    def run_trials(self, sampler: RowSampler, key: Array, first_trial: int, max_rows: int, needed: Array) -> None:
        """Fill `needed` with the rows needed by consecutive trials. What stays UNDECIDED goes to `rows_needed`."""

    @property
    def content(self) -> str:
        """What stands for the field in hashes."""
        return self.name
