"""Kernels that draw the rows of a `RowSampler` straight into packed bits, with exactly its law."""

import numpy as np

from . import Array
from .bits import ZERO, Word, bit, columns_in_word, no_refcount, popcount, words_for
from .jit import inlined, kernel
from .sampler import COINS, SIZES, SMALL_SUBSETS, SUBSETS, RowSampler
from .streams import below, new_stream, next_word, rewind


@no_refcount
@inlined
def bernoulli_word(stream: Array, digits: Array, columns: Word) -> Word:
    """Set each bit of `columns` where a uniform U is below p, comparing binary digits until they differ."""
    ones, undecided = ZERO, columns
    for place in range(len(digits)):
        differs = next_word(stream) & undecided
        ones |= differs & digits[place]
        undecided ^= differs
        if undecided == ZERO:
            break
    return ones


@no_refcount
@inlined
def draw_uniform(stream: Array, rows: Array, row: int, n: int) -> int:
    """Make the row a uniform subset, and return its size."""
    size = 0
    for word in range(rows.shape[1]):
        rows[row, word] = next_word(stream) & columns_in_word(n, word)
        size += popcount(rows[row, word])
    return size


@no_refcount
@inlined
def draw_subset(stream: Array, rows: Array, row: int, n: int, k: int) -> None:
    """Start from the empty, a uniform or the full set, and add or remove random elements until there are k.

    No step tells one element from another, so every set of size k is equally likely.
    """
    if 3 * n < 8 * k < 5 * n:
        size = draw_uniform(stream, rows, row, n)
    else:
        size = n if 2 * k > n else 0
        for word in range(rows.shape[1]):
            rows[row, word] = columns_in_word(n, word) if size else ZERO
    while size != k:
        column = below(stream, n)
        present = rows[row, column >> 6] & bit(column) != ZERO
        moves = present == (size > k)  # unpredictable, so no branch depends on it
        rows[row, column >> 6] ^= bit(column) * np.uint64(moves)
        size += moves * (-1 if size > k else 1)


@no_refcount
@inlined
def size_at_most(stream: Array, n: int, k: int) -> int:
    """Return a size j ≤ k ≤ n/2, in proportion to C(n, j), without large integers.

    Walk down from k. Go on with probability r(j) = C(n, j−1)/C(n, j) = j/(n−j+1), stop with probability 1 − r(k),
    and else start again. A walk then stops at j with probability (1 − r(k))·C(n, j)/C(n, k).
    """
    size = k
    while True:
        draw = below(stream, (n - k + 1) * (n - size + 1))
        if draw >= k * (n - size + 1):
            return size
        size = size - 1 if draw < size * (n - k + 1) else k


@no_refcount
@inlined
def count_below(digits: Array, start: int, stop: int, word: Word, or_equal: bool) -> int:
    """Return the place in the ascending digits[start:stop] after those that are below the word, by bisection."""
    while start < stop:
        middle = (start + stop) >> 1
        if digits[middle] < word or (or_equal and digits[middle] == word):
            start = middle + 1
        else:
            stop = middle
    return start


@no_refcount
@kernel
def size_by_law(stream: Array, digits: Array, n: int) -> int:
    """Return the number of j < n with P(size ≤ j) ≤ U. Digits of U are drawn while that is open."""
    low, high = 0, n
    for start in range(0, len(digits), n):
        word, first, last = next_word(stream), start + low, start + high
        low = count_below(digits, first, last, word, False) - start
        high = count_below(digits, first, last, word, True) - start
        if low == high:
            break
    return high


@no_refcount
@kernel
def draw_rows(sampler: RowSampler, stream: Array, rows: Array) -> None:
    """Fill `rows` with the next rows of the stream."""
    n, k, digits = sampler.n, sampler.k, sampler.digits
    if sampler.kind == COINS:
        for row in range(len(rows)):
            for word in range(rows.shape[1]):
                rows[row, word] = bernoulli_word(stream, digits, columns_in_word(n, word))
    elif sampler.kind == SMALL_SUBSETS and 2 * k > n:
        for row in range(len(rows)):
            while draw_uniform(stream, rows, row, n) > k:
                pass
    elif sampler.kind == SIZES:
        for row in range(len(rows)):
            draw_subset(stream, rows, row, n, size_by_law(stream, digits, n))
    else:
        for row in range(len(rows)):
            draw_subset(stream, rows, row, n, k if sampler.kind == SUBSETS else size_at_most(stream, n, k))


@no_refcount
@inlined
def draw_members(sampler: RowSampler, stream: Array, table: Array, row: int) -> None:
    """Write the row that `draw_rows` would give as a list of its columns, filled up with n. It needs 8k ≤ 3n."""
    n, k = sampler.n, sampler.k
    size, found = k if sampler.kind == SUBSETS else size_at_most(stream, n, k), 0
    while found < size:
        column, is_new = below(stream, n), True
        for place in range(found):
            is_new &= table[row, place] != column
        table[row, found] = column
        found += is_new
    for place in range(size, k):
        table[row, place] = n


@kernel
def next_rows(sampler: RowSampler, stream: Array, count: int) -> Array:
    rows = np.empty((count, words_for(sampler.n)), np.uint64)
    draw_rows(sampler, stream, rows)
    return rows


@kernel
def first_rows(sampler: RowSampler, key: Array, trial: int, N: int) -> Array:
    return next_rows(sampler, new_stream(key, trial), N)


@kernel
def stack_of_trials(sampler: RowSampler, key: Array, trials: Array, N: int) -> Array:
    """Return the first N rows of each of these trials."""
    stack = np.empty((len(trials), N, words_for(sampler.n)), np.uint64)
    stream = new_stream(key, trials[0])
    for index in range(len(trials)):
        rewind(stream, trials[index])
        draw_rows(sampler, stream, stack[index])
    return stack
