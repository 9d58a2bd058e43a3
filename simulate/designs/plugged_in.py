"""Independent rows from a user's function `rows(rng, count, n, p, k)`. Nothing is known of their law."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from ..engine.experiment import digest
from ..fields.field import Field
from ..kernels import Array
from ..kernels.keys import generator
from ..plugins import Plugin
from .design import Design


@dataclass(frozen=True)
class PluggedInRows(Design):
    is_user_code = True

    p: Fraction
    k: int
    plugin: Plugin

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.plugin.name

    @property
    def family(self) -> Plugin:
        return self.plugin

    @cached_property
    def stream_name(self) -> str:
        return digest(replace(self.plugin, neighbours=None))

    @property
    def density(self) -> Fraction:
        """The one that it was asked for, which it need not have."""
        return self.p

    def why_never_full_rank(self, field: Field) -> None:
        return None

    def draw(self, seed: int, trial: int, N: int) -> Array:
        from ..kernels.bits import pack

        # Batches have one size whatever N is, so that a shorter matrix is the start of a longer one.
        count = min(self.n + 16, 1024)
        rng, batches = generator(self.key(seed), trial), []
        with self.plugin.blamed(trial):
            for _ in range(math.ceil(N / count)):
                rows = np.asarray(self.plugin.function(rng, count, self.n, float(self.p), self.k))
                if rows.shape != (count, self.n):
                    raise ValueError(f"it returned the shape {rows.shape}, not (count, n) = {count, self.n}")
                if not ((rows == 0) | (rows == 1)).all():
                    raise ValueError("it returned entries other than 0 and 1")
                batches.append(pack(rows))
        return np.concatenate(batches)[:N]
