"""The rank of the first N rows, whatever it is."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ..designs.design import Design
from ..designs.entry_kind import EXACT, EntryKind
from ..engine.experiment import Columns, Experiment
from ..engine.store import Store
from ..fields.field import Field
from ..kernels import Array
from .quantity import Cell
from .rank import ROWS_NEEDED, in_stacks, rank_memory
from .stack import OfMatrix, Stack


@dataclass(frozen=True)
class Ranks(Experiment):
    kind = "ranks"

    design: Design
    field: Field
    N: int
    seed: int

    @property
    def memory(self) -> float:
        """FLINT is given a list, and makes its own copies."""
        for_flint = 32 * self.N * self.design.n if self.field.characteristic == 0 else 0
        return rank_memory(self.design, self.field, self.N) + for_flint

    def run(self, trials: range) -> Columns:
        ranks = in_stacks(partial(self.design.ranks, self.field, self.seed), np.array(trials), self.N, self.design.n)
        return {"rank": ranks.astype(np.int32)}


class OfRank(OfMatrix):
    """A function of the rank. Its experiment draws and eliminates in one step, which is faster than `of`."""

    keys = "field", "N"
    entry_kinds = EXACT

    def from_rank(self, rank: Array, N: int, n: int) -> Array:
        return rank

    def at_rank(self, cell: Cell, rank: Array) -> Array:
        return self.from_rank(rank, cell["N"], cell.design.n)

    def of(self, stack: Stack) -> Array:
        return self.from_rank(stack.design.ranks_of(stack.matrices, stack.field), stack.N, stack.design.n)

    def experiment(self, cell: Cell) -> Ranks:
        cell.design.check_entries(EXACT, "exact rank")
        if not cell["field"].peels(cell.design.sampler):
            cell.design.check_rows(cell["N"])
        if cell.design.entry_kind is EntryKind.ELEMENTS or cell["field"].characteristic != 2:
            cell.design.check_dense(cell["N"])
            cell["field"].check_columns(cell.design.n)
        return Ranks(cell.design, cell["field"], cell["N"], cell["seed"])

    def values(self, cell: Cell, stored: Columns, store: Store) -> Array:
        return self.at_rank(cell, stored["rank"])

    def limits(self, cell: Cell, store: Store | None) -> tuple[float, float]:
        possible = self.at_rank(cell, np.arange(min(cell["N"], cell.design.n) + 1))
        return int(possible.min()), int(possible.max())

    def seconds(self, cell: Cell) -> float:
        """Over R, FLINT finds a rank that falls short by more than 1. That is common unless entries are uniform."""
        N, n = cell["N"], cell.design.n
        needs_flint = cell["field"].characteristic == 0 and not cell.design.has_uniform_rows
        return float(ROWS_NEEDED.seconds(cell) + 1e-8 * N + (2e-5 + 1e-7 * N * n if needs_flint else 0))


class Corank(OfRank):
    def from_rank(self, rank: Array, N: int, n: int) -> Array:
        return n - rank


class IndependentRows(OfRank):
    def from_rank(self, rank: Array, N: int, n: int) -> Array:
        return np.equal(rank, N)


OFFERED = (
    OfRank("rank", "integer", r"$\mathrm{rank}(A)$", least=0),
    Corank("corank", "integer", r"$n - \mathrm{rank}(A)$", least=0),
    IndependentRows("independent_rows", "event", r"$\mathrm{rank}(A) = N$"),
)
