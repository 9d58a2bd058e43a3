"""Independent rows, uniform on the sphere of radius √n."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ..kernels import Array
from .design import Design
from .entry_kind import EntryKind
from .moves import redraw_rows


@dataclass(frozen=True)
class Sphere(Design):
    name = "sphere"
    label = "spherical rows"
    entry_kind = EntryKind.REALS
    moves = (redraw_rows,)
    second_moment = Fraction(1), Fraction(0)

    def matrices(self, seed: int, trials: Array, N: int) -> Array:
        from ..kernels.variates import real_matrices

        rows = real_matrices(self.key(seed), trials, N, self.n, math.inf)
        rows /= np.sqrt(np.square(rows).mean(axis=2, keepdims=True))
        return rows
