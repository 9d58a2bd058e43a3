"""Columns are independent, and uniform over those with `column_size` ones."""

from dataclasses import dataclass
from fractions import Fraction
from typing import ClassVar

from .. import limits
from ..errors import EmptyDesignError
from ..fields.field import Field
from ..kernels import Array
from ..kernels.sampler import subsets
from .design import Design, Parameter


@dataclass(frozen=True)
class FixedColumn(Design):
    name = "fixed_column"
    label = "fixed column size"
    own_keys: ClassVar = {
        "column_size": Parameter("whole", "for fixed_column: the ones in a column", 3, 1, limits.ROWS)
    }

    column_size: int
    N: int | None

    def __post_init__(self) -> None:
        if self.N is not None and self.column_size > self.N:
            raise EmptyDesignError(f"column_size = {self.column_size} is larger than N = {self.N}")

    @property
    def density(self) -> Fraction | None:
        return None if self.N is None else Fraction(self.column_size, self.N)

    @property
    def pair_probability(self) -> Fraction | None:
        return None if self.density is None else self.density**2

    def stack(self, seed: int, trials: Array, N: int) -> Array:
        from ..kernels.patterns import transposes
        from ..kernels.rows import stack_of_trials

        return transposes(stack_of_trials(subsets(N, self.column_size), self.key(seed), trials, self.n), N)

    def why_never_full_rank(self, field: Field) -> str | None:
        if self.n == self.N and field.characteristic and self.column_size % field.characteristic == 0:
            return f"column_size is a multiple of {field.characteristic}, so the n rows sum to zero"
        return super().why_never_full_rank(field)
