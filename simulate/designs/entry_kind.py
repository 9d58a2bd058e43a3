"""What the entries of a design can be. That decides which questions have a meaning, and how matrices are held.

A plug-in has two kinds, since only its trials tell whether it returns reals. So `kind in EXACT` says that every trial
has an exact rank, and `kind & EXACT` that a trial may have one.
"""

from enum import Flag, auto
from typing import Any

import numpy as np

from ..kernels import Array

LARGEST_INTEGER = np.int64(2**53)  # a float holds every integer up to this


class EntryKind(Flag):
    BINARY = auto()  # zeros and ones
    SIGNS = auto()  # integers from −1 to 1
    INTEGERS = auto()  # of any size up to 2⁵³
    ELEMENTS = auto()  # of a finite field, coded as 0, …, q − 1
    REALS = auto()


BITS = EntryKind.BINARY | EntryKind.SIGNS  # made from one bit each, and at most 1 in absolute value
SETS = EntryKind.BINARY | EntryKind.INTEGERS  # rows can be sets. Integers are checked for that in each trial
EXACT = ~EntryKind.REALS  # they have an exact rank
NUMBERS = ~EntryKind.ELEMENTS  # they have singular values


def are_integers(A: Array) -> Any:
    """Tell for a matrix, or for each of a stack, whether its entries are INTEGERS."""
    is_integer = (A >= -LARGEST_INTEGER) & (A <= LARGEST_INTEGER)
    return (is_integer & (np.rint(A) == A) if A.dtype.kind == "f" else is_integer).all(axis=(-2, -1))
