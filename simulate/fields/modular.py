"""Gaussian elimination over a finite field, one word an entry.

The first `rank` rows of the work are the pivot rows, each with a 1 in its first non-zero column. New rows come in
batches after them, and only ever receive earlier rows. So the rank reaches n at the least number of rows that have it.

Over a prime field an entry is any number below q², and is reduced only when it is looked at. Over the others it is the
code of an element, and the arithmetic is by tables.
"""

from typing import NamedTuple

import numpy as np

from ..kernels import Array
from ..kernels.bits import ONE, ZERO, Word, high_product, no_refcount
from ..kernels.elements import ElementDigits, fill_row
from ..kernels.jit import inlined, kernel
from ..kernels.lanes import LANES, less_multiple, load, padded, store
from ..kernels.streams import new_stream, rewind

BATCH = 64  # rows, which stay in the cache while the pivot rows pass by


class Arithmetic(NamedTuple):
    q: Word
    reciprocal: Word  # ⌊2⁶⁴/q⌋
    products: Array  # these two tables are empty for a prime field
    differences: Array
    inverses: Array  # empty for a large field


@no_refcount
@inlined
def residue(field: Arithmetic, x: Word) -> Word:
    """Return x mod q, by Barrett's method."""
    rest = x - high_product(x, field.reciprocal) * field.q
    return min(rest, rest - field.q)  # unsigned, so a negative difference is large


@no_refcount
@inlined
def inverse(field: Arithmetic, x: Word) -> Word:
    """Return 1/x, from the table or as x^(q−2)."""
    if len(field.inverses):
        return field.inverses[x]
    power, exponent = ONE, field.q - ONE - ONE
    while exponent:
        if exponent & ONE:
            power = residue(field, power * x)
        x, exponent = residue(field, x * x), exponent >> ONE
    return power


@no_refcount
@inlined
def make_pivot(field: Arithmetic, rows: Array, source: int, target: int, n: int) -> int:
    """Scale rows[source] into rows[target], so that it starts with a 1. Return that column, or n for a zero row."""
    first = 0
    while first < n and residue(field, rows[source, first]) == ZERO:
        rows[target, first] = ZERO
        first += 1
    if first == n:
        return n
    scale = inverse(field, residue(field, rows[source, first]))
    for column in range(np.uint64(first), np.uint64(rows.shape[1])):
        x = residue(field, rows[source, column])
        rows[target, column] = np.uint64(field.products[scale, x]) if len(field.products) else residue(field, scale * x)
    return first


@no_refcount
@inlined
def clear_column(field: Arithmetic, rows: Array, pivot: int, column: int, start: int, stop: int) -> None:
    """Take from each of rows[start:stop] the multiple of rows[pivot] that makes it 0 in this column."""
    width, products, differences = rows.shape[1], field.products, field.differences
    for row in range(start, stop):
        factor = residue(field, rows[np.uint64(row), np.uint64(column)])
        if factor == ZERO:
            continue
        if len(products):
            for place in range(np.uint64(column), np.uint64(width)):
                rows[row, place] = differences[rows[row, place], products[factor, rows[pivot, place]]]
        else:
            for place in range(column & -LANES, width, LANES):
                lanes = less_multiple(load(rows, row, place), factor, load(rows, pivot, place), field.q * field.q)
                store(rows, row, place, lanes)


@no_refcount
@kernel
def absorb(field: Arithmetic, rows: Array, columns: Array, rank: int, count: int) -> int:
    """Take in the `count` rows that follow the pivot rows, and return the new rank. `columns` lists the pivots."""
    n, stop = len(columns), rank + count
    for pivot in range(rank):
        clear_column(field, rows, pivot, columns[pivot], rank, stop)
    for row in range(rank, stop):
        column = make_pivot(field, rows, row, rank, n)
        if column < n:
            columns[rank] = column
            clear_column(field, rows, rank, column, row + 1, stop)
            rank += 1
    return rank


@kernel
def dense_rank(field: Arithmetic, A: Array) -> int:
    N, n = A.shape
    rows, columns, rank, read = padded(n, n), np.empty(n, np.int64), 0, 0
    while rank < n and read < N:
        count = min(N - read, n - rank, BATCH)
        for row in range(count):
            for column in range(rows.shape[1]):
                rows[rank + row, column] = A[read + row, column] if column < n else ZERO
        rank, read = absorb(field, rows, columns, rank, count), read + count
    return rank


@kernel
def eliminate_stack(field: Arithmetic, stack: Array, n: int, digits: ElementDigits, key: Array, trials: Array) -> Array:
    """Return the rank and the rows needed (or 0) of each packed matrix, with its trial's elements for its ones."""
    N, found = stack.shape[1], np.empty((2, len(stack)), np.int32)
    rows, columns, stream = padded(n, n), np.empty(n, np.int64), new_stream(key, trials[0])
    for index in range(len(stack)):
        rewind(stream, trials[index])
        ones, rank, read = stack[index], 0, 0
        while rank < n and read < N:
            count = min(N - read, n - rank, BATCH)
            for row in range(count):
                fill_row(digits, stream, ones, read + row, rows, rank + row)
            rank, read = absorb(field, rows, columns, rank, count), read + count
        found[0, index], found[1, index] = rank, read if rank == n else 0
    return found
