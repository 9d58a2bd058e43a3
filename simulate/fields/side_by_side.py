"""Proves that small square matrices of zeros and ones are invertible over R, many at once: one in each vector lane.

It eliminates modulo 2039 in float32, with no division. An entry x becomes x·pivot − factor·y, which stays below 2²⁴ and
so is exact. A matrix that is invertible modulo a prime is so over R. Of the others this says nothing.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ..kernels import Array
from ..kernels.bits import ONE, no_refcount
from ..kernels.jit import inlined, kernel
from ..kernels.lanes import padded
from ..kernels.rows import draw_rows
from ..kernels.sampler import RowSampler
from ..kernels.streams import new_stream, rewind

WIDTH = 32  # matrices at once
LEAST_SHARE = 0.25  # where fewer are proved, the general kernel alone is faster
PRIME = 2039
ROUNDER = 1.5 * 2**23  # a float32 of this size has no fraction
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


@intrinsic
def combine(typing: Any, x: Any, a: Any, y: Any, b: Any) -> Any:
    """Replace x by the residue of a·x − b·y that is nearest to 0, in each lane. A loop would take twice as long."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        starts = [context.make_array(signature.args[0])(context, builder, each).data for each in arguments]
        addresses = [builder.bitcast(start, _VECTOR.as_pointer()) for start in starts]
        x, a, y, b = (builder.load(address, align=4) for address in addresses)
        prime, inverse, rounder = (ir.Constant(_VECTOR, [float(each)] * WIDTH) for each in (PRIME, 1 / PRIME, ROUNDER))
        fused = {"flags": ["contract"]}  # that can change the quotient by 1, but never the residue class
        whole = builder.fsub(builder.fmul(a, x, **fused), builder.fmul(b, y, **fused), **fused)
        quotient = builder.fsub(builder.fadd(builder.fmul(whole, inverse, **fused), rounder, **fused), rounder)
        builder.store(builder.fsub(whole, builder.fmul(quotient, prime, **fused), **fused), addresses[0], align=4)
        return context.get_dummy_value()

    return types.void(x, x, x, x), generate


@no_refcount
@inlined
def mend_pivots(matrices: Array, j: int, ones: Array, is_taken: Array) -> None:
    """In each lane whose pivot is 0, subtract the first later row that makes it something else."""
    pivot = matrices[j, j]
    for row in range(j + 1, len(matrices)):
        below, zeros, taken = matrices[row, j], 0, 0
        for lane in range(WIDTH):
            takes = (pivot[lane] == 0) & (below[lane] != 0)
            is_taken[lane] = np.float32(1 if takes else 0)
            zeros, taken = zeros | (pivot[lane] == 0), taken | takes
        if not zeros:
            return
        if taken:
            for column in range(j, len(matrices)):
                combine(matrices[j, column], ones, matrices[row, column], is_taken)


@no_refcount
@kernel
def eliminate_lanes(matrices: Array, ones: Array, is_taken: Array) -> None:
    """Eliminate in each lane of matrices[i, j]. A matrix is invertible if its diagonal then has no zero."""
    n = len(matrices)
    for j in range(n - 1):
        mend_pivots(matrices, j, ones, is_taken)
        for row in range(j + 1, n):
            for column in range(j + 1, n):
                combine(matrices[row, column], matrices[j, j], matrices[j, column], matrices[row, j])


@kernel
def prove_stack(stack: Array, n: int) -> Array:
    """Tell whether the first n ≤ 64 rows of each matrix are proved independent. It gives up where few are."""
    is_proved, words = np.zeros(len(stack), np.bool_), np.zeros(WIDTH, np.uint64)
    matrices = padded(n * n, WIDTH // 2).view(np.float32).reshape((n, n, WIDTH))  # aligned to cache lines
    ones, is_taken, proved = np.ones(WIDTH, np.float32), np.empty(WIDTH, np.float32), 0
    for first in range(0, len(stack), WIDTH):
        count = min(WIDTH, len(stack) - first)
        for row in range(n):
            for lane in range(count):
                words[lane] = stack[first + lane, row, 0]
            for column in range(n):
                for lane in range(WIDTH):
                    matrices[row, column, lane] = np.int32(words[lane] >> np.uint64(column) & ONE)
        eliminate_lanes(matrices, ones, is_taken)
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
