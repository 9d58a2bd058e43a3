"""Chosen eigenvalues of a stack of symmetric matrices, each to about 1e-15 of its matrix's norm.

Householder reflections make each matrix tridiagonal, and bisection then finds one eigenvalue: the number of
eigenvalues below x is the number of negative pivots of T − xI (Sturm). On small matrices LAPACK's overhead would
rule, so they are reduced side by side, one in each vector lane. No lane reads another, and no sum is reordered, so
a matrix's result does not depend on its neighbours.
"""

from functools import cached_property

import numpy as np

from . import Array
from .bits import no_refcount
from .jit import inlined, kernel

WIDTH = 32  # matrices at once
LARGEST_IN_LANES = 64  # past this n, LAPACK reduces a matrix faster
NEGLIGIBLE = 1e-200  # a row of this squared length needs no reflection
HALVINGS, ROUGH_HALVINGS = 62, 16  # of the interval from −n to n


def largest_entries(matrices: Array) -> Array:
    largest: Array = np.abs(matrices).reshape(len(matrices), -1).max(axis=1)
    return largest


class Eigenvalues:
    def __init__(self, matrices: Array) -> None:
        self.matrices, (count, n, _) = matrices, matrices.shape
        largest = largest_entries(matrices).astype(float)
        exponents = np.frexp(largest)[1]
        self._scales = np.ldexp(np.sign(largest), exponents)  # powers of two, so that scaling is exact
        # Column t holds the diagonal of matrix t, and from row 1 on the squares of the entries beside it.
        self._diagonals, self._squares = np.empty((n, count)), np.zeros((n, count))
        reduce = reduce_in_lanes if n <= LARGEST_IN_LANES else _reduce_by_lapack
        reduce(matrices, np.ldexp(1.0, -exponents), self._diagonals, self._squares)

    def at(self, places: Array | int, halvings: int = HALVINGS) -> Array:
        """Return each matrix's eigenvalue at its place in ascending order, counted from 0."""
        places = np.full(len(self._scales), places, float)
        found: Array = self._scales * bisect(self._diagonals, self._squares, places, halvings)
        return found

    @cached_property
    def least(self) -> Array:
        return self.at(0)

    @cached_property
    def second(self) -> Array:
        return self.at(1)

    @cached_property
    def largest(self) -> Array:
        return self.at(len(self._diagonals) - 1)

    @cached_property
    def roughly_largest(self) -> Array:
        return self.at(len(self._diagonals) - 1, ROUGH_HALVINGS)


def _reduce_by_lapack(matrices: Array, factors: Array, diagonals: Array, squares: Array) -> None:
    from scipy.linalg.lapack import dsytrd

    for index, matrix in enumerate(matrices):
        S = np.multiply(matrix, factors[index], dtype=float)
        _, diagonals[:, index], beside, _, _ = dsytrd(S.T, lower=True, lwork=32 * len(S), overwrite_a=True)
        squares[1:, index] = beside**2


@no_refcount
@inlined
def add_product(total: Array, sign: float, left: Array, right: Array) -> None:
    for lane in range(WIDTH):
        total[lane] += sign * left[lane] * right[lane]


@no_refcount
@kernel
def reflect(S: Array, k: int, w: Array, squared_length: Array, along: Array) -> None:
    """Reflect the lower triangle S[:k, :k] by I − v·vᵀ, where |v|² = 2 and that maps S[k, :k] onto the last axis."""
    v = S[k]
    for lane in range(WIDTH):
        length = np.copysign(np.sqrt(squared_length[lane]), v[k - 1, lane])
        v[k - 1, lane] += length
        along[lane] = 1 / np.sqrt(length * v[k - 1, lane]) if squared_length[lane] > NEGLIGIBLE else 0.0
    for i in range(k):
        for lane in range(WIDTH):
            v[i, lane], w[i, lane] = v[i, lane] * along[lane], 0.0
    # With w = S·v − (v·S·v/2)·v, the reflected matrix is S − v·wᵀ − w·vᵀ.
    for i in range(k):
        for j in range(i):
            add_product(w[i], 1.0, S[i, j], v[j])
            add_product(w[j], 1.0, S[i, j], v[i])
        add_product(w[i], 1.0, S[i, i], v[i])
    along[:] = 0.0
    for i in range(k):
        add_product(along, 0.5, v[i], w[i])
    for i in range(k):
        add_product(w[i], -1.0, along, v[i])
        for j in range(i + 1):
            for lane in range(WIDTH):
                S[i, j, lane] -= v[i, lane] * w[j, lane] + w[i, lane] * v[j, lane]


@kernel
def reduce_in_lanes(matrices: Array, factors: Array, diagonals: Array, squares: Array) -> None:
    """Make each matrix, times its factor, tridiagonal."""
    n = matrices.shape[1]
    S, w, lengths, along = np.zeros((n, n, WIDTH)), np.empty((n, WIDTH)), np.empty(WIDTH), np.empty(WIDTH)
    for first in range(0, len(matrices), WIDTH):
        count = min(WIDTH, len(matrices) - first)
        for lane in range(count):
            matrix, factor = matrices[first + lane], factors[first + lane]
            for i in range(n):
                for j in range(i + 1):
                    S[i, j, lane] = matrix[i, j] * factor
        for k in range(n - 1, -1, -1):
            lengths[:] = 0.0
            for j in range(k):
                add_product(lengths, 1.0, S[k, j], S[k, j])
            for lane in range(count):
                diagonals[k, first + lane], squares[k, first + lane] = S[k, k, lane], lengths[lane]
            if k > 1:
                reflect(S, k, w, lengths, along)


@kernel
def bisect(diagonals: Array, squares: Array, places: Array, halvings: int) -> Array:
    n, count = diagonals.shape
    step = 2.0 ** np.ceil(np.log2(n))  # no entry is above 1, so no eigenvalue is above n
    low, pivots, negatives = np.full(count, -step), np.ones(count), np.empty(count)
    for _ in range(halvings):
        negatives[:] = 0.0
        for i in range(n):
            diagonal, square = diagonals[i], squares[i]
            for t in range(count):
                coupling = square[t] / pivots[t]
                pivot = diagonal[t] - (low[t] + step) - (coupling if square[t] > 0 else 0.0)
                pivots[t] = pivot + 0.0  # which turns −0 into 0
                negatives[t] += 1.0 if pivot < 0 else 0.0
        for t in range(count):
            low[t] += step if negatives[t] <= places[t] else 0.0
        step /= 2
    return low
