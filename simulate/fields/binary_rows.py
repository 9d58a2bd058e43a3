"""Rank over F2 of packed rows. Other kernels may call these.

The first n + SPARE_ROWS rows are eliminated, which settles most dense matrices. If a kernel is left, each later row
need only be multiplied by its basis, so time and memory for the rest depend on the nullity and not on the rank.
"""

import numpy as np

from ..kernels import Array
from ..kernels.bits import ZERO, Word, bit, no_refcount, popcount, words_for
from ..kernels.jit import inlined, kernel
from ..kernels.rows import draw_rows
from ..kernels.sampler import RowSampler
from ..kernels.streams import new_stream, rewind
from .echelon import NO_PIVOT, Echelon, eliminate, new_echelon

SPARE_ROWS = 4


@no_refcount
@inlined
def product(left: Array, i: int, right: Array, j: int, start: int, stop: int) -> int:
    """Return the inner product mod 2 of left[i] and right[j], over these words."""
    both: Word = ZERO
    for word in range(np.uint64(start), np.uint64(stop)):
        both ^= left[i, word] & right[j, word]
    return int(popcount(both) & 1)


@no_refcount
@inlined
def eliminate_rows(echelon: Echelon, rows: Array, n: int) -> int:
    matrix = echelon.matrix
    for word in range(rows.shape[1]):
        for row in range(len(rows)):
            matrix[row, word] = rows[row, word]
    return eliminate(echelon, len(rows), n, rows.shape[1])


@kernel
def solve_kernel(echelon: Echelon, n: int, rank: int) -> Array:
    """Return one kernel vector for each column without a pivot, by back-substitution."""
    matrix, pivots = echelon.matrix, echelon.pivots
    basis, vector = np.zeros((n - rank, words_for(n)), np.uint64), 0
    for free in range(n):
        if pivots[free] == NO_PIVOT:
            basis[vector, free >> 6] = bit(free)
            for column in range(free - 1, -1, -1):
                if pivots[column] != NO_PIVOT:
                    odd = product(matrix, pivots[column], basis, vector, column >> 6, (free >> 6) + 1)
                    basis[vector, column >> 6] |= np.uint64(odd) * bit(column)
            vector += 1
    return basis


@no_refcount
@kernel
def shrink_kernel(basis: Array, nullity: int, rows: Array) -> tuple[int, int]:
    """Cut the span of basis[:nullity] down to the vectors that every row kills. Return (nullity, rows read)."""
    words = rows.shape[1]
    for row in range(len(rows)):
        # With p near 0 or 1, nearly every row repeats the one before it.
        word = 0
        while row and word < words and rows[row, word] == rows[row - 1, word]:
            word += 1
        if word == words:
            continue
        pivot = NO_PIVOT
        for vector in range(nullity - 1, -1, -1):
            if product(basis, vector, rows, row, 0, words):
                if pivot == NO_PIVOT:
                    pivot = vector
                else:
                    for word in range(words):
                        basis[vector, word] ^= basis[pivot, word]
        if pivot != NO_PIVOT:
            nullity -= 1
            for word in range(words):
                basis[pivot, word] = basis[nullity, word]
            if nullity == 0:
                return 0, row + 1
    return nullity, len(rows)


@no_refcount
@inlined
def last_pivot(pivots: Array, n: int) -> int:
    last = 0
    for column in range(n):
        last = max(last, pivots[column])
    return last


@kernel
def reduce_rows(rows: Array, n: int) -> tuple[Array, int]:
    """Return a basis of the kernel, and how many rows were read: all of them, or the least number that has rank n."""
    first = min(len(rows), n + SPARE_ROWS)
    echelon = new_echelon(first, rows.shape[1])
    basis = solve_kernel(echelon, n, eliminate_rows(echelon, rows[:first], n))
    if len(basis) == 0:
        return basis, last_pivot(echelon.pivots, n) + 1
    nullity, read = shrink_kernel(basis, len(basis), rows[first:])
    return basis[:nullity], first + read


@kernel
def kernel_basis(rows: Array, n: int) -> Array:
    """Return a basis of {v : Av = 0} over F2, one packed vector a row. Its length is n less the rank."""
    return reduce_rows(rows, n)[0]


@kernel
def binary_stack(stack: Array, n: int) -> Array:
    """Return each matrix's rank, and the least N at which its first N rows have rank n, or 0 if there is none."""
    found = np.empty((2, len(stack)), np.int32)
    for index in range(len(stack)):
        basis, read = reduce_rows(stack[index], n)
        found[0, index], found[1, index] = n - len(basis), 0 if len(basis) else read
    return found


@kernel
def binary_trials(sampler: RowSampler, key: Array, first_trial: int, max_rows: int, needed: Array) -> None:
    """Fill `needed` with the rows needed over F2 by consecutive trials, or 0 where `max_rows` are too few."""
    n, stream = sampler.n, new_stream(key, first_trial)
    rows = np.empty((min(n + SPARE_ROWS, max_rows), words_for(n)), np.uint64)
    echelon = new_echelon(len(rows), rows.shape[1])
    for index in range(len(needed)):
        rewind(stream, first_trial + index)
        draw_rows(sampler, stream, rows)
        rank = eliminate_rows(echelon, rows, n)
        if rank == n:
            needed[index] = last_pivot(echelon.pivots, n) + 1
            continue
        basis, nullity, drawn = solve_kernel(echelon, n, rank), n - rank, len(rows)
        while nullity and drawn < max_rows:
            batch = rows[: min(max_rows - drawn, SPARE_ROWS + drawn // 8)]
            draw_rows(sampler, stream, batch)
            nullity, read = shrink_kernel(basis, nullity, batch)
            drawn += read
        needed[index] = 0 if nullity else drawn
