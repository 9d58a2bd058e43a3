"""A law of the sizes 0, …, n, which is the value of a design's key of the kind `law`."""

import hashlib
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Self

from ..errors import InputError
from ..kernels.sampler import RowSampler, sized_subsets
from ..theory.reals import Rounded


@dataclass(frozen=True, eq=False)
class Sizes:
    """The probabilities of the sizes 0, …, n. They decide the trials, however they were written."""

    name: str
    probabilities: tuple[Fraction, ...] = field(repr=False)
    is_rounded: bool  # whether a weight was irrational

    @classmethod
    def of(cls, name: str, weights: list[Fraction]) -> Self:
        for j, weight in enumerate(weights):
            if weight < 0:
                raise InputError(f"sizes must give no negative weight, but {name} does at j = {j}")
        total = sum(weights)
        if total == 0:
            raise InputError(f"sizes must give some j from 0 to n = {len(weights) - 1} a weight above 0, unlike {name}")
        is_rounded = any(isinstance(weight, Rounded) for weight in weights)
        return cls(name, tuple(weight / total for weight in weights), is_rounded)

    @cached_property
    def sampler(self) -> RowSampler:
        return sized_subsets(self.probabilities)

    @cached_property
    def content(self) -> str:
        return hashlib.sha256(self.sampler.digits.astype("<u8").tobytes()).hexdigest()

    def __str__(self) -> str:
        return self.content  # in the keys of streams
