"""Gaussian elimination over F2, on packed rows, 64 columns at a time.

Those 64 columns of the rows still in play are copied side by side into a panel and eliminated there, eight rows to an
instruction. Each row notes the sum of pivot rows that it received. The other columns then receive the same sums from
tables of all 16 sums of four pivot rows: the method of the Four Russians.

A row only ever receives earlier rows. So the rows that become pivots are those that raise the rank, taken in order.
"""

from typing import NamedTuple

import numpy as np

from ..kernels import Array
from ..kernels.bits import ONE, ZERO, Word, no_refcount, trailing_zeros, words_for
from ..kernels.jit import inlined, kernel
from ..kernels.lanes import LANES, Lanes, after, is_zero, load, lowest_bits, padded, spread, store, where, xor, zeros

# The panel holds, for each row in play whose word is not zero: the row's number, the word, and the sum that it has
# received, as a mask of pivot columns. IN_PLAY lists the rows without a pivot, and at the end those are the zero rows.
ROW, WORD, SUM, IN_PLAY = range(4)
NO_PIVOT = -1


class Echelon(NamedTuple):
    """The memory of an elimination, which trials can use one after another."""

    matrix: Array
    pivots: Array  # for each column, the row whose first 1 is there, or NO_PIVOT
    panel: Array
    tables: Array


@kernel
def new_echelon(count: int, words: int) -> Echelon:
    return Echelon(padded(count, words), np.empty(64 * words, np.int64), padded(4, count), padded(256, LANES))


@inlined
def clear(words: Lanes, sums: Lanes, targets: Lanes, pivot: Lanes, pivot_sum: Lanes) -> tuple[Lanes, Lanes]:
    """Add the pivot in the lanes where `targets` has its lowest bit. A pivot of zero changes nothing."""
    lowest = lowest_bits(pivot)
    return xor(words, where(targets, lowest, pivot)), xor(sums, where(targets, lowest, xor(pivot_sum, lowest)))


@no_refcount
@inlined
def eliminate_panel(panel: Array, count: int, note_sums: bool) -> None:
    """Make each non-zero word in turn a pivot: eight among themselves, then those eight against all that follow."""
    for first in range(0, count, LANES):
        pivots, pivot_sums = load(panel, WORD, first), load(panel, SUM, first)
        if is_zero(pivots):
            continue
        for lane in range(LANES - 1):
            pivot, pivot_sum = spread(pivots, lane), spread(pivot_sums, lane)
            pivots, pivot_sums = clear(pivots, pivot_sums, after(pivots, lane), pivot, pivot_sum)
        store(panel, WORD, first, pivots)
        if note_sums:
            store(panel, SUM, first, pivot_sums)
        for start in range(first + LANES, count, LANES):
            words, sums = load(panel, WORD, start), load(panel, SUM, start)
            for lane in range(LANES):
                words, sums = clear(words, sums, words, spread(pivots, lane), spread(pivot_sums, lane))
            store(panel, WORD, start, words)
            if note_sums:
                store(panel, SUM, start, sums)


@no_refcount
@inlined
def fill_tables(tables: Array, matrix: Array, start: int, pivots: Array, first_column: int, found: Word) -> None:
    """Entry 16·t + s is the sum of the pivot rows of columns 4·t, …, 4·t + 3 that the bits of s choose."""
    for table in range(0, 256, 16):
        store(tables, table, 0, zeros())
    while found:
        column = trailing_zeros(found)
        found &= found - ONE
        pivot, table, size = load(matrix, pivots[first_column + column], start), 16 * (column >> 2), 1 << (column & 3)
        for known in range(table, table + size):
            store(tables, known + size, 0, xor(load(tables, known, 0), pivot))


@no_refcount
@inlined
def add_sums(tables: Array, matrix: Array, start: int, panel: Array, count: int) -> None:
    for place in range(count):
        row, received = panel[ROW, place], np.int64(panel[SUM, place])
        if received:
            total = load(matrix, row, start)
            for table in range(16):
                total = xor(total, load(tables, 16 * table + (received >> 4 * table & 15), 0))
            store(matrix, row, start, total)


@no_refcount
@kernel
def eliminate(echelon: Echelon, count: int, n: int, words: int) -> int:
    """Bring `count` rows of `words` words into echelon form in their first n columns, and return the rank.

    The rows keep their places. Words past that of the n-th column are carried along; its own spare bits must be zero.
    """
    matrix, pivots, panel, tables = echelon
    for column in range(n):
        pivots[column] = NO_PIVOT
    for row in range(count):
        panel[IN_PLAY, row] = row
    left = count
    for word in range(words_for(n)):
        places = 0
        for index in range(left):
            row = panel[IN_PLAY, index]
            value = matrix[row, word]
            panel[ROW, places], panel[WORD, places], panel[SUM, places] = row, value, ZERO
            places += value != ZERO
        if places == 0:
            continue
        if word + 1 < words:
            eliminate_panel(panel, places, True)
        else:  # nothing will receive the sums, and with a constant the compiler drops all the work on them
            eliminate_panel(panel, places, False)
        found = ZERO
        for place in range(places):
            value = panel[WORD, place]
            if value:
                found |= value & (ZERO - value)
                pivots[64 * word + trailing_zeros(value)] = panel[ROW, place]
        if word + 1 < words:
            for start in range((word + 1) & -LANES, words, LANES):
                fill_tables(tables, matrix, start, pivots, 64 * word, found)
                add_sums(tables, matrix, start, panel, places)
        for place in range(places):
            matrix[panel[ROW, place], word] = panel[WORD, place]
        before, left = left, 0
        for index in range(before):
            panel[IN_PLAY, left] = row = panel[IN_PLAY, index]
            left += matrix[row, word] == ZERO
    return count - left
