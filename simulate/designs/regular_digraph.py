"""A square matrix whose rows and columns all sum to k, approximately uniform."""

from dataclasses import dataclass
from fractions import Fraction
from typing import ClassVar

from ..kernels import Array
from ..theory.probability import pair_in_subset
from .design import Design


@dataclass(frozen=True)
class RegularDigraph(Design):
    name = "regular_digraph"
    label = "regular digraph"
    is_square = True
    is_symmetric: ClassVar[bool] = False

    k: int

    @property
    def density(self) -> Fraction:
        return Fraction(self.k, self.n)

    def draw(self, seed: int, trial: int, N: int) -> Array:
        from .switch_chain import regular_rows

        return regular_rows(self.key(seed), trial, self.n, self.k, self.is_symmetric)[:N]

    @property
    def row_sum(self) -> int:
        return self.k

    @property
    def pair_probability(self) -> Fraction:
        return pair_in_subset(self.n, self.k)
