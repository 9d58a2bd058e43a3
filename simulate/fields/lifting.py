"""Exact rows needed over R, by elimination mod 2 and halving: a form of Dixon's 2-adic lifting.

Put the columns of A into echelon form mod 2. If every one has a pivot, and the last pivot is in row N, then N rows
have full rank over F2, and so over R. To try for N − 1 rows, take the sum of columns that has that last pivot. It is
even on those rows, so half of it is a column of integers, and it replaces one of its terms. That keeps the rank over R
and halves every n × n minor. Reduce the new column mod 2. Either it has a pivot of its own, and N − 1 rows are enough,
or it gives another even sum to halve. A column that had no pivot at the start is treated in the same way, on all rows.

The halving ends in one of two proofs that the columns are dependent:
- The column r returns to an earlier value. Then r = r/2^t + a combination of the other columns.
- There have been more halvings than log₂ of Hadamard's bound. The minors are still integers, so they are all zero.

Each row of `matrix` is a sum of columns: first its entries mod 2, then, from the word `terms` on, which columns it has.
"""

from typing import NamedTuple

import numpy as np

from ..kernels import Array
from ..kernels.bits import ALL_ONES, ZERO, bit, no_refcount, popcount, trailing_zeros, words_for
from ..kernels.jit import inlined, kernel
from ..kernels.lanes import LANES, load, store, xor, zeros
from ..kernels.patterns import transpose
from .echelon import IN_PLAY, NO_PIVOT, eliminate, new_echelon
from .field import UNDECIDED

# Within these limits no sum overflows. Random matrices replace a few columns, and their entries stay near n.
MOST_REPLACED = 64
ENTRY_BITS = 56

DEPENDENT, HALVED = 0, 1
ORIGINAL, CHOSEN = range(2)
EARLIER = MOST_REPLACED
GONE = -1


class LiftedColumns(NamedTuple):
    """The n integer columns: those of A, except where one has been replaced."""

    rows: Array
    masks: Array  # of the columns that are still ORIGINAL, and of those among them CHOSEN for a sum
    places: Array  # the place of each replacement, or GONE once it has been replaced in its turn
    entries: Array  # of each replacement, and of an EARLIER value of the newest


@inlined
def original_columns(rows: Array) -> LiftedColumns:
    masks = np.empty((2, rows.shape[1]), np.uint64)
    for word in range(rows.shape[1]):
        masks[ORIGINAL, word] = ALL_ONES
    return LiftedColumns(
        rows, masks, np.empty(MOST_REPLACED, np.int64), np.empty((MOST_REPLACED + 1, len(rows)), np.int64)
    )


@no_refcount
@inlined
def replace(columns: LiftedColumns, place: int, newest: int) -> None:
    columns.masks[ORIGINAL, place >> 6] &= ~bit(place)
    for older in range(newest):
        if columns.places[older] == place:
            columns.places[older] = GONE
    columns.places[newest] = place


@no_refcount
@inlined
def log_hadamard(rows: Array, n: int) -> float:
    """Bound log₂ of any n × n minor, by the columns' mean square length or by the bound for zeros and ones."""
    ones = 0
    for word in range(rows.shape[1]):
        for row in range(len(rows)):
            ones += popcount(rows[row, word])
    return float(min(n / 2 * np.log2(max(1.0, ones / n)), (n + 1) / 2 * np.log2(n + 1.0) - n) + 1)


@no_refcount
@inlined
def add_row(matrix: Array, target: int, source: int, first_word: int) -> None:
    for start in range(first_word & -LANES, matrix.shape[1], LANES):
        store(matrix, target, start, xor(load(matrix, target, start), load(matrix, source, start)))


@no_refcount
@kernel
def isolate(matrix: Array, vector: int, terms: int) -> int:
    """Choose a term of this sum, and add the sum to every other that has that term. Return the term."""
    word = terms
    while matrix[vector, word] == ZERO:
        word += 1
    term = trailing_zeros(matrix[vector, word])
    for other in range(len(matrix)):
        if matrix[other, word] & bit(term) and other != vector:
            add_row(matrix, other, vector, terms)
    return int(64 * (word - terms) + term)


@no_refcount
@kernel
def halve(columns: LiftedColumns, newest: int, matrix: Array, vector: int, terms: int, N: int) -> int:
    """Add the terms of matrix[vector] to the newest column and halve it. matrix[vector] becomes that column mod 2.

    Return DEPENDENT if the column now has its earlier value, UNDECIDED if it is too large, and else HALVED.
    """
    rows, masks, places, entries = columns
    for older in range(newest):
        if places[older] != GONE and matrix[vector, terms + (places[older] >> 6)] & bit(places[older]):
            for row in range(N):
                entries[newest, row] += entries[older, row]
    for word in range(rows.shape[1]):
        masks[CHOSEN, word] = matrix[vector, terms + word] & masks[ORIGINAL, word]
    for word in range(matrix.shape[1]):
        matrix[vector, word] = ZERO
    size = change = 0
    for row in range(N):
        total = entries[newest, row]
        for word in range(rows.shape[1]):
            total += popcount(rows[row, word] & masks[CHOSEN, word])
        entries[newest, row] = half = total >> 1
        matrix[vector, row >> 6] |= np.uint64(half & 1) * bit(row)
        size |= half
        change |= half ^ entries[EARLIER, row]
    return UNDECIDED if size >> ENTRY_BITS else HALVED if change else DEPENDENT


@no_refcount
@kernel
def reduce(matrix: Array, pivots: Array, vector: int, N: int) -> int:
    """Clear the first N bits of matrix[vector] up to one that is nobody's pivot. Return that bit, or NO_PIVOT."""
    for word in range(words_for(N)):
        bits = matrix[vector, word]
        while bits:
            row = 64 * word + trailing_zeros(bits)
            if row >= N:
                return NO_PIVOT
            if pivots[row] == NO_PIVOT:
                return int(row)
            bits ^= matrix[pivots[row], word]
            add_row(matrix, vector, pivots[row], word)
    return NO_PIVOT


@kernel
def descend(rows: Array, n: int, least: int) -> int:
    """Return the least N ≥ `least` at which the first N rows have rank n over R, 0 if there is none, or UNDECIDED."""
    N, terms, words = len(rows), words_for(len(rows)), rows.shape[1]
    echelon = new_echelon(n, terms + words)
    matrix, pivots = echelon.matrix, echelon.pivots
    for column in range(n):
        for start in range(0, matrix.shape[1], LANES):
            store(matrix, column, start, zeros())
        matrix[column, terms + (column >> 6)] = bit(column)
    transpose(rows, n, matrix)
    nullity = n - eliminate(echelon, n, N, terms + words)

    columns, halvings_left, enough = original_columns(rows), log_hadamard(rows, n), 0
    for newest in range(MOST_REPLACED):
        if newest < nullity:
            vector = np.int64(echelon.panel[IN_PLAY, newest]).item()
        else:
            while pivots[N - 1] == NO_PIVOT:
                N -= 1
            if least >= N:
                return least
            vector, enough, N = pivots[N - 1], N, N - 1
        place = isolate(matrix, vector, terms)
        for row in range(N):
            columns.entries[newest, row], columns.entries[EARLIER, row] = 0, -1
        pivot, step = NO_PIVOT, 0
        while pivot == NO_PIVOT:
            outcome = halve(columns, newest, matrix, vector, terms, N)
            halvings_left, step = halvings_left - 1, step + 1
            if outcome == DEPENDENT or halvings_left < 0:
                return enough
            if outcome == UNDECIDED:
                return UNDECIDED
            if step & (step - 1) == 0:  # Brent's search for a cycle
                for row in range(N):
                    columns.entries[EARLIER, row] = columns.entries[newest, row]
            pivot = reduce(matrix, pivots, vector, N)
        pivots[pivot] = vector
        matrix[vector, terms + (place >> 6)] |= bit(place)
        replace(columns, place, newest)
    return UNDECIDED
