"""A matrix of zeros and ones as a list of sets, so that work and memory go with the number of ones."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..kernels import Array
from ..kernels.bits import ONE, popcount, trailing_zeros
from ..kernels.jit import kernel


class Sets(NamedTuple):
    """Row j of A is the set members[starts[j]:starts[j + 1]] of the elements 0, …, n − 1."""

    starts: Array
    members: Array
    n: int

    @property
    def N(self) -> int:
        return len(self.starts) - 1

    def row(self, j: int) -> Array:
        return self.members[self.starts[j] : self.starts[j + 1]]

    def rows(self, start: int, stop: int) -> "Sets":
        starts = self.starts[start : stop + 1]
        return Sets(starts - starts[0], self.members[starts[0] : starts[-1]], self.n)

    def times(self, w: Array) -> Array:
        """Return Aw."""
        return row_sums(self.starts, self.members, w)

    def transposed_times(self, b: Array) -> Array:
        """Return Aᵀb."""
        return column_sums(self.starts, self.members, b, self.n)

    def counts(self) -> Array:
        """Return N_i, the number of sets that hold each element."""
        return self.transposed_times(np.ones(self.N))

    def renumbered(self, number: Array) -> "Sets":
        """Return the same sets, with element i renamed to number[i]."""
        return Sets(self.starts, look_up(number, self.members), self.n)

    def subset(self, kept: Array) -> "Sets":
        """Return the rows where `kept` is true."""
        sizes = np.diff(self.starts)
        return Sets(np.append(0, np.cumsum(sizes[kept])), self.members[np.repeat(kept, sizes)], self.n)

    def sparse(self) -> Any:
        from scipy.sparse import csr_array

        return csr_array((np.ones(len(self.members)), self.members, self.starts), (self.N, self.n), copy=True)

    def dense(self) -> Array:
        A = np.zeros((self.N, self.n))
        A[np.repeat(np.arange(self.N), np.diff(self.starts)), self.members] = 1
        return A


def from_packed(rows: Array, n: int) -> Sets:
    return Sets(*list_members(rows), n)


def from_table(table: Array | Sequence[Any], n: int) -> Sets:
    """Make sets of one size from a table, each of whose rows lists the members of one."""
    members = np.array(table, np.int32)
    return Sets(np.arange(len(members) + 1) * members.shape[1], members.ravel(), n)


@kernel
def list_members(rows: Array) -> tuple[Array, Array]:
    starts = np.empty(len(rows) + 1, np.int64)
    starts[0] = ones = 0
    for row in range(len(rows)):
        for word in range(rows.shape[1]):
            ones += popcount(rows[row, word])
        starts[row + 1] = ones
    members = np.empty(ones, np.int32)
    place = 0
    for row in range(len(rows)):
        for word in range(rows.shape[1]):
            left = rows[row, word]
            while left:
                members[np.uint64(place)] = 64 * word + trailing_zeros(left)
                left &= left - ONE
                place += 1
    return starts, members


@kernel
def look_up(table: Array, places: Array) -> Array:
    found = np.empty(len(places), table.dtype)
    for i in range(len(places)):
        found[i] = table[np.uint32(places[i])]
    return found


@kernel
def row_sums(starts: Array, members: Array, w: Array) -> Array:
    sums = np.empty(len(starts) - 1)
    for row in range(len(sums)):
        total = 0.0
        for place in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):  # unsigned: no test for wrapping
            total += w[np.uint32(members[place])]
        sums[row] = total
    return sums


@kernel
def column_sums(starts: Array, members: Array, b: Array, n: int) -> Array:
    sums = np.zeros(n)
    for row in range(len(b)):
        value = b[row]
        for place in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            sums[np.uint32(members[place])] += value
    return sums
