"""A quantity at one cell, as a worker reads it from matrices that were moved, and so belong to no trial."""

from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..designs.design import Design, packed_sets
from ..engine.experiment import Columns, Experiment, as_columns
from ..engine.store import Store
from ..errors import InputError
from ..formulas.discrete import Discrete
from ..formulas.floats import Floats
from ..formulas.spans import Span
from ..kernels import Array
from ..optimize.estimates import Estimates
from ..optimize.trials import Optimize
from ..quantities.formula import MatrixFormula
from ..quantities.plugged_in import PluggedInQuantity, PluginValues
from ..quantities.quantity import Cell, Quantity
from ..quantities.stack import OfMatrix, Stack

FEW_COLUMNS = 8  # they fit in a byte


@dataclass(frozen=True)
class HeldSets(Design):
    """Stands in for a design of sets in an experiment. Its trials are given matrices, in place of fresh ones."""

    law: Design
    held: Array = field(compare=False)

    def stack(self, seed: int, trials: Array, N: int) -> Array:
        rows: Array = self.held[trials % len(self.held)]
        return rows

    @property
    def density(self) -> Fraction | None:
        return self.law.density

    @property
    def pair_probability(self) -> Fraction | None:
        return self.law.pair_probability


class Recomputed(Store):
    """Stands in for the store in a worker, where a quantity reads the optimum of its objective."""

    def __init__(self) -> None:
        self._found: dict[str, Columns] = {}

    def read(self, experiment: Experiment, stop: int, start: int = 0) -> Columns:
        if experiment.identity not in self._found:
            self._found[experiment.identity] = experiment.run(range(start, stop))
        return self._found[experiment.identity]


class CellKeys(dict[str, Any]):
    """The keys of a cell that one quantity reads. Unlike a point of the grid, a worker can load it quickly."""

    @property
    def design(self) -> Any:
        return self["design"]


@dataclass(frozen=True)
class Term:
    quantity: Quantity
    cell: Any  # its CellKeys
    source: Any  # the experiment that gives it in plain trials

    @classmethod
    def at(cls, quantity: Quantity, cell: Cell) -> Self:
        """Refuse a quantity that the matrix does not decide, since a rare event in it may have no rare matrix."""
        source = quantity.experiment(cell)
        if type(source) in (Estimates, Optimize):
            if not cell["objective"].is_fixed or cell["noise"]:
                raise InputError(f"{quantity.name} needs a fixed objective without noise, since only the matrix moves")
        elif isinstance(quantity, PluggedInQuantity):
            if quantity.draws_from_rng or not isinstance(source, PluginValues):
                raise InputError(f"{quantity.name} must leave rng, b, f and chosen alone, since only the matrix moves")
            quantity = replace(quantity, plugin=source.quantity)
        elif not isinstance(quantity, OfMatrix) and not isinstance(source, MatrixFormula):
            raise InputError(f"{quantity.name} cannot be read from a given matrix of N rows")
        keys = CellKeys({key: cell[key] for key in ("N", "seed", *quantity.keys)}, design=cell.design)
        return cls(quantity, keys, source)

    @property
    def content(self) -> list[str]:
        return [self.quantity.name, self.source.identity]

    @cached_property
    def _store(self) -> Store:
        return Recomputed()

    def values(self, stack: Stack) -> Array:
        if not isinstance(self.quantity, OfMatrix):
            return self.quantity.values(self.cell, self._columns(stack), self._store)
        return self.quantity.of(replace(stack, field=self.cell["field"]) if "field" in self.cell else stack)

    def operand(self, stack: Stack) -> Discrete | Floats:
        """Return its values with their rounding errors, so that a tie is judged as in a plain trial."""
        quantity, cell = self.quantity, self.cell
        values = np.asarray(self.values(stack), object if quantity.may_outgrow_floats else float)
        if quantity.kind in ("event", "integer"):
            return Discrete.measured(values, Span())
        stored = self._columns(stack)
        radius = quantity.rounding(cell, values, stored)
        if quantity.has_wide_errors:
            return Floats(values, radius)
        return Floats.measured(values, radius, quantity.is_coarse(cell, radius, stored))

    def _columns(self, stack: Stack) -> Columns:
        """Return what the source would store of these matrices."""
        if isinstance(self.quantity, OfMatrix):
            return self.quantity.columns(stack)
        if self.source.identity not in stack.shared:
            is_formula = isinstance(self.source, MatrixFormula)
            stack.shared[self.source.identity] = self.source.of(stack) if is_formula else self._of_samples(stack)
        columns: Columns = stack.shared[self.source.identity]
        return columns

    def _of_samples(self, stack: Stack) -> Columns:
        def holding(rows: Array) -> Any:
            return replace(self.source, design=HeldSets(stack.design.n, stack.design, rows))

        rows = _packed(stack)
        if isinstance(self.source, Estimates):
            return dict(holding(rows).run(range(len(rows))))
        # An optimizer breaks ties by the streams of the number that travels with each matrix.
        return as_columns([holding(A[None]).trial(trial) for A, trial in zip(rows, stack.trials.tolist(), strict=True)])


def _packed(stack: Stack) -> Array:
    """Pack rows of zeros and ones into bits. For a few columns shifts are far faster than padding them to a word."""
    if stack.design.n > FEW_COLUMNS or stack.design.is_user_code:
        return packed_sets(stack.matrices)
    words = np.zeros((*stack.matrices.shape[:2], 1), np.uint64)
    for column in range(stack.design.n):
        words[..., 0] |= stack.matrices[..., column].astype(np.uint8) << column
    return words
