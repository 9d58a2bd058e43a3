"""Random steps that preserve a design's law, by which splitting explores a rare event.

A move takes a stack of matrices and a size from 0 to 1, and returns a new stack. It must be reversible: if A has the
design's law and moves to B, then (A, B) has the law of (B, A). Rejecting the steps that leave a set then preserves the
law given that set. Drawing some independent parts afresh is such a move.
"""

import numpy as np

from ..kernels import Array
from .design import Design


def unused_trials(rng: np.random.Generator, count: int) -> Array:
    """Return the numbers of trials that no run reaches, whose streams serve as fresh randomness."""
    return rng.integers(2**48, 2**62) + np.arange(count)


def _places(parts: int, count: int, size: float, rng: np.random.Generator) -> tuple[Array, Array]:
    """Choose about a share `size` of the parts of each of `count` matrices. A part may be chosen twice."""
    return np.arange(count)[:, None], rng.integers(parts, size=(count, max(1, round(size * parts))))


def redraw_rows(design: Design, matrices: Array, size: float, seed: int, rng: np.random.Generator) -> Array:
    index, rows = _places(matrices.shape[1], len(matrices), size, rng)
    fresh = design.matrices(seed, unused_trials(rng, 1), rows.size)
    moved = matrices.astype(np.result_type(matrices, fresh))  # a plug-in may return integers now, and floats later
    moved[index, rows] = fresh.reshape(*rows.shape, design.n)
    return moved


def redraw_entries(design: Design, matrices: Array, size: float, seed: int, rng: np.random.Generator) -> Array:
    index, places = _places(matrices[0].size, len(matrices), size, rng)
    fresh = design.matrices(seed, unused_trials(rng, 1), -(-places.size // design.n))
    moved = matrices.reshape(len(matrices), -1).copy()
    moved[index, places] = fresh.ravel()[: places.size].reshape(places.shape)
    return moved.reshape(matrices.shape)


def redraw_pairs(design: Design, matrices: Array, size: float, seed: int, rng: np.random.Generator) -> Array:
    """Draw some entries of a symmetric matrix afresh, each with its mirror image."""
    index, places = _places(design.n**2, len(matrices), size, rng)
    rows, columns = np.divmod(places, design.n)
    fresh, moved = design.matrices(seed, unused_trials(rng, len(matrices)), design.n), matrices.copy()
    moved[index, rows, columns] = moved[index, columns, rows] = fresh[index, rows, columns]
    return moved
