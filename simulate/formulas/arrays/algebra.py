"""Operations on whole arrays: indices, sums, products, inverses and spectra. Each bounds its error by norms.

LAPACK solves exactly a problem within about BACKWARD·‖M‖ of the given one. With the error that M already has, call that
distance δ. Then a singular value, or an eigenvalue of a symmetric matrix, moves by at most δ (Weyl), and any other
eigenvalue by n·κ·δ, where κ is its condition number (Bauer and Fike). An operation raises ValueError for a wrong shape.
"""

import math
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from ...errors import InputError
from ...kernels import Array
from ..floats import EPSILON, NARROW
from .enclosure import Enclosure, divide, rounding_error, surely_fits, unit_of_product

BACKWARD = 1e-14
SHORTEST = 1e-140  # a smaller length may have underflowed in its squares
SMALL, MILD = 16, 1e5  # a size of matrix, and a condition number
SUM_ROUNDINGS = 16  # NumPy adds in pairs, so a term meets no more than this many times EPSILON


def _require(has_its_shape: object) -> None:
    if not has_its_shape:
        raise ValueError


def _lengths(array: Array, axis: int = -1) -> Array:
    lengths: Array = np.sqrt(np.vecdot(array, array, axis=axis).real)  # type: ignore[call-overload]
    return lengths


def _flat(array: Array) -> Array:
    return np.ascontiguousarray(array).reshape(len(array), math.prod(array.shape[1:]))


def _worst(x: Enclosure) -> Any:
    """Return each trial's largest absolute error."""
    return np.max(x.absolute, axis=tuple(range(1, np.ndim(x.absolute))))


def _or_plain_zero(errors: Any) -> Any:
    return errors if np.any(errors) else 0.0


def _in_stack(x: Enclosure, axis: int) -> int:
    """Return the place of an axis of one trial's array, among those of the stack."""
    return range(1, len(x.shape) + 1)[axis]


def _longest_row(matrices: Array) -> Array:
    squares = np.einsum("tij,tij->ti", matrices, matrices)
    longest: Array = np.sqrt(squares.T.copy().max(axis=0))  # NumPy is slow along a short last axis
    return longest + SHORTEST


def _gathered(x: Enclosure, axis: int | None) -> Enclosure:
    """Lay the entries to be joined side by side in the last axis. Then no sum's order depends on the stack."""
    if axis is None:
        return x.rearranged(_flat)
    return x.rearranged(lambda array: np.ascontiguousarray(np.moveaxis(array, _in_stack(x, axis), -1)))


def select(x: Enclosure, *indices: int | tuple[int | None, ...] | None) -> Enclosure:
    """Index each trial's array. A tuple stands for a slice."""
    places = [slice(*index) if isinstance(index, tuple) else index for index in indices]
    return x.rearranged(lambda array: array[(slice(None), *places)].copy())


def transpose(x: Enclosure) -> Enclosure:
    return x.rearranged(lambda array: array.swapaxes(1, -1))


def diagonal(x: Enclosure) -> Enclosure:
    """Return a matrix's diagonal, or the matrix that has a vector on its diagonal."""

    def spread(vectors: Array) -> Array:
        trials, n = vectors.shape
        matrices = np.zeros((trials, n * n), vectors.dtype)
        matrices[:, :: n + 1] = vectors
        return matrices.reshape(trials, n, n)

    return x.rearranged(spread if len(x.shape) == 1 else lambda array: np.diagonal(array, axis1=1, axis2=2).copy())


def ones(*shape: int) -> Enclosure:
    return Enclosure(np.broadcast_to(1.0, (1, *shape)), unit=1, largest=1)


def total(x: Enclosure, axis: int | None = None) -> Enclosure:
    if surely_fits(largest := x.largest * math.prod(x.shape), x.unit):  # then the order does not matter
        sums = _flat(x.values).sum(axis=1) if axis is None else x.values.sum(axis=_in_stack(x, axis))
        return Enclosure(sums, unit=x.unit, largest=largest)
    x = _gathered(x, axis)
    size = x.sizes.sum(axis=-1)
    carried = x.relative * size + (x.absolute.sum(axis=-1) if np.ndim(x.absolute) else 0)
    absolute = carried + rounding_error(size, x.unit, min(x.shape[-1] - 1, SUM_ROUNDINGS))
    return Enclosure(x.values.sum(axis=-1), _or_plain_zero(absolute), unit=x.unit)


def mean(x: Enclosure, axis: int | None = None) -> Enclosure:
    sums = total(x, axis)
    count = math.prod(x.shape) / math.prod(sums.shape)
    return divide(sums, Enclosure(np.array([count])).widened(len(sums.shape)))


def trace(x: Enclosure) -> Enclosure:
    _require(len(x.shape) == 2)
    return total(diagonal(x))


def extreme(function: Any, x: Enclosure, axis: int | None = None) -> Enclosure:
    """Return the largest or least entry. Another entry's error counts as far as it reaches past that one."""
    x = _gathered(x, axis)
    values = function(x.values, axis=-1)
    reach = (x.absolute - np.abs(x.values - values[..., None])).max(axis=-1) if np.ndim(x.absolute) else 0.0
    return Enclosure(values, reach, x.relative, x.unit, x.largest)


def frobenius(x: Enclosure, axis: int | None = None) -> Enclosure:
    x = _gathered(x, axis)
    lengths, count = _lengths(x.values), x.shape[-1]
    absolute = math.sqrt(count) * x.absolute.max(axis=-1) if np.ndim(x.absolute) else 0.0
    underflow = 0.0 if x.unit else SHORTEST * (lengths < SHORTEST)
    return Enclosure(lengths, _or_plain_zero(absolute + underflow), x.relative + count * EPSILON)


def product(x: Enclosure, y: Enclosure) -> Enclosure:
    """Multiply matrices or vectors. By Cauchy and Schwarz, the longest row and column bound every entry's terms."""
    _require(x.shape and y.shape and x.shape[-1] == y.shape[0])
    terms, unit, shape = y.shape[0], unit_of_product(x, y), (*x.shape[:-1], *y.shape[1:])
    left, right = x.widened(2).values, y.values if len(y.shape) == 2 else y.values[..., None]
    values = left @ right
    values = values.reshape(len(values), *shape)
    if surely_fits(largest := terms * x.largest * y.largest, unit):
        return Enclosure(values, unit=unit, largest=largest)
    row, column = _longest_row(left), _longest_row(right.mT)
    of_row, of_column = (z.relative * length + math.sqrt(terms) * _worst(z) for z, length in ((x, row), (y, column)))
    absolute = of_row * (column + of_column) + row * of_column + rounding_error(row * column, unit, terms)
    return Enclosure(values, _or_plain_zero(absolute.reshape(-1, *[1] * len(shape))), unit=unit)


def _for_lapack(x: Enclosure, is_square: bool = False) -> tuple[Array, Array, Array]:
    """Return the matrices with zeros for any unknown one, their Frobenius norms, and their distances δ."""
    _require(len(x.shape) == 2 and (x.shape[0] == x.shape[1] or not is_square))
    size = _lengths(_flat(x.values)) + (0 if x.unit else SHORTEST)
    distance = (BACKWARD + x.relative) * size + math.sqrt(math.prod(x.shape)) * _worst(x)
    is_known = np.isfinite(distance)
    return x.values if is_known.all() else np.where(is_known[:, None, None], x.values, 0), size, distance


def _inverses(matrices: Array) -> Array:
    """Invert each matrix. NumPy gives up a whole stack for one that is singular, and here that one is NaN."""
    with suppress(np.linalg.LinAlgError):
        return np.linalg.inv(matrices)
    inverses = np.full(matrices.shape, np.nan, matrices.dtype)
    if len(matrices) > 1:
        for half in np.array_split(np.flatnonzero(np.linalg.slogdet(matrices).sign), 2):
            inverses[half] = _inverses(matrices[half])
    return inverses


def inverse(x: Enclosure) -> Enclosure:
    """With X the inverse and δ·‖X‖ < 1/2, an entry moves by at most 2δ times the lengths of its row and column of X."""
    matrices, _, distance = _for_lapack(x, is_square=True)
    inverses = _inverses(matrices)
    rows, columns = _lengths(inverses), _lengths(inverses, axis=1)
    is_regular = distance * _lengths(rows) < 0.5
    inverses[~is_regular] = np.nan
    return Enclosure(inverses, (2 * distance[:, None] * rows)[:, :, None] * columns[:, None, :])


def singular_values(x: Enclosure) -> Enclosure:
    matrices, _, distance = _for_lapack(x)
    return Enclosure(np.linalg.svd(matrices, compute_uv=False), distance[:, None])


def norm(x: Enclosure, axis: int | None = None) -> Enclosure:
    """Return a matrix's operator norm, or lengths of vectors. MᵀM keeps the digits of the largest singular value."""
    if len(x.shape) == 1 or axis is not None:
        return frobenius(x, axis)
    matrices, _, distance = _for_lapack(x)
    gram = matrices.mT @ matrices if x.shape[0] >= x.shape[1] else matrices @ matrices.mT
    return Enclosure(np.sqrt(np.linalg.eigvalsh(gram)[:, -1]), distance, math.prod(x.shape) * EPSILON)


def complex_eigenvalues(x: Enclosure) -> Enclosure:
    matrices, size, distance = _for_lapack(x, is_square=True)
    asymmetry = _lengths(_flat(matrices - matrices.mT))
    is_skew = asymmetry > np.minimum(2 * distance, NARROW * size)
    values, radius = np.zeros(matrices.shape[:2], complex), np.zeros(matrices.shape[:2])
    is_real = np.ones(values.shape, bool)
    values[~is_skew] = np.linalg.eigvalsh(matrices[~is_skew] if is_skew.any() else matrices)[:, ::-1]
    radius[:] = (distance + asymmetry)[:, None]
    if is_skew.any():
        values[is_skew], radius[is_skew], is_real[is_skew] = _unsymmetric(matrices[is_skew], distance[is_skew])
    return Enclosure(values, radius, on_real_axis=is_real)


def _with_conditions(matrices: Array) -> tuple[Array, Array]:
    """Return the eigenvalues, and bounds on their condition numbers.

    That of λ is the product of the n − 1 largest singular values of M − λ, over the distances from λ to the others. The
    root mean square of those singular values bounds it well enough for most small matrices. The rest need eigenvectors.
    """
    n, values = matrices.shape[1], np.zeros(matrices.shape[:2], complex)
    conditions = np.full(values.shape, np.inf)
    if n <= SMALL:
        values[:] = np.linalg.eigvals(matrices)
        squares, traces = _lengths(_flat(matrices))[:, None] ** 2, np.trace(matrices, axis1=1, axis2=2)[:, None]
        mean_square = (squares - 2 * values.real * traces + n * np.abs(values) ** 2 + NARROW * squares) / (n - 1)
        conditions = mean_square ** ((n - 1) / 2) / np.abs(values[:, None] - values[..., None] + np.eye(n)).prod(axis=1)
    if (again := ~((conditions >= 0.5) & (conditions < MILD)).all(axis=1)).any():
        values[again], vectors = np.linalg.eig(matrices[again])
        conditions[again] = _lengths(_inverses(vectors.astype(complex)))  # since the vectors have length 1
    return values, conditions


def _unsymmetric(matrices: Array, distance: Array) -> list[Array]:
    """Return the eigenvalues in order, the radii of discs that hold them, and which are surely real.

    The others come in conjugate pairs, so one is real if its disc is centred on the real axis and meets no other.
    Real parts that rounding cannot tell apart are ordered by their imaginary parts.
    """
    n, (values, conditions) = matrices.shape[1], _with_conditions(matrices)
    at_most = (2 * _lengths(_flat(matrices)) + distance) ** (1 - 1 / n) * distance ** (1 / n)  # Elsner's bound
    radius = np.fmin(n * distance[:, None] * conditions, at_most[:, None])
    apart = np.abs(values[:, :, None] - values[:, None, :])
    meets = apart <= radius[:, :, None] + radius[:, None, :]
    is_real = (values.imag == 0) & (meets.sum(axis=2) == 1)
    reach = np.where(meets, apart + radius[:, None, :], 0).max(axis=2)

    order = np.argsort(-values.real, axis=1)
    values, radius, reach, is_real = (np.take_along_axis(each, order, 1) for each in (values, radius, reach, is_real))
    is_lower = -np.diff(values.real, prepend=np.inf) > 2 * np.minimum(radius, np.roll(radius, 1, axis=1))
    order = np.lexsort((-values.imag, is_lower.cumsum(axis=1)))
    return [np.take_along_axis(each, order, 1) for each in (values, reach, is_real)]


def eigenvalues(x: Enclosure) -> Enclosure:
    found = complex_eigenvalues(x)
    if (np.abs(found.values.imag) > found.absolute).any():
        raise InputError("a matrix that is not symmetric has complex eigenvalues: take their abs, real or imag")
    return replace(found, values=found.values.real.copy(), on_real_axis=False)
