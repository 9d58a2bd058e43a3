"""Rows drawn given Av = 0, by rejection, and the exact algebra that finds a matrix's witness."""

import math

import numpy as np

from ..fields.integers import flint_matrix
from ..kernels import Array
from ..kernels.bits import ONE, ZERO, bit, columns_in_word, pack, trailing_zeros, unpack, words_for
from ..kernels.jit import kernel
from ..kernels.rows import draw_rows
from ..kernels.sampler import RowSampler

BATCH = 32  # rows drawn at once
GRAM_ROWS = 4096  # rows unpacked at once


@kernel
def planted_rows(sampler: RowSampler, stream: Array, v: Array, real: bool, constant: bool, count: int) -> Array:
    """Draw the next `count` rows of the design that have v·x = 0. With `constant`, column 0 is first set to ones."""
    words = words_for(sampler.n)
    rows, batch = np.empty((count, words), np.uint64), np.empty((BATCH, words), np.uint64)
    support = np.zeros(words, np.uint64)
    for column in range(sampler.n):
        support[column >> 6] |= bit(column) if v[column] else ZERO
    kept = 0
    while kept < count:
        draw_rows(sampler, stream, batch)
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


def transposed(rows: Array) -> Array:
    """Transpose a square matrix of packed rows."""
    return pack(unpack(rows, len(rows), np.uint8).T)


def witness(rows: Array, n: int) -> list[int]:
    """Return the least integers by which the first dependent column, over R, is written in the earlier ones."""
    gram = np.zeros((n, n))  # AᵀA has the kernel of A, and stays small however many rows there are
    for start in range(0, len(rows), GRAM_ROWS):
        block = unpack(rows[start : start + GRAM_ROWS], n)
        gram += block.T @ block
    reduced, denominator, rank = flint_matrix(gram.astype(np.int64)).rref()
    last = next((column for column in range(rank) if reduced[column, column] == 0), rank)
    v = [int(reduced[row, last]) for row in range(last)] + [-int(denominator)]
    divisor = math.gcd(*v)
    return [value // divisor for value in v] + [0] * (n - len(v))


def too_few_rows(rows: Array, n: int) -> bool:
    """Say whether fewer than n of these packed rows are distinct and not zero."""
    keys = rows.view(f"V{8 * rows.shape[1]}").ravel().tolist()
    return len({*keys, bytes(8 * rows.shape[1])}) <= n
