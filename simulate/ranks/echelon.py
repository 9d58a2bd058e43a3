"""Gaussian elimination over F2, on packed rows, 64 columns at a time.

Those 64 columns of the rows still in play are copied side by side into a panel and eliminated there, eight rows to an
instruction. Each row notes the sum of pivot rows that it received. The other columns then receive the same sums from
tables of all 16 sums of four pivot rows: the method of the Four Russians.

A row only ever receives earlier rows. So the rows that become pivots are those that raise the rank, taken in order.
"""

from typing import NamedTuple

import numpy as np

from ..bits import ONE, ZERO, Word, trailing_zeros, words_for
from ..jit import Array, inlined, kernel
from .lanes import LANES, load, padded, store, where, xor, zeros

# The rows of the panel: which row of the matrix is at this place, its word, and the sum that it has received, as a
# mask of pivot columns. Then that word and that sum as they were when the row's turn came.
ROW, WORD, SUM, FINAL_WORD, FINAL_SUM = range(5)
NO_PIVOT = -1


class Echelon(NamedTuple):
    """The memory of an elimination, which trials can use one after another."""

    matrix: Array
    pivots: Array  # for each column, the row whose first 1 is there, or NO_PIVOT
    panel: Array
    tables: Array


@kernel
def new_echelon(count: int, words: int) -> Echelon:
    return Echelon(padded(count, words), np.empty(64 * words, np.int64), padded(5, count), padded(256, LANES))


@inlined
def eliminate_panel(panel: Array, count: int, pivots: Array, first_column: int) -> Word:
    """Make each non-zero word in turn a pivot at its lowest bit. Gives the mask of those bits."""
    found = ZERO
    for place in range(count):
        word, received = panel[WORD, place], panel[SUM, place]
        panel[FINAL_WORD, place], panel[FINAL_SUM, place] = word, received
        if word:
            lowest = word & (ZERO - word)
            found |= lowest
            pivots[first_column + trailing_zeros(word)] = panel[ROW, place]
            for start in range(place & -LANES, count, LANES):
                words = load(panel, WORD, start)
                store(panel, WORD, start, xor(words, where(words, lowest, word)))
                store(panel, SUM, start, xor(load(panel, SUM, start), where(words, lowest, received ^ lowest)))
    return found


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


@inlined
def add_sums(tables: Array, matrix: Array, start: int, panel: Array, count: int) -> None:
    for place in range(count):
        row, received = panel[ROW, place], np.int64(panel[FINAL_SUM, place])
        if received:
            total = load(matrix, row, start)
            for table in range(16):
                total = xor(total, load(tables, 16 * table + (received >> 4 * table & 15), 0))
            store(matrix, row, start, total)


@kernel
def eliminate(echelon: Echelon, count: int, n: int, words: int) -> int:
    """Bring `count` rows of `words` words into echelon form in their first n columns, and give the rank.

    The rows keep their places, and columns past the word of the n-th are carried along.
    """
    matrix, pivots, panel, tables = echelon
    for column in range(n):
        pivots[column] = NO_PIVOT
    for row in range(count):
        panel[ROW, row] = row
    left = count
    for word in range(words_for(n)):
        for place in range(left):
            panel[WORD, place], panel[SUM, place] = matrix[panel[ROW, place], word], ZERO
        found = eliminate_panel(panel, left, pivots, 64 * word)
        if found and word + 1 < words:
            for start in range((word + 1) & -LANES, words, LANES):
                fill_tables(tables, matrix, start, pivots, 64 * word, found)
                add_sums(tables, matrix, start, panel, left)
        places, left = left, 0
        for place in range(places):
            matrix[panel[ROW, place], word] = panel[FINAL_WORD, place]
            panel[ROW, left] = panel[ROW, place]
            left += panel[FINAL_WORD, place] == ZERO
    return count - left
