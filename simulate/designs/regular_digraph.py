"""A square matrix whose rows and columns all sum to k, approximately uniform."""

from dataclasses import dataclass

from ..kernels import Array
from .design import RowsOfSizeK


@dataclass(frozen=True)
class RegularDigraph(RowsOfSizeK):
    name = "regular_digraph"
    label = "regular digraph"
    is_square = True

    @property
    def has_rows_needed(self) -> bool:
        """The rows needed are n, or else unknown."""
        return True

    def draw(self, seed: int, trial: int, N: int) -> Array:
        from .switch_chain import regular_rows

        return regular_rows(self.key(seed), trial, self.n, self.k, self.is_symmetric)[:N]
