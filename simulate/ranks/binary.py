"""Elimination over F2, on packed rows. Other kernels may call these."""

import numpy as np

from ..bits import ONE, ZERO, bit, popcount, words_for
from ..jit import Array, kernel


@kernel
def shrink_kernel(basis: Array, nullity: int, rows: Array) -> tuple[int, int]:
    """Cut the span of basis[:nullity] down to the vectors that every row kills. Gives (nullity, rows read)."""
    for row in range(len(rows)):
        pivot = -1
        for vector in range(nullity - 1, -1, -1):
            both = ZERO
            for word in range(rows.shape[1]):
                both ^= basis[vector, word] & rows[row, word]
            if np.uint64(popcount(both)) & ONE:
                if pivot < 0:
                    pivot = vector
                else:
                    for word in range(rows.shape[1]):
                        basis[vector, word] ^= basis[pivot, word]
        if pivot >= 0:
            nullity -= 1
            for word in range(rows.shape[1]):
                basis[pivot, word] = basis[nullity, word]
            if nullity == 0:
                return 0, row + 1
    return nullity, len(rows)


@kernel
def identity(n: int) -> Array:
    basis = np.zeros((n, words_for(n)), np.uint64)
    for column in range(n):
        basis[column, column >> 6] = bit(column)
    return basis


@kernel
def kernel_basis(rows: Array, n: int) -> Array:
    """A basis of {v : Av = 0} over F2, one packed vector a row. Its length is n less the rank."""
    basis = identity(n)
    return basis[: shrink_kernel(basis, n, rows)[0]]


@kernel
def binary_rows_needed(rows: Array, n: int) -> int:
    nullity, read = shrink_kernel(identity(n), n, rows)
    return 0 if nullity else read
