"""How many rows a trial needs to reach rank n. That one number tells whether it has full rank at every N."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import ClassVar

import numpy as np

from ..designs.design import Design
from ..engine.experiment import Columns, Experiment
from ..engine.store import Store
from ..fields.field import UNDECIDED, Field
from ..kernels import Array
from .quantity import Cell, Quantity


@dataclass(frozen=True)
class RowsNeeded(Experiment):
    """The column `rows_needed`, masked where `max_rows` rows did not reach rank n."""

    kind: ClassVar[str] = "rank"
    design: Design
    field: Field
    max_rows: int
    seed: int

    def run(self, trials: range) -> Columns:
        design, needed = self.design, np.full(len(trials), UNDECIDED, np.int32)
        if design.sampler is not None and trials.step == 1:
            self.field.run_trials(design.sampler, design.key(self.seed), trials.start, self.max_rows, needed)
        for index in np.flatnonzero(needed == UNDECIDED):
            needed[index] = self._from_drawn_rows(trials[index])
        return {"rows_needed": np.ma.masked_array(needed, needed == 0)}

    def _from_drawn_rows(self, trial: int) -> int:
        n = self.design.n
        most = min(self.max_rows, n) if self.design.is_square else self.max_rows
        N = n + 16
        while True:
            needed = self.field.rows_needed(self.design.draw(self.seed, trial, min(N, most)), n)
            if needed or most <= N:
                return needed
            N *= 2


def cut_off(cell: Cell) -> int:
    """The most rows that a trial draws. The usual number does not depend on N, so runs with other N share trials."""
    design, N, max_rows = cell.design, cell.get("N") or 0, cell.get("max_rows")
    if design.is_square:
        return design.n
    if design.why_never_full_rank(cell["field"]):
        return min(max_rows or 2 * design.n, 2 * design.n)
    usual = max(1_000 if design.sampler is None else 10_000, 100 * design.n)
    return int(max_rows or (usual if usual >= N else 10 ** math.ceil(math.log10(N))))


class RowsNeededQuantity(Quantity):
    keys: ClassVar[tuple[str, ...]] = "field", "max_rows"

    def experiment(self, cell: Cell) -> RowsNeeded:
        if cell.design.is_square and cell.get("N"):
            cell.design.check_rows(cell["N"])
        return RowsNeeded(cell.design, cell["field"], cut_off(cell), cell["seed"])

    def values(self, cell: Cell, stored: Columns, store: Store) -> Array:
        needed = stored["rows_needed"].astype(float)
        if cell.design.why_never_full_rank(cell["field"]):
            needed[np.isnan(needed)] = np.inf
        return needed

    def censored_above(self, cell: Cell) -> float:
        return max(cut_off(cell), cell.design.n - 1)

    def limits(self, cell: Cell, store: Store | None) -> tuple[float, float]:
        return cell.design.n, math.inf

    def exact_mean(self, cell: Cell) -> Fraction | float | None:
        design, field = cell.design, cell["field"]
        return math.inf if design.why_never_full_rank(field) else design.mean_rows_needed(field)

    def seconds(self, cell: Cell) -> float:
        n, p = cell.design.n, cell.design.density
        sparseness = min(100, 1 / max(float(min(p, 1 - p)), 0.001)) / 2
        return float(1e-6 * (1 + (n / 48) ** 2) * sparseness**0.5 * cell["field"].relative_cost)


class FullRank(Quantity):
    keys = "field", "max_rows", "N"

    def experiment(self, cell: Cell) -> Experiment:
        return ROWS_NEEDED.experiment(cell)

    def values(self, cell: Cell, stored: Columns, store: Store) -> Array:
        needed = ROWS_NEEDED.values(cell, stored, store)
        cut_off_early = np.isnan(needed) & (cut_off(cell) < cell["N"])
        return np.where(cut_off_early, np.nan, needed <= cell["N"])

    def exact_mean(self, cell: Cell) -> Fraction | None:
        probability = cell.design.full_rank_probability(cell["field"], cell["N"])
        return None if probability is None else probability.number

    def seconds(self, cell: Cell) -> float:
        return ROWS_NEEDED.seconds(cell)


ROWS_NEEDED = RowsNeededQuantity("rows_needed", "integer", "rows needed", least=1)
FULL_RANK = FullRank("full_rank", "event", r"$\mathrm{rank}(A) = n$")
OFFERED = ROWS_NEEDED, FULL_RANK
