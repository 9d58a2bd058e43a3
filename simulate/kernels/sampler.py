"""The laws of rows that kernels can draw from, in the form in which kernels take them."""

import itertools
import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from . import Array

COINS, SUBSETS, SMALL_SUBSETS, SIZES = range(4)

# An entry needs more binary digits of p than these with probability 2^-1152. Every float has fewer.
DIGITS_OF_P = 1152


class RowSampler(NamedTuple):
    kind: int
    n: int
    k: int
    digits: Array  # after the point, of the probabilities that the law is made of


def coins(n: int, p: Fraction) -> RowSampler:
    """Return the law where each entry is 1 with probability p. Each binary digit of p becomes a whole word."""
    digits = f"{_scaled(p):0{DIGITS_OF_P}b}".rstrip("0")
    return RowSampler(COINS, n, 0, np.array([2**64 - 1 if digit == "1" else 0 for digit in digits], np.uint64))


def subsets(n: int, k: int) -> RowSampler:
    """Return the uniform law on the sets of k elements."""
    return RowSampler(SUBSETS, n, k, np.empty(0, np.uint64))


def small_subsets(n: int, k: int) -> RowSampler:
    """Return the uniform law on the sets of at most k elements."""
    return RowSampler(SMALL_SUBSETS, n, k, np.empty(0, np.uint64))


def sized_subsets(probabilities: Sequence[Fraction]) -> RowSampler:
    """Return the law where the size has these probabilities of 0, …, n, and given its size a set is uniform.

    The digits are in base 2⁶⁴: the first of P(size ≤ 0), …, P(size ≤ n − 1), then the second of each, and so on.
    """
    n = len(probabilities) - 1
    totals = b"".join(_scaled(total).to_bytes(DIGITS_OF_P // 8) for total in itertools.accumulate(probabilities[:n]))
    return RowSampler(SIZES, n, 0, np.frombuffer(totals, ">u8").reshape(n, -1).T.astype(np.uint64).flatten())


def _scaled(p: Fraction) -> int:
    scaled: int = min(math.ceil(p * 2**DIGITS_OF_P), 2**DIGITS_OF_P - 1)  # 1 is 0.111…
    return scaled
