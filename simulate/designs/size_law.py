"""Rows are independent. A row's size has a law of the user's own, and given its size the row is uniform."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import ClassVar

from ..fields.field import Field
from ..kernels.sampler import RowSampler
from .design import Parameter
from .row_law import RowLaw
from .sizes import Sizes


@dataclass(frozen=True)
class SizeLaw(RowLaw):
    name = "size_law"
    label = "random size"
    own_keys: ClassVar = {"sizes": Parameter("law", "for size_law: a formula in j, the weight of the size j", None)}

    sizes: Sizes

    @property
    def sampler(self) -> RowSampler:
        return self.sizes.sampler

    @property
    def is_rounded(self) -> bool:
        return self.sizes.is_rounded

    @property
    def notes(self) -> list[str]:
        written = self.sizes.name
        if not written.isdigit():
            return []
        return [f"sizes={written} gives every size the same weight. For the size {written} alone, write j=={written}."]

    @cached_property
    def _law(self) -> dict[int, Fraction]:
        return {j: probability for j, probability in enumerate(self.sizes.probabilities) if probability}

    @cached_property
    def density(self) -> Fraction:
        return sum((j * probability for j, probability in self._law.items()), Fraction(0)) / self.n

    @cached_property
    def pair_probability(self) -> Fraction:
        pairs = sum((j * (j - 1) * probability for j, probability in self._law.items()), Fraction(0))
        return pairs / max(1, self.n * (self.n - 1))

    @property
    def row_sum(self) -> int | None:
        return min(self._law) if len(self._law) == 1 else None

    def why_never_full_rank(self, field: Field) -> str | None:
        if self.n > 1 and set(self._law) <= {0, self.n}:
            return "every row is empty or full"
        if field.characteristic and all(j % field.characteristic == 0 for j in self._law):
            return f"every size is a multiple of {field.characteristic}, so the all-ones vector is in the kernel"
        return super().why_never_full_rank(field)

    def row_probability(self, size: int) -> Fraction:
        return self.sizes.probabilities[size] / math.comb(self.n, size)
