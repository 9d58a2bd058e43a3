"""The fields with q > 2 elements.

For a prime q an integer stands for its residue. For q = pᵈ the numbers 0, …, q − 1 stand for the elements: their digits
in base p are the coefficients of a polynomial, modulo Conway's polynomial. A negative number is the negative element.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from flint import fmpz, fq_default_ctx, nmod_mat

from .. import limits
from ..errors import InputError
from ..kernels import Array
from ..kernels.elements import digits_for
from .binary import F2
from .field import Field
from .modular import Arithmetic, dense_rank, eliminate_stack

TABLE_OF_INVERSES = 2**16  # the largest q that has one
NO_KEY = np.zeros(2, np.uint64)


@dataclass(frozen=True)
class FiniteField(Field):
    relative_cost = 10

    size: int

    def rank(self, A: Array) -> int:
        self.check_columns(A.shape[1])
        return dense_rank(arithmetic(self.size), np.ascontiguousarray(self._elements(A)))

    def kernel_vector(self, A: Array) -> list[int] | None:
        if self.size != self.characteristic:
            return None
        basis, _ = nmod_mat(self._elements(A).tolist(), self.size).nullspace()
        return [int(basis[row, 0]) for row in range(A.shape[1])]

    def check_columns(self, n: int) -> None:
        limits.require_at_most(f"over {self.name}, n·n", n * n, limits.DENSE_ENTRIES)

    def _elements(self, A: Array) -> Array:
        q = self.size
        if q == self.characteristic:
            wide = A if A.dtype in (object, np.uint64) else A.astype(np.int64)
            return (wide % q).astype(np.uint64)
        if int(A.max()) >= q or int(A.min()) <= -q:
            raise InputError(f"over {self.name} the numbers 0 to {q - 1} stand for the elements, so none may be larger")
        A = A.astype(np.int64)
        return np.where(A < 0, arithmetic(q).differences[0, np.abs(A)], A).astype(np.uint64)

    # Zeros and ones lie in the prime field, and a larger field changes no rank.

    def ranks(self, stack: Array, n: int) -> Array:
        return F2.ranks(stack, n) if self.characteristic == 2 else self._of_ones(stack, n)[0]

    def rows_needed(self, stack: Array, n: int) -> Array:
        return F2.rows_needed(stack, n) if self.characteristic == 2 else self._of_ones(stack, n)[1]

    def _of_ones(self, stack: Array, n: int) -> tuple[Array, Array]:
        trials = np.zeros(len(stack), np.int64)
        ranks, needed = eliminate_stack(arithmetic(self.characteristic), stack, n, digits_for(2), NO_KEY, trials)
        return ranks, needed

    def with_elements(self, stack: Array, n: int, key: Array, trials: Array) -> tuple[Array, Array]:
        ranks, needed = eliminate_stack(arithmetic(self.size), stack, n, digits_for(self.size), key, trials)
        return ranks, needed


@cache
def finite_field(q: int) -> FiniteField:
    factors = fmpz(q).factor()
    if len(factors) != 1:
        raise InputError(f"no field has {q} elements: that must be a prime, or a power of one")
    [(prime, degree)] = factors
    if degree > 1:
        limits.require_at_most("the size of a field that is not prime", q, limits.PRIME_POWER)
    return FiniteField(f"F{q}", rf"$\mathbb{{F}}_{{{q}}}$", int(prime), q)


@cache
def arithmetic(q: int) -> Arithmetic:
    [(prime, degree)] = fmpz(q).factor()
    if degree == 1:
        products = differences = np.empty((0, 0), np.uint8)
        inverses = np.array([0, *(pow(x, -1, q) for x in range(1, q))] if q <= TABLE_OF_INVERSES else [])
    else:
        products, differences = _tables(int(prime), degree)
        inverses = (products == 1).argmax(axis=1)
    return Arithmetic(np.uint64(q), np.uint64(2**64 // q), products, differences, inverses.astype(np.uint64))


def _tables(p: int, degree: int) -> tuple[Array, Array]:
    """Return the codes of a·b and of a − b, at [a, b]."""
    places = p ** np.arange(degree)
    digits = np.arange(p**degree)[:, None] // places % p
    times_x = np.eye(degree, k=1, dtype=np.int64)  # the companion matrix of the modulus
    times_x[-1] = [-int(coefficient) for coefficient in fq_default_ctx(p, degree).modulus().coeffs()[:degree]]
    shifts = np.array([digits @ np.linalg.matrix_power(times_x, power) for power in range(degree)])  # of b·xⁱ
    products, differences = np.einsum("ai,ibj->abj", digits, shifts), digits[:, None] - digits
    return (products % p @ places).astype(np.uint8), (differences % p @ places).astype(np.uint8)
