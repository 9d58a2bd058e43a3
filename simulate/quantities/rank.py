"""How many rows a trial needs to reach rank n. That one number tells whether it has full rank at every N."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import ClassVar

import numpy as np

from .. import limits
from ..designs.design import Design
from ..designs.entry_kind import BITS, EXACT, EntryKind
from ..engine.experiment import Columns, Experiment
from ..engine.store import Store
from ..fields.field import UNDECIDED, Field
from ..kernels import Array
from .quantity import Cell, Quantity
from .stack import OfMatrix, Stack

SPARE_ROWS = 8
STACK_WORDS = 2**16


@dataclass(frozen=True)
class RowsNeeded(Experiment):
    """Stores the column `rows_needed`, masked where `max_rows` rows did not reach rank n."""

    kind: ClassVar[str] = "rank"
    design: Design
    field: Field
    max_rows: int
    seed: int

    @property
    def memory(self) -> float:
        design, N = self.design, 3.0 * self.design.n
        if design.sampler is None and design.density is not None:  # all rows are held, until no column is constant
            rarer = max(1e-9, float(min(design.density, 1 - design.density)))
            N = max(N, min(self.max_rows, 2 * math.log(design.n) / rarer))
        return rank_memory(design, self.field, design.rows or int(N))

    def run(self, trials: range) -> Columns:
        design, needed = self.design, np.full(len(trials), UNDECIDED, np.int32)
        if design.sampler is not None and trials.step == 1:
            self.field.run_trials(design.sampler, design.key(self.seed), trials.start, self.max_rows, needed)
        # The other trials are drawn again and again, with twice the rows, until those are enough.
        most = design.rows or self.max_rows
        N, numbers = min(most, design.rows or design.n + SPARE_ROWS), np.arange(trials.start, trials.stop, trials.step)
        while (is_open := needed == UNDECIDED).any():
            found = in_stacks(partial(design.rows_needed, self.field, self.seed), numbers[is_open], N, design.n)
            needed[is_open] = np.where((found == 0) & (most > N), UNDECIDED, found)
            N = min(most, 2 * N)
        return {"rows_needed": np.ma.masked_array(needed, needed == 0)}


def rank_memory(design: Design, field: Field, N: int) -> float:
    """An elimination holds bits over R and F2, and else words. Peeling sets up to k/20 of the columns aside."""
    n = design.n
    if design.sampler is not None and field.peels(design.sampler):
        return 2 * n * (n * design.sampler.k / 20) / 8 + 100 * N
    is_in_words = not design.entry_kind & BITS or design.is_ranked_one_by_one or field.characteristic > 2
    return 8 * n * (N + n) if is_in_words else 3 * N * n / 8


def in_stacks(ask: Callable[[Array, int], Array], trials: Array, N: int, n: int) -> Array:
    """Call `ask(some trials, N)` on so few trials at a time that their packed matrices stay in the cache."""
    count = max(1, STACK_WORDS // (N * math.ceil(n / 64) + n))
    return np.concatenate([ask(trials[start : start + count], N) for start in range(0, len(trials), count)])


def cut_off(cell: Cell) -> int:
    """Return the most rows that a trial draws. Usually that does not depend on N, so all N share their trials."""
    design, N, max_rows = cell.design, cell.get("N") or 0, cell.get("max_rows")
    if design.rows:
        return design.rows
    if design.why_never_full_rank(cell["field"]):
        return min(max_rows or 2 * design.n, 2 * design.n)
    usual = max(1_000 if design.pattern.sampler is None else 10_000, 100 * design.n)
    enough_for_N = usual if usual >= N else 10 ** math.ceil(math.log10(N))
    return int(max_rows or enough_for_N)


class RowsNeededQuantity(Quantity):
    keys: ClassVar[tuple[str, ...]] = "field", "max_rows"

    def experiment(self, cell: Cell) -> RowsNeeded:
        cell.design.check_entries(EXACT, "exact rank")
        if cell.design.n > limits.COLUMNS and not cell["field"].peels(cell.design.sampler):
            limits.require_columns(cell.design.n)
        if cell.design.rows and cell.get("N"):
            cell.design.check_rows(cell["N"])
        if cell.design.entry_kind is EntryKind.ELEMENTS or cell["field"].characteristic > 2:
            cell["field"].check_columns(cell.design.n)
        return RowsNeeded(cell.design, cell["field"], cut_off(cell), cell["seed"])

    def values(self, cell: Cell, stored: Columns, store: Store) -> Array:
        needed = stored["rows_needed"].astype(float)
        if cell.design.why_never_full_rank(cell["field"]):
            needed[np.isnan(needed)] = np.inf
        return needed

    def censored_above(self, cell: Cell) -> float:
        return max(cut_off(cell), cell.design.n - 1)

    def why_undefined(self, cell: Cell) -> str | None:
        if cell.design.has_rows_needed:
            return None
        return f"a matrix of {cell.design.name} is not the start of a longer one: use full_rank at each N"

    def limits(self, cell: Cell, store: Store | None) -> tuple[float, float]:
        return cell.design.n, math.inf

    def exact_mean(self, cell: Cell) -> Fraction | float | None:
        design, field = cell.design, cell["field"]
        return math.inf if design.why_never_full_rank(field) else design.mean_rows_needed(field)

    def seconds(self, cell: Cell) -> float:
        design, field = cell.design, cell["field"]
        if design.n > limits.COLUMNS:  # it is peeled
            return 1e-5 * design.n
        n, has_elements = design.n, design.entry_kind is EntryKind.ELEMENTS
        p = 1 / 2 if design.density is None or has_elements else design.density
        sparseness = min(100, 1 / max(float(min(p, 1 - p)), 0.001)) / 2
        by_bits = 1e-6 * (1 + (n / 48) ** 2) * sparseness**0.5 * field.relative_cost
        by_words = 1e-10 * n**3 if field.characteristic > 2 or has_elements else 0
        in_python = 1e-4 + 2e-8 * n * n if design.is_ranked_one_by_one else 0
        return float(by_bits + by_words + in_python)


class FullRank(OfMatrix):
    keys = "field", "max_rows", "N"
    entry_kinds = EXACT

    def of(self, stack: Stack) -> Array:
        return stack.design.have_full_rank(stack.matrices, stack.field)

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
