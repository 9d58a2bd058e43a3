"""The exact rank of any integer matrix, and a vector that shows its columns dependent."""

import math
from contextlib import suppress
from typing import Any

import numpy as np

from .. import limits
from ..errors import InputError, unknown
from ..kernels.bits import pack, unpack
from ..kernels.jit import Array
from .binary import kernel_basis
from .lifting import UNDECIDED
from .real import real_rows_needed

FIELDS = ("R", "F2")
SMALL = 128  # with at most this many columns FLINT takes milliseconds, which is not worth compiling a kernel for
CANDIDATES = 16  # the dimension of the part of the kernel in which a short vector is sought


def rank(A: Any, field: str = "R") -> int:
    """The exact rank of a matrix of integers, over the reals ("R") or modulo 2 ("F2"). No tolerance decides it.

    A may be a list of rows, an array of any numeric type or of Python integers, or a SciPy sparse matrix.

    >>> A = [[1, 1, 0], [0, 1, 1], [1, 0, 1]]
    >>> rank(A), rank(A, "F2")
    (3, 2)
    """
    A = _integers(A, field)
    if A.shape[0] < A.shape[1]:
        A = A.T
    n: int = A.shape[1]
    if n == 0:
        return 0
    rows = pack(A & 1)
    nullity = len(kernel_basis(rows, n))
    if field == "F2" or nullity == 0:
        return n - nullity
    needed = real_rows_needed(rows, n) if n > SMALL and A.min() >= 0 and A.max() <= 1 else UNDECIDED
    if needed > 0:
        return n
    return n - 1 if needed == 0 and nullity == 1 else int(flint_matrix(A).rank())


def kernel_vector(A: Any, field: str = "R") -> list[int] | None:
    """A non-zero integer vector v with Av = 0 over the field, or None if the columns are independent.

    It is short, though not always the shortest. Its entries have no common factor, and the first is positive.

    >>> kernel_vector([[1, 2, 3], [4, 5, 6]]), kernel_vector([[1, 2, 3], [4, 5, 6]], "F2")
    ([1, -2, 1], [1, 0, 1])
    """
    A = _integers(A, field)
    leading = A[:, : len(A) + CANDIDATES]
    width = leading.shape[1]
    if width <= len(A) and rank(leading, field) == width:
        return None
    if field == "F2":
        basis = kernel_basis(pack(leading & 1), width)
        vector = unpack(basis[[np.bitwise_count(basis).sum(axis=1).argmin()]], width, np.uint8)[0].tolist()
    else:
        vector = _short_kernel_vector(leading)
    sign = 1 if next(value for value in vector if value) > 0 else -1
    return [sign * int(value) for value in vector] + [0] * (A.shape[1] - width)


def flint_matrix(A: Array) -> Any:
    import flint

    return flint.fmpz_mat(*A.shape, A.ravel().tolist())


def _short_kernel_vector(A: Array) -> list[Any]:
    """FLINT's kernel vectors K span only a sublattice. With H the Hermite form of K, K·H⁻¹ spans all of it."""
    space, nullity = flint_matrix(A).nullspace()
    count = min(nullity, CANDIDATES)
    K = flint_matrix(np.array([[int(space[i, j]) for j in range(count)] for i in range(A.shape[1])], object))
    H = flint_matrix(np.array(K.hnf().tolist()[:count], object))
    lattice, _ = H.transpose().solve(K.transpose()).numer_denom()
    vectors: list[list[Any]] = lattice.lll().tolist()
    return min(vectors, key=lambda vector: sum(value * value for value in vector))


def _integers(A: Any, field: str) -> Array:
    """A as an array of integers: of a NumPy type where one holds them, else of Python's."""
    if field not in FIELDS:
        raise unknown("field", str(field), FIELDS)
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
