"""Kernels that put a uniform element of 1, …, q − 1 in the place of each one of a packed row.

A word of the stream gives several: the leading digits of word/2⁶⁴ in base q − 1. They are exactly uniform once a few
words are rejected, as in Lemire's method for a single digit. Each row starts with a new word.
"""

from typing import NamedTuple

import numpy as np

from . import Array
from .bits import ONE, ZERO, Word, no_refcount, trailing_zeros, wide_product
from .jit import inlined, kernel
from .streams import new_stream, next_word


class ElementDigits(NamedTuple):
    base: Word
    per_word: int
    span: Word  # base to that power
    least: Word  # a word is rejected where word·span mod 2⁶⁴ is below this


def digits_for(q: int) -> ElementDigits:
    per_word = max(count for count in range(1, 65) if count == 1 or (q - 1) ** count <= 2**58)
    span = (q - 1) ** per_word
    return ElementDigits(np.uint64(q - 1), per_word, np.uint64(span), np.uint64(2**64 % span))


@no_refcount
@inlined
def fill_row(digits: ElementDigits, stream: Array, ones: Array, source: int, entries: Array, target: int) -> None:
    """Make entries[target] from the packed row ones[source]."""
    for column in range(entries.shape[1]):
        entries[target, column] = ZERO
    fraction, left = ZERO, 0
    for word in range(ones.shape[1]):
        bits = ones[source, word]
        while bits:
            while left == 0:
                fraction = next_word(stream)
                left = digits.per_word if fraction * digits.span >= digits.least else 0
            digit, fraction = wide_product(fraction, digits.base)
            entries[target, np.uint64(64 * word + trailing_zeros(bits))] = digit + ONE
            bits &= bits - ONE
            left -= 1


@kernel
def filled(digits: ElementDigits, key: Array, trial: int, ones: Array, n: int) -> Array:
    entries, stream = np.empty((len(ones), n), np.uint64), new_stream(key, trial)
    for row in range(len(ones)):
        fill_row(digits, stream, ones, row, entries, row)
    return entries
