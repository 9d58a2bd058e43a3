"""Keyed random streams: Philox4x64-10 (Salmon, Moraes, Dror and Shaw, 2011), run inside the kernels.

The key is a hash of what the stream is for, and the counter is (position, trial, 0, 0). So any trial can be drawn
alone, and a stream gives the same words as `generator(key, trial).bit_generator.random_raw()`.
"""

import numpy as np

from . import Array
from .bits import ONE, Word, no_refcount, wide_product
from .jit import inlined, kernel

# A stream is one uint64 array: a buffer of words, then these fields.
BUFFER = 8
USED, KEY, POSITION, TRIAL, STREAM_WORDS = BUFFER, BUFFER + 1, BUFFER + 3, BUFFER + 4, BUFFER + 5

MULTIPLIERS = np.uint64(0xD2E7470EE14C6C93), np.uint64(0xCA5A826395121157)
KEY_STEPS = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBB67AE8584CAA73B)


@kernel
def new_stream(key: Array, trial: int) -> Array:
    stream = np.empty(STREAM_WORDS, np.uint64)
    stream[KEY], stream[KEY + 1] = key[0], key[1]
    rewind(stream, trial)
    return stream


@no_refcount
@inlined
def rewind(stream: Array, trial: int) -> None:
    """Move to the start of a trial."""
    stream[USED], stream[POSITION], stream[TRIAL] = BUFFER, 0, trial


@inlined
def philox(position: Word, trial: Word, key0: Word, key1: Word) -> tuple[Word, Word, Word, Word]:
    a, b, c, d = position, trial, np.uint64(0), np.uint64(0)
    for _ in range(10):
        (high_a, low_a), (high_c, low_c) = wide_product(MULTIPLIERS[0], a), wide_product(MULTIPLIERS[1], c)
        a, b, c, d = high_c ^ b ^ key0, low_c, high_a ^ d ^ key1, low_a
        key0, key1 = key0 + KEY_STEPS[0], key1 + KEY_STEPS[1]
    return a, b, c, d


@no_refcount
@kernel
def refill(stream: Array) -> None:
    for start in range(0, BUFFER, 4):
        stream[POSITION] += ONE
        words = philox(stream[POSITION], stream[TRIAL], stream[KEY], stream[KEY + 1])
        stream[start], stream[start + 1], stream[start + 2], stream[start + 3] = words
    stream[USED] = 0


@no_refcount
@inlined
def next_word(stream: Array) -> Word:
    if stream[USED] == BUFFER:
        refill(stream)
    used = stream[USED]
    stream[USED] = used + ONE
    return stream[used]


@no_refcount
@inlined
def below(stream: Array, bound: int) -> int:
    """Draw exactly uniformly from 0, …, bound − 1, by Lemire's multiply and reject."""
    size = np.uint64(bound)
    while True:
        high, low = wide_product(next_word(stream), size)
        if low >= size or low >= (np.uint64(0) - size) % size:
            return np.int64(high)  # type: ignore[return-value]


@kernel
def first_integers(key: Array, trials: Array, bound: int) -> Array:
    """Return `generator(key, trial).integers(bound)` for each trial: Lemire's method on half words, the low first."""
    found, stream = np.full(len(trials), -1, np.int64), new_stream(key, 0)
    for index in range(len(trials)):
        rewind(stream, trials[index])
        while found[index] < 0:
            word = np.int64(next_word(stream))
            for half in word & 0xFFFFFFFF, word >> 32 & 0xFFFFFFFF:
                if found[index] < 0 and half * bound & 0xFFFFFFFF >= 2**32 % bound:
                    found[index] = half * bound >> 32
    return found


@no_refcount
@inlined
def uniform(stream: Array) -> float:
    """Draw uniformly from [0, 1), with 53 random bits."""
    return float(next_word(stream) >> np.uint64(11)) * 2.0**-53
