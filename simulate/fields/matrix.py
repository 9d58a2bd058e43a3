"""The exact rank of any integer matrix, and a vector that shows its columns dependent."""

import math
from contextlib import suppress
from typing import Any

import numpy as np

from .. import limits
from ..errors import InputError
from ..kernels import Array
from .integers import CANDIDATES
from .registry import find_field


def rank(A: Any, field: str = "R") -> int:
    """Return the exact rank of a matrix of integers. No tolerance decides it.

    Args:
        A: A list of rows, an array of any numeric type or of Python integers, a DataFrame, or a SciPy sparse matrix.
        field: "R" for the reals, or a finite field such as "F2", "F251" or "F4". Over a prime field an integer stands
            for its residue. Over the others the numbers 0, …, q − 1 stand for the elements.

    Raises a ValueError if A is no matrix, or an entry is no integer.

    >>> A = [[1, 1, 0], [0, 1, 1], [1, 0, 1]]
    >>> rank(A), rank(A, "F2")
    (3, 2)
    """
    over, A = find_field(str(field)), _integers(A)
    return over.rank(A.T if A.shape[0] < A.shape[1] else A) if A.size else 0


def kernel_vector(A: Any, field: str = "R") -> list[int] | None:
    """Return a non-zero integer vector v with Av = 0 over the field, or None if there is none or the field finds none.

    It is short, though not always the shortest. Its entries have no common factor, and the first is positive.

    >>> kernel_vector([[1, 2, 3], [4, 5, 6]]), kernel_vector([[1, 2, 3], [4, 5, 6]], "F2")
    ([1, -2, 1], [1, 0, 1])
    """
    A = _integers(A)
    leading = A[:, : len(A) + CANDIDATES]
    width = leading.shape[1]
    if width <= len(A) and rank(leading, field) == width:
        return None
    vector = find_field(field).kernel_vector(leading)
    if vector is None:
        return None
    sign = 1 if next(value for value in vector if value) > 0 else -1
    return [sign * int(value) for value in vector] + [0] * (A.shape[1] - width)


def _integers(A: Any) -> Array:
    """Return A as an array of integers: of a NumPy type where one holds them, else of Python's."""
    if hasattr(A, "toarray"):
        limits.require_at_most("the number of entries", math.prod(A.shape), limits.DENSE_ENTRIES)
        A = A.toarray()
    if hasattr(A, "columns"):  # pandas would first give all columns one type
        A = A.astype(object)
    # Lists and tables go through objects, since NumPy would round 2**63 + 1 beside -1 or 1.0 to a float.
    entries: Array = np.asarray(A, None if isinstance(A, np.ndarray) else object)
    if entries.ndim != 2:
        raise InputError(f"a matrix has two dimensions, and rows of one length, but this has the shape {entries.shape}")
    if entries.dtype.kind in "biu":
        return entries.astype(np.uint8) if entries.dtype == bool else entries
    if entries.dtype.kind == "f" and (np.rint(entries) == entries).all() and float(abs(entries).max(initial=0)) < 2**63:
        return entries.astype(np.int64)
    with np.errstate(invalid="ignore"):
        whole: Array = np.frompyfunc(_integer, 1, 1)(entries)
    for row, column in np.argwhere(np.equal(whole, np.array(None)))[:1]:
        raise InputError(
            f"the entry in row {row + 1}, column {column + 1} is {entries.item(row, column)!r}, not an integer: "
            "rounding can change a rank, so only integers have an exact one"
        )
    with suppress(OverflowError):
        return whole.astype(np.int64)
    return whole


def _integer(value: Any) -> int | None:
    try:
        return int(value) if int(value) == value else None
    except (TypeError, ValueError, OverflowError):
        return None
