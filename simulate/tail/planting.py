"""Rows drawn given Av = 0, and the test of whether v is the first dependency among the columns."""

import math

import numpy as np

from ..bits import ONE, ZERO, bit, columns_in_word, trailing_zeros, words_for
from ..jit import Array, kernel
from ..rows import Law, draw_rows

BATCH = 32


@kernel
def planted_rows(law: Law, stream: Array, v: Array, real: bool, constant: bool, count: int) -> Array:
    """The next `count` rows of the design that have v·x = 0. With `constant`, column 0 is first set to ones."""
    words = words_for(law.n)
    rows, batch = np.empty((count, words), np.uint64), np.empty((BATCH, words), np.uint64)
    support = np.zeros(words, np.uint64)
    for column in range(law.n):
        support[column >> 6] |= bit(column) if v[column] else ZERO
    kept = 0
    while kept < count:
        draw_rows(law, stream, batch)
        for row in range(BATCH):
            batch[row, 0] |= ONE if constant else ZERO
            product = 0
            for word in range(words):
                ones = batch[row, word] & support[word]
                while ones:
                    product += v[64 * word + trailing_zeros(ones)]
                    ones &= ones - ONE
            if (product if real else product & 1) == 0 and kept < count:
                for word in range(words):
                    rows[kept, word] = batch[row, word]
                kept += 1
    return rows


@kernel
def leading_columns(rows: Array, count: int) -> Array:
    leading = np.empty((len(rows), words_for(count)), np.uint64)
    for row in range(len(rows)):
        for word in range(leading.shape[1]):
            leading[row, word] = rows[row, word] & columns_in_word(count, word)
    return leading


def first_dependency(A: Array) -> list[int]:
    """The witness of a real deficiency: how the first column that depends on earlier ones does so, in least integers."""
    import flint

    reduced, denominator, rank = flint.fmpz_mat(*A.shape, A.ravel().tolist()).rref()
    last = next((column for column in range(rank) if reduced[column, column] == 0), rank)
    v = [int(reduced[row, last]) for row in range(last)] + [-int(denominator)]
    divisor = math.gcd(*v)
    return [value // divisor for value in v] + [0] * (A.shape[1] - len(v))


def has_repeat(rows: Array) -> bool:
    """Whether one of these packed rows is zero, or equals another."""
    keys = rows.view(f"V{8 * rows.shape[1]}").ravel().tolist()
    return len({*keys, bytes(8 * rows.shape[1])}) <= len(rows)
