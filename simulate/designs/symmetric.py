"""A symmetric matrix with Bernoulli(p) entries on and above the diagonal. With a zero diagonal, the graph G(n, p)."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import ClassVar

import numpy as np

from ..fields.field import Field
from ..kernels import Array
from ..kernels.sampler import coins
from ..theory.probability import Probability, odd_euler_product
from .density import as_drawn
from .design import Design, Parameter
from .moves import redraw_pairs


@dataclass(frozen=True)
class Symmetric(Design):
    name = "symmetric"
    label = "symmetric"
    is_square = True
    is_symmetric = True
    moves = (redraw_pairs,)
    own_keys: ClassVar = {"diagonal": Parameter("flag", "for symmetric: false makes the diagonal zero", True)}

    p: Fraction
    diagonal: bool

    @property
    def density(self) -> Fraction:
        return self.p if self.diagonal else self.p * Fraction(self.n - 1, self.n)

    @property
    def pair_probability(self) -> Fraction:
        return self.p**2 if self.diagonal else self.p**2 * Fraction(max(0, self.n - 2), self.n)

    @cached_property
    def _upper_triangle(self) -> Array:
        from ..kernels.bits import pack

        return pack(~np.tri(self.n, k=-1 if self.diagonal else 0, dtype=bool))

    def stack(self, seed: int, trials: Array, N: int) -> Array:
        from ..kernels.patterns import transposes
        from ..kernels.rows import stack_of_trials

        upper = stack_of_trials(coins(self.n, as_drawn(self.p)), self.key(seed), trials, self.n) & self._upper_triangle
        whole: Array = upper | transposes(upper, self.n)
        return whole

    def why_never_full_rank(self, field: Field) -> str | None:
        if field.characteristic == 2 and not self.diagonal and self.n % 2:
            return "n is odd, and with a zero diagonal the rank is even"
        return super().why_never_full_rank(field)

    def full_rank_probability(self, field: Field, N: int) -> Probability | None:
        """Return MacWilliams's ∏ (1 − 2^(−j)) over the odd j ≤ n, for p = 1/2 in characteristic 2."""
        known = super().full_rank_probability(field, N)
        if known or field.characteristic != 2 or self.p != Fraction(1, 2):
            return known
        return odd_euler_product(self.n)
