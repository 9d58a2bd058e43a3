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
    """A subclass defines `rank`. The other methods are there to be faster, or to tell more.

    A stack is an array of packed matrices of zeros and ones, each with n columns.
    """

    relative_cost: ClassVar[float] = 1000  # of a trial, against one over F2. This is that of a field with no kernel

    name: str
    label: str  # in figures
    characteristic: int  # the rank of a matrix of zeros and ones depends on the field through this alone
    size: int | None = None  # q, which formulas see

    def rank(self, A: Array) -> int:
        """Return the rank of a matrix of integers that has at least one column, and at least as many rows."""
        raise NotImplementedError

    def kernel_vector(self, A: Array) -> list[int] | None:
        """Return a short v ≠ 0 with Av = 0, for a matrix whose columns are known to be dependent."""
        return None

    def check_columns(self, n: int) -> None:
        """Refuse more columns than its elimination can hold."""

    def ranks(self, stack: Array, n: int) -> Array:
        """Return the rank of each matrix of a stack, which has at least n rows."""
        return np.array([self.rank(_unpacked(rows, n)) for rows in stack])

    def rows_needed(self, stack: Array, n: int) -> Array:
        """Return `rows_needed_by` for each matrix of a stack."""
        return np.array([self.rows_needed_by(_unpacked(rows, n)) for rows in stack])

    def rows_needed_by(self, A: Array) -> int:
        """Return the least N at which the first N rows of an integer matrix have rank n, or 0 if there is none."""
        n = A.shape[1]
        needed = bisect_left(range(len(A) + 1), n, lo=n, key=lambda N: self.rank(A[:N]))
        return needed if needed <= len(A) else 0

    def run_trials(self, sampler: RowSampler, key: Array, first_trial: int, max_rows: int, needed: Array) -> None:
        """Put the rows needed by consecutive trials in the place of UNDECIDED. What stays so goes to `rows_needed`."""

    def peels(self, sampler: RowSampler | None) -> bool:
        """Tell whether it can take such rows as lists of their ones, so that no matrix of n² bits is ever held."""
        return False

    def peeled_ranks(self, sampler: RowSampler, key: Array, trials: Array, N: int) -> Array:
        raise NotImplementedError

    def with_elements(self, stack: Array, n: int, key: Array, trials: Array) -> tuple[Array, Array]:
        """Return the ranks and the rows needed in a finite field, where each 1 becomes a uniform non-zero element."""
        raise NotImplementedError

    @property
    def content(self) -> str:
        """Return what stands for the field in hashes."""
        return self.name


def _unpacked(rows: Array, n: int) -> Array:
    from ..kernels.bits import unpack  # here, so that --help does not load numba

    return unpack(rows, n, np.uint8)
