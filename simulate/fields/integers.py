"""Linear algebra over the integers, by FLINT."""

from typing import Any

import numpy as np
from flint import fmpz_mat

from ..kernels import Array

CANDIDATES = 16  # the dimension of the part of the kernel in which a short vector is sought


def flint_matrix(A: Array) -> Any:
    return fmpz_mat(*A.shape, A.ravel().tolist())


def short_kernel_vector(A: Array) -> list[Any]:
    """FLINT's kernel vectors K span only a sublattice. With H the Hermite form of K, K·H⁻¹ spans all of it."""
    space, nullity = flint_matrix(A).nullspace()
    count = min(nullity, CANDIDATES)
    K = flint_matrix(np.array([[int(space[i, j]) for j in range(count)] for i in range(A.shape[1])], object))
    H = flint_matrix(np.array(K.hnf().tolist()[:count], object))
    lattice, _ = H.transpose().solve(K.transpose()).numer_denom()
    vectors: list[list[Any]] = lattice.lll().tolist()
    return min(vectors, key=lambda vector: sum(value * value for value in vector))
