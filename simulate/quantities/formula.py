"""A part of a formula that reads arrays, such as norm(A), as a quantity; and the sources of those arrays."""

import dataclasses
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from ..designs.design import Design
from ..designs.entry_kind import NUMBERS
from ..engine.experiment import Columns, Experiment, digest
from ..engine.store import Store
from ..errors import InputError
from ..formulas.arithmetic import CONSTANTS
from ..formulas.arrays.compiler import Shape, compile_part, describe
from ..formulas.arrays.parts import ArrayNames
from ..formulas.arrays.program import ArrayProgram
from ..formulas.evaluation import free_name_nodes
from ..formulas.formula import Formula
from ..kernels import Array
from .quantity import ROUNDING, Cell, Quantity
from .stack import Stack, joined, stacks


class ArraySource:
    """Declares arrays that formulas can name. Its experiment draws them, and stores `program.columns` of them."""

    dimensions: ClassVar[Mapping[str, int]]  # of each array, by its name
    keys: ClassVar[tuple[str, ...]]  # those that decide its trials, besides the design's and the seed
    rounding: ClassVar[float] = 0.0  # the arrays' relative error. Entries that differ by less count as equal

    def shapes(self, cell: Cell) -> dict[str, Shape]:
        """Refuse a cell that has no such arrays, and else return their shapes."""
        raise NotImplementedError

    def experiment(self, cell: Cell, program: ArrayProgram) -> Experiment:
        raise NotImplementedError

    def seconds(self, cell: Cell) -> float:
        """Estimate the time to draw one trial's arrays."""
        raise NotImplementedError


@dataclass(frozen=True)
class MatrixFormula(Experiment):
    design: Design
    N: int
    seed: int
    program: ArrayProgram

    @property
    def kind(self) -> str:  # type: ignore[override]
        return "array" if self.program.shape else "formula"

    @property
    def memory(self) -> float:
        return self.program.memory

    @cached_property
    def pass_identity(self) -> str:
        """Formulas share their stacks, unless one needs much more memory than another."""
        return digest(["formula", self.design, self.N, self.seed, int(self.memory / 2**26)])

    def of(self, stack: Stack) -> Columns:
        return self.program.columns({"A": stack.matrices}, stack.is_exact)

    def run(self, trials: range) -> Columns:
        return self.run_with((), trials)[0]

    def run_with(self, others: Sequence[Any], trials: range) -> list[Columns]:
        drawn = stacks(self.design, self.N, self.seed, trials, super().memory)
        found = [[each.of(stack) for each in (self, *others)] for stack in drawn]
        return [joined(pieces) for pieces in zip(*found, strict=True)]


class TrialMatrix(ArraySource):
    dimensions: ClassVar[Mapping[str, int]] = {"A": 2}
    keys = ("N",)

    def shapes(self, cell: Cell) -> dict[str, Shape]:
        cell.design.check_entries(NUMBERS, "A")
        cell.design.check_dense(cell["N"])
        return {"A": (cell["N"], cell.design.n)}

    def experiment(self, cell: Cell, program: ArrayProgram) -> MatrixFormula:
        return MatrixFormula(cell.design, cell["N"], cell["seed"], program)

    def seconds(self, cell: Cell) -> float:
        return float(2e-5 + 1e-8 * cell["N"] * cell.design.n)


@dataclass(frozen=True)
class ArrayPart(Quantity):
    """It is named by its text. One that is `pooled` may give an array, and its value is then the entries' mean."""

    has_wide_errors = True

    formula: Formula = dataclasses.field(kw_only=True)
    arrays: ArrayNames = dataclasses.field(kw_only=True)
    source: ArraySource = dataclasses.field(kw_only=True)
    is_pooled: bool = dataclasses.field(kw_only=True, default=False)

    @cached_property
    def names(self) -> list[str]:
        """The keys, variables and constants that it reads."""
        nodes = free_name_nodes(self.formula.node)
        return list(dict.fromkeys(node.id for node in nodes if node not in self.arrays.places))

    @cached_property
    def _programs(self) -> dict[tuple[Any, ...], ArrayProgram]:
        return {}

    def reads(self, variables: Collection[str]) -> list[str]:
        return [*self.source.keys, *self.names]

    def program(self, cell: Cell) -> ArrayProgram:
        shapes = self.source.shapes(cell)
        values = {name: value for name in self.names if (value := cell.variables.get(name)) is not None}
        if missing := [name for name in self.names if name not in values and name not in CONSTANTS]:
            raise InputError(f"in {self.name}: {missing[0]} has no value, which it needs there before any trial")
        if (place := (*shapes.values(), *values.items())) not in self._programs:
            self._programs[place] = compile_part(self.formula, self.arrays, shapes, values, self.source.rounding)
        if (shape := self._programs[place].shape) and not self.is_pooled:
            advice = "reduce it by sum, mean, max or norm, or put it alone in of= for the distribution of its entries"
            raise InputError(f"{self.name} is {describe(shape)}, where a number is needed: {advice}")
        return self._programs[place]

    def experiment(self, cell: Cell) -> Experiment:
        return self.source.experiment(cell, self.program(cell))

    def values(self, cell: Cell, stored: Columns, store: Store) -> Array:
        return stored["value"]

    def rounding(self, cell: Cell, values: Array, stored: Columns) -> Array:
        """A plug-in's entry such as 1/√n was rounded before any formula saw it, so only a whole number can be exact."""
        radius: Array = np.maximum(stored["radius"], np.where(np.rint(values) == values, 0, ROUNDING * np.abs(values)))
        return radius

    def seconds(self, cell: Cell) -> float:
        return self.source.seconds(cell) + self.program(cell).seconds
