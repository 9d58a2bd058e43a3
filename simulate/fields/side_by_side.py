"""Proves that small square matrices of zeros and ones are invertible over R, many at once: one in each vector lane.

It eliminates modulo 2039 in float32, with no division. An entry x becomes x·pivot − factor·y, which stays below 2²⁴ and
so is exact. A matrix that is invertible modulo a prime is so over R. Of the others this says nothing.
"""

import numpy as np

from ..kernels import Array
from ..kernels.bits import ONE, no_refcount
from ..kernels.jit import inlined, kernel
from ..kernels.rows import draw_rows
from ..kernels.sampler import RowSampler
from ..kernels.streams import new_stream, rewind

WIDTH = 32  # matrices at once
LEAST_SHARE = 0.25  # where fewer are proved, the general kernel alone is faster
PRIME, INVERSE = np.float32(2039), np.float32(1 / 2039)
ROUNDER = np.float32(1.5 * 2**23)  # a float32 of this size has no fraction


@inlined
def residue(x: float) -> float:
    """Return the residue of x that is nearest to 0, so that products stay small."""
    return x - (x * INVERSE + ROUNDER - ROUNDER) * PRIME  # type: ignore[return-value]


@no_refcount
@inlined
def mend_pivots(matrices: Array, j: int, is_taken: Array) -> None:
    """In each lane whose pivot is 0, add the first later row that makes it something else."""
    n = len(matrices)
    for row in range(j + 1, n):
        zeros = 0
        for lane in range(WIDTH):
            zeros += matrices[j, j, lane] == 0
            is_taken[lane] = (matrices[j, j, lane] == 0) & (matrices[row, j, lane] != 0)
        if zeros == 0:
            return
        for column in range(j, n):
            target, source = matrices[j, column], matrices[row, column]
            for lane in range(WIDTH):
                target[lane] += is_taken[lane] * source[lane]


@no_refcount
@kernel
def eliminate_lanes(matrices: Array, is_taken: Array) -> None:
    """Eliminate in each lane of matrices[i, j]. A matrix is invertible if its diagonal then has no zero."""
    n = len(matrices)
    for j in range(n - 1):
        mend_pivots(matrices, j, is_taken)
        pivot = matrices[j, j]
        for row in range(j + 1, n):
            factor = matrices[row, j]
            for column in range(j + 1, n):
                x, y = matrices[row, column], matrices[j, column]
                for lane in range(WIDTH):
                    x[lane] = residue(x[lane] * pivot[lane] - factor[lane] * y[lane])


@kernel
def prove_stack(stack: Array, n: int) -> Array:
    """Tell whether the first n ≤ 64 rows of each matrix are proved independent. It gives up where few are."""
    is_proved, words = np.zeros(len(stack), np.bool_), np.zeros(WIDTH, np.uint64)
    matrices, is_taken, proved = np.empty((n, n, WIDTH), np.float32), np.empty(WIDTH, np.float32), 0
    for first in range(0, len(stack), WIDTH):
        count = min(WIDTH, len(stack) - first)
        for row in range(n):
            for lane in range(count):
                words[lane] = stack[first + lane, row, 0]
            for column in range(n):
                for lane in range(WIDTH):
                    matrices[row, column, lane] = np.int32(words[lane] >> np.uint64(column) & ONE)
        eliminate_lanes(matrices, is_taken)
        for lane in range(count):
            is_invertible = True
            for j in range(n):
                is_invertible &= matrices[j, j, lane] != 0
            is_proved[first + lane] = is_invertible
            proved += is_invertible
        if proved < LEAST_SHARE * (first + count):
            break
    return is_proved


@kernel
def prove_trials(sampler: RowSampler, key: Array, first_trial: int, count: int) -> Array:
    """Tell for consecutive trials whether their first n rows are proved independent."""
    is_proved, stream = np.zeros(count, np.bool_), new_stream(key, first_trial)
    stack = np.empty((8 * WIDTH, sampler.n, 1), np.uint64)
    for first in range(0, count, len(stack)):
        size = min(len(stack), count - first)
        for index in range(size):
            rewind(stream, first_trial + first + index)
            draw_rows(sampler, stream, stack[index])
        found, proved = prove_stack(stack[:size], sampler.n), 0
        for index in range(size):
            is_proved[first + index] = found[index]
            proved += found[index]
        if proved < LEAST_SHARE * size:
            break
    return is_proved
