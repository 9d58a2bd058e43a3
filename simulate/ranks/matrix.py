"""The exact rank of any integer matrix, and a vector that shows its columns dependent."""

import math
import numbers
from typing import Any

import numpy as np

from .. import limits
from ..bits import pack, unpack
from ..errors import InputError, unknown
from ..jit import Array
from .binary import kernel_basis

FIELDS = ("R", "F2")


def rank(A: Any, field: str = "R") -> int:
    """The exact rank of a matrix of integers, over the reals ("R") or modulo 2 ("F2"). No tolerance decides it.

    >>> A = [[1, 1, 0], [0, 1, 1], [1, 0, 1]]
    >>> rank(A), rank(A, "F2")
    (3, 2)
    """
    A = _integers(A, field)
    if A.shape[0] < A.shape[1]:
        A = A.T
    n = A.shape[1]
    if n == 0:
        return 0
    nullity = len(kernel_basis(pack(A & 1), n))
    return n - nullity if field == "F2" or nullity == 0 else int(flint_matrix(A).rank())


def kernel_vector(A: Any, field: str = "R") -> list[int] | None:
    """A non-zero integer vector v with Av = 0 over the field, or None if the columns are independent."""
    A = _integers(A, field)
    n = A.shape[1]
    leading = A[:, : len(A) + 1]
    width = leading.shape[1]
    basis = kernel_basis(pack(leading & 1), width) if n else np.empty(0)
    if len(basis) == 0:
        return None
    if field == "F2":
        vector = min(unpack(basis, width, np.uint8).tolist(), key=sum)
    else:
        space, nullity = flint_matrix(leading).nullspace()
        if nullity == 0:
            return None
        vector = [int(space[row, 0]) for row in range(width)]
    divisor = math.gcd(*vector)
    return [value // divisor for value in vector] + [0] * (n - width)


def flint_matrix(A: Array) -> Any:
    import flint

    return flint.fmpz_mat(*A.shape, A.ravel().tolist())


def _integers(A: Any, field: str) -> Array:
    """A as an array of integers: of a NumPy type where one holds them, else of Python's."""
    if field not in FIELDS:
        raise unknown("field", str(field), FIELDS)
    if hasattr(A, "toarray"):
        limits.require_at_most("the number of entries", math.prod(A.shape), limits.DENSE_ENTRIES)
        A = A.toarray()
    # A list goes through objects, since NumPy would round 2**63 + 1 beside -1 or 1.0 to a float.
    A = np.asarray(A, object if isinstance(A, list | tuple) else None)
    if A.ndim != 2:
        raise InputError(f"a matrix must have two dimensions and rows of one length, but this has the shape {A.shape}")
    if A.dtype.kind in "biu":
        return A.view(np.uint8) if A.dtype == bool else A
    if A.dtype.kind == "f" and (np.rint(A) == A).all() and float(np.abs(A).max(initial=0)) < 2**63:
        return A.astype(np.int64)
    whole = np.empty(A.shape, object)
    for place, value in np.ndenumerate(A):
        whole[place] = _integer(value, place)
    return whole


def _integer(value: Any, place: tuple[int, ...]) -> int:
    if isinstance(value, numbers.Real | np.bool_) and abs(value) < math.inf and int(value) == value:  # type: ignore
        return int(value)
    raise InputError(
        f"the entry in row {place[0] + 1}, column {place[1] + 1} is {value}, not an integer: "
        "rounding can change a rank, so only integers have an exact one"
    )
