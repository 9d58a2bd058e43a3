"""The laws of rows that kernels can draw from, in the form in which kernels take them."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from . import Array

COINS, SUBSETS, SMALL_SUBSETS = range(3)

# An entry needs more binary digits of p than these with probability 2^-1152. Every float has fewer.
DIGITS_OF_P = 1152


class RowSampler(NamedTuple):
    kind: int
    n: int
    k: int
    digits: Array  # of p in base 2, after the point: one all-ones word for a 1, and a zero word for a 0


def coins(n: int, p: Fraction) -> RowSampler:
    """Each entry is 1 with probability p."""
    scaled = min(math.ceil(p * 2**DIGITS_OF_P), 2**DIGITS_OF_P - 1)  # 1 is 0.111…
    digits = f"{scaled:0{DIGITS_OF_P}b}".rstrip("0")
    return RowSampler(COINS, n, 0, np.array([2**64 - 1 if digit == "1" else 0 for digit in digits], np.uint64))


def subsets(n: int, k: int) -> RowSampler:
    """Uniform over the sets of k elements."""
    return RowSampler(SUBSETS, n, k, np.empty(0, np.uint64))


def small_subsets(n: int, k: int) -> RowSampler:
    """Uniform over the sets of at most k elements."""
    return RowSampler(SMALL_SUBSETS, n, k, np.empty(0, np.uint64))
