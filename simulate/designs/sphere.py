"""Independent rows, uniform on the sphere of radius √n."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ..kernels import Array
from .design import Design
from .entry_kind import EntryKind
from .moves import unused_trials


@dataclass(frozen=True)
class Sphere(Design):
    name = "sphere"
    label = "spherical rows"
    entry_kind = EntryKind.REALS
    second_moment = Fraction(1), Fraction(0)

    def matrices(self, seed: int, trials: Array, N: int) -> Array:
        from ..kernels.variates import real_matrices

        return _onto_sphere(real_matrices(self.key(seed), trials, N, self.n, math.inf))

    def _turned(self, matrices: Array, size: float, seed: int, rng: "np.random.Generator") -> Array:
        """Turn each row toward a fresh one. The law of that step depends on its angle alone, so it is reversible."""
        fresh = self.matrices(seed, unused_trials(rng, len(matrices)), matrices.shape[1])
        return _onto_sphere(math.sqrt(1 - size**2) * matrices + size * fresh)

    moves = (_turned,)


def _onto_sphere(rows: Array) -> Array:
    rows /= np.sqrt(np.square(rows).mean(axis=2, keepdims=True))
    return rows
