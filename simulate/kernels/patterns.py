"""What packed matrices show without elimination: repeated rows, constant columns, and their other forms."""

import numpy as np

from . import Array
from .bits import ALL_ONES, ONE, ZERO, columns_in_word, popcount, words_for
from .jit import kernel

GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@kernel
def keep_distinct(rows: Array, numbers: Array) -> int:
    """Move the first copy of each non-zero row, and its entry of `numbers`, to the front. Return their count."""
    words, slot_bits = rows.shape[1], 2
    while 1 << slot_bits < 4 * len(rows):
        slot_bits += 1
    table, count = np.zeros(1 << slot_bits, np.uint32), 0  # open addressing: 1 + the place of a kept row, or 0
    for row in range(len(rows)):
        hashed = ones = ZERO
        for word in range(words):
            rows[count, word] = value = rows[row, word]
            ones |= value
            hashed = (hashed ^ value ^ (hashed ^ value) >> np.uint64(32)) * GOLDEN
        slot, is_new = np.int64(hashed >> np.uint64(64 - slot_bits)), ones != ZERO
        while is_new and table[slot]:
            word = 0
            while word < words and rows[table[slot] - 1, word] == rows[count, word]:
                word += 1
            slot, is_new = (slot + 1) & (len(table) - 1), word < words
        if is_new:
            numbers[count] = numbers[row]
            count += 1
            table[slot] = count
    return count


@kernel
def least_rows(rows: Array, n: int) -> int:
    """Return a lower bound on the rows needed over R, or 0 if all of these are too few.

    The columns are dependent while there are fewer than n rows, or a zero column, or two columns of ones. If every row
    sums to k and n > 1, one column j of ones is enough: the kernel holds 1 − k·e_j.
    """
    words = rows.shape[1]
    constant = np.empty((2, words), np.uint64)
    for word in range(words):
        constant[0, word] = constant[1, word] = columns_in_word(n, word)
    first_size, ones_allowed = 0, n == 1
    for row in range(len(rows)):
        size, of_zeros, of_ones = 0, ZERO, 0
        for word in range(words):
            constant[0, word] &= ~rows[row, word]
            constant[1, word] &= rows[row, word]
            size += popcount(rows[row, word])
            of_zeros |= constant[0, word]
            of_ones += popcount(constant[1, word])
        first_size = first_size if row else size
        ones_allowed |= size != first_size
        if of_zeros == ZERO and of_ones <= ones_allowed:
            return max(row + 1, n) if len(rows) >= n else 0
    return 0


@kernel
def count_zeros(stack: Array, n: int) -> Array:
    """Return the number of zero rows of each packed matrix, and below that the number of its zero columns."""
    counts, covered = np.empty((2, len(stack)), np.int64), np.empty(stack.shape[2], np.uint64)
    for index in range(len(stack)):
        covered[:], zero_rows, zero_columns = ZERO, 0, n
        for row in range(stack.shape[1]):
            ones = ZERO
            for word in range(len(covered)):
                ones |= stack[index, row, word]
                covered[word] |= stack[index, row, word]
            zero_rows += ones == ZERO
        for word in range(len(covered)):
            zero_columns -= popcount(covered[word])
        counts[0, index], counts[1, index] = zero_rows, zero_columns
    return counts


@kernel
def transpose(rows: Array, n: int, columns: Array) -> None:
    """Write column j of the rows into the first words of columns[j], by blocks of 64 × 64 bits."""
    block = np.empty(64, np.uint64)
    for down in range(words_for(len(rows))):
        for across in range(rows.shape[1]):
            for row in range(64):
                block[row] = rows[64 * down + row, across] if 64 * down + row < len(rows) else ZERO
            # Exchange the off-diagonal quarters of the block, then those of each quarter, and so on.
            mask = ALL_ONES
            for level in range(6):
                half = 32 >> level
                shift = np.uint64(half)
                mask ^= mask << shift
                for pair in range(32):
                    upper = pair + (pair & -half)
                    differ = (block[upper] >> shift ^ block[upper + half]) & mask
                    block[upper] ^= differ << shift
                    block[upper + half] ^= differ
            for column in range(min(64, n - 64 * across)):
                columns[64 * across + column, down] = block[column]


@kernel
def transposes(stack: Array, n: int) -> Array:
    """Return the transpose of each packed matrix of n columns."""
    turned = np.empty((len(stack), n, words_for(stack.shape[1])), np.uint64)
    for index in range(len(stack)):
        transpose(stack[index], n, turned[index])
    return turned


@kernel
def without_signs(stack: Array, n: int) -> Array:
    """Return for each A the matrix A_ij + A_0j + A_il + A_0l mod 2, where l is the last column, i > 0 and j < l."""
    last = n - 1
    reduced = np.empty((len(stack), stack.shape[1] - 1, words_for(last)), np.uint64)
    for index in range(len(stack)):
        rows = stack[index]
        for row in range(1, len(rows)):
            flip = ZERO - ((rows[row, last >> 6] ^ rows[0, last >> 6]) >> np.uint64(last & 63) & ONE)
            for word in range(words_for(last)):
                reduced[index, row - 1, word] = (rows[row, word] ^ rows[0, word] ^ flip) & columns_in_word(last, word)
    return reduced
