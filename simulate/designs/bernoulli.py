"""D_p: each entry is 1 with probability p, independently."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
from flint import arb

from ..fields.field import Field
from ..kernels import Array
from ..kernels.sampler import RowSampler, coins
from ..theory.balls import ball
from ..theory.probability import Probability, euler_product
from .density import as_drawn
from .moves import redraw_entries
from .row_law import PlantableRows


@dataclass(frozen=True)
class Bernoulli(PlantableRows):
    name = "bernoulli"
    label = "Bernoulli"
    has_independent_entries = True
    moves = (redraw_entries,)

    p: Fraction

    @property
    def density(self) -> Fraction:
        return self.p

    @cached_property
    def sampler(self) -> RowSampler:
        return coins(self.n, as_drawn(self.p))

    @property
    def pair_probability(self) -> Fraction:
        return self.p**2

    @property
    def has_uniform_rows(self) -> bool:
        return self.p == Fraction(1, 2)

    def lower_bound(self, field: Field, N: int) -> Probability:
        """Over any field, a row stays in a proper subspace with probability at most max(p, 1 − p)."""
        return euler_product(max(self.p, 1 - self.p), self.n, N)

    def row_probability(self, size: int) -> Fraction:
        return self.p**size * (1 - self.p) ** (self.n - size)

    def miss_probability(self, width: int) -> Fraction:
        return (1 - self.p) ** width

    def patterns_on(self, width: int) -> list[float]:
        one, zero = float(self.p), float(1 - self.p)
        return [one**m * zero ** (width - m) for m in range(width + 1)]

    def even_probabilities(self) -> Array:
        probabilities = (1 + float(1 - 2 * self.p) ** np.arange(1, self.n + 1)) / 2
        probabilities[0] = 1 - self.p  # the line above cancels as p nears 1
        return probabilities

    def power_sums(self, most: int) -> tuple[arb, list[arb]]:
        p, q = ball(self.p), ball(1 - self.p)
        zero = q**self.n
        return zero, [(p**m + q**m) ** self.n - zero**m for m in range(most + 1)]
