"""Plants a long vector of length t, for n ≤ 64, in time √t where rejection would take t.

To draw x given v·x = target, draw M first halves and M second halves, and pick at random among the M² pairs that hit
the target. The share of pairs that do is an unbiased estimate of the probability, and weighting the pick by it gives
E[share·f(pick)] = E[f(x); v·x = target] for every f. So a product of such shares is an exact weight for the matrix.
"""

import math

import numpy as np

from ..kernels import Array
from ..kernels.bits import ALL_ONES, ONE, ZERO, Word, bit, high_product, popcount
from ..kernels.jit import inlined, kernel
from ..kernels.rows import draw_rows
from ..kernels.sampler import RowSampler
from ..kernels.streams import KEY_STEPS, next_word, uniform

SIZE = 2**44  # added to each entry of v, so that one sum tells both v·x and the size of x
ROOT_TWO_PI = 2.5  # roughly. For v of length t, v·x hits a target with probability about 1/(1 + t√(2π))
HITS_PER_DRAW = 3


@inlined
def coin_word(stream: Array, p: float) -> Word:
    """Toss 64 coins of probability p, by comparing binary digits as `bernoulli_word` does."""
    ones, undecided = ZERO, ALL_ONES
    while undecided != ZERO and p > 0:
        differs = next_word(stream) & undecided
        undecided ^= differs
        p *= 2
        if p >= 1:
            ones |= differs
            p -= 1
    return ones


@inlined
def slot_of(keys: Array, counts: Array, key: int) -> int:
    """Return the slot of this key in a hash table with linear probing, or the empty one where it belongs."""
    slot = int(np.int64(high_product(np.uint64(key) * KEY_STEPS[0], np.uint64(len(keys)))))
    while counts[slot] and keys[slot] != key:
        slot = slot + 1 if slot + 1 < len(keys) else 0
    return slot


@kernel
def hit_target(stream: Array, values: Array, probabilities: Array, target: int, blocks: int) -> tuple[float, Word]:
    """Return the share of pairs that hit, and one of them. Entries have these probabilities, and M = 64·blocks."""
    n, M = len(values), 64 * blocks
    coins, sums = np.empty((n, blocks), np.uint64), np.zeros((2, M), np.int64)
    for i in range(n):
        half, value = i & 1, values[i]
        for block in range(blocks):
            word = coin_word(stream, probabilities[i])
            coins[i, block] = word
            for lane in range(64):
                sums[half, np.uint64(64 * block + lane)] += value if word & bit(lane) else 0

    # Halves with one sum are exchangeable, so any of them can stand for all.
    keys, counts, owners = np.empty(3 * M, np.int64), np.zeros(3 * M, np.int64), np.empty(3 * M, np.int64)
    for first in range(M):
        slot = slot_of(keys, counts, sums[0, first])
        keys[slot], owners[slot] = sums[0, first], first
        counts[slot] += 1
    hits, picked = 0, (0, 0)
    for second in range(M):
        slot = slot_of(keys, counts, target - sums[1, second])
        hits += counts[slot]
        if counts[slot] and uniform(stream) * hits < counts[slot]:
            picked = owners[slot], second

    x = ZERO
    for i in range(n):
        index = picked[i & 1]
        x |= bit(i) if coins[i, index >> 6] & bit(index) else ZERO
    return hits / M / M, x


@inlined
def blocks_for(probability: float, draws: int) -> int:
    """Return enough blocks for 3·draws hits, so that the product of `draws` shares has a relative variance near 1/3."""
    return 1 + int(math.sqrt(HITS_PER_DRAW * draws / probability) / 64)


@kernel
def plant_right(sampler: RowSampler, stream: Array, v: Array, length: float, constant: bool, rows: Array) -> float:
    """Fill rows with Av = 0, and give their log weight. With `constant`, column 0 is then set to ones.

    A row takes its size from the design. Given its size, it is a row of independent entries that has that size.
    """
    n, log_weight = sampler.n, 0.0
    values, probabilities = np.empty(n, np.int64), np.empty(n)
    draw_rows(sampler, stream, rows)
    for row in range(len(rows)):
        size = popcount(rows[row, 0])
        for i in range(n):
            values[i], probabilities[i] = SIZE + (0 if constant and i == 0 else v[i]), size / n
        of_size = math.exp(math.lgamma(n + 1) - math.lgamma(size + 1) - math.lgamma(n - size + 1))
        of_size *= (size / n) ** size * (1 - size / n) ** (n - size)
        target = SIZE * size - (v[0] if constant else 0)
        blocks = blocks_for(of_size / (1 + ROOT_TWO_PI * length), len(rows))
        share, x = hit_target(stream, values, probabilities, target, blocks)
        if share == 0:
            return -math.inf
        rows[row, 0] = x | ONE if constant else x
        log_weight += math.log(share / of_size)
    return log_weight


@kernel
def plant_left(pattern: Array, stream: Array, u: Array, length: float, columns: Array) -> float:
    """Fill the columns of a square matrix with uᵀA = 0, and give their log weight.

    Given the columns before it, a column has independent entries. Their law follows from `pattern_probabilities`.
    """
    n, log_weight = len(u), 0.0
    sizes, probabilities = np.zeros(n, np.int64), np.empty(n)
    for column in range(n):
        for row in range(n):
            probabilities[row] = pattern[column + 1, sizes[row] + 1] / pattern[column, sizes[row]]
        share, x = hit_target(stream, u, probabilities, 0, blocks_for(1 / (1 + ROOT_TWO_PI * length), n))
        if share == 0:
            return -math.inf
        columns[column, 0] = x
        log_weight += math.log(share)
        for row in range(n):
            sizes[row] += 1 if x & bit(row) else 0
    return log_weight
