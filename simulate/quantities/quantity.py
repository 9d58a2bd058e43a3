"""What a quantity is: a value in each trial, and what is known of it beforehand."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, ClassVar, Literal, Protocol

import numpy as np

from ..designs.design import Design
from ..engine.experiment import Columns, Experiment
from ..engine.store import Store
from ..kernels import Array

ROUNDING = 1e-13  # relative, of a float that says no more of itself
FINE = 1e-6  # a rounding error this far below a difference cannot be mistaken for it


class Cell(Protocol):
    """The values of a run's keys at one point of its grid. The field, objective and optimizer are objects."""

    @property
    def design(self) -> Design: ...

    @property
    def variables(self) -> Mapping[str, Any]:
        """The values that formulas read."""

    def __getitem__(self, key: str) -> Any: ...

    def get(self, key: str) -> Any: ...

    def bound(self, varying: Any) -> Any:
        """Return the plug-in or objective `varying`, with this cell's values for the names that it reads."""


@dataclass(frozen=True)
class Quantity:
    """A subclass says which experiment gives the quantity. By default it is that experiment's column `name`."""

    keys: ClassVar[tuple[str, ...]] = ("N",)  # those that decide its trials, besides the design's and the seed
    may_outgrow_floats: ClassVar[bool] = False  # then its values are Python's integers
    may_be_infinite: ClassVar[bool] = False  # in some trials of nearly every cell, however rare they are
    has_wide_errors: ClassVar[bool] = False  # then its `rounding` may hide a real difference, or all of its digits

    name: str
    kind: Literal["event", "integer", "float"] | None  # None where only its trials tell
    label: str  # on an axis
    least: float = -math.inf  # its usual range. `limits` has that of a cell
    most: float = math.inf

    def reads(self, variables: Collection[str]) -> list[str]:
        """Return its keys, and those of the user's variables that decide its trials."""
        return list(self.keys)

    @property
    def draws_from_rng(self) -> bool:
        """Tell whether it is a plug-in that may draw random numbers of its own, which no other quantity sees."""
        return False

    def as_seen(self, chunks: Iterable[Columns]) -> "Quantity":
        """Return the quantity with the kind that these trials show."""
        return self

    def experiment(self, cell: Cell) -> Experiment:
        raise NotImplementedError

    def references(self, cell: Cell) -> list[Experiment]:
        """Return experiments of one trial that `values` reads too, such as the optimum of a fixed objective."""
        return []

    def values(self, cell: Cell, stored: Columns, store: Store) -> Array:
        """Return its values from the experiment's columns, with NaN where a trial leaves one unknown."""
        return stored[self.name]

    def censored_above(self, cell: Cell) -> float:
        """Return a number that every unknown value exceeds."""
        return -math.inf

    def rounding(self, cell: Cell, values: Array, stored: Columns) -> Array | float:
        """Return how far rounding may have moved each value of a float quantity."""
        return ROUNDING * np.abs(values)

    def is_coarse(self, cell: Cell, radius: Any, stored: Columns) -> Any:
        """Tell whether values that really differ may lie within this rounding error of each other."""
        return False

    def rare_jump(self, cell: Cell, store: Store) -> tuple[float, float]:
        """Return a bound on the probability of a rare trial with a far larger value, and about how large that is."""
        return 0.0, 0.0

    def why_undefined(self, cell: Cell) -> str | None:
        """Return why no trial of this cell would have a value, if that is so."""
        return None

    def limits(self, cell: Cell, store: Store | None) -> tuple[float, float]:
        """Return bounds on its values in this cell. Before any trial there is no store, and they may be a guess."""
        return (0, 1) if self.kind == "event" else (self.least, self.most)

    def exact_mean(self, cell: Cell) -> Fraction | float | None:
        """Return the exact mean if it is known, as a fraction or as an infinite float."""
        return None

    def seconds(self, cell: Cell) -> float:
        """Return a trial's rough cost. It is not timed, so that the same command always runs as many trials.

        By default it is that of dense linear algebra on the matrix.
        """
        return float(1e-4 + 1e-9 * cell["N"] * cell.design.n * (10 + cell.design.n / 10))
