"""An objective that is a formula in how many elements a set has in each of some groups, as papers state hard instances.

The formula is listed at every combination of the counts that it reads, which gives the exact optimum for any budget.
"""

import ast
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from .. import limits
from ..errors import InputError, prefix_errors
from ..formulas.discrete import Discrete
from ..formulas.floats import Floats
from ..formulas.formula import Formula, called, without_constants
from ..formulas.operations import OPERATIONS
from ..formulas.printing import show
from ..formulas.spans import Span
from ..kernels import Array
from .objectives import LARGEST, SMALLEST, ListedFormula

COUNTS = 2 * 10**6  # the most combinations. Listing them takes a second or two
WIDEST_ROUNDING = 1e-9  # relative, of a value


@dataclass(frozen=True, eq=False)
class CountFormula:
    """Stands for the objective until a point gives values to the variables in its formulas."""

    name: str
    sizes: dict[str, Formula]
    value: Formula
    notes: tuple[str, ...] = ()

    def reads(self, variables: Collection[str]) -> list[str]:
        """In `value`, a group's name hides a key or variable of that name."""
        names = [*self._in_sizes, *(name for name in self.value.names if name not in self.sizes)]
        return without_constants(names, variables)

    @property
    def _in_sizes(self) -> list[str]:
        return [name for size in self.sizes.values() for name in size.names]

    @property
    def needs(self) -> list[str]:
        """List the names that decide n. There are none where the sizes share out an n that is given."""
        return [] if "n" in self._in_sizes else self._in_sizes

    @property
    def n(self) -> int | None:
        return None if self._in_sizes else self.n_at({})

    def n_at(self, values: Mapping[str, Any]) -> int | None:
        return None if "n" in self._in_sizes else sum(self._sizes_at(values))

    def _sizes_at(self, values: Mapping[str, Any]) -> tuple[int, ...]:
        with prefix_errors(self.name):
            sizes = {group: formula(values) for group, formula in self.sizes.items()}
            for group, size in sizes.items():
                if isinstance(size, list | bool) or size.denominator != 1 or size < 0:
                    told = self.sizes[group].text if isinstance(size, list | bool) else show(size)
                    raise InputError(f"the size of {group} must be a whole number of at least 0, not {told}")
            if not 1 <= sum(sizes.values()) <= limits.COLUMNS:
                raise InputError(f"the sizes must add up to 1 to {limits.COLUMNS:,}, not {show(sum(sizes.values()))}")
        return tuple(map(int, sizes.values()))

    def bound(self, values: Mapping[str, Any]) -> ListedFormula:
        return _listed(self, self._sizes_at(values), tuple(values.items()))


@lru_cache(maxsize=64)
def _listed(objective: CountFormula, sizes: tuple[int, ...], values: tuple[tuple[str, Any], ...]) -> ListedFormula:
    formula, groups = objective.value, tuple(objective.sizes)
    shape = [size + 1 if group in formula.names else 1 for group, size in zip(groups, sizes, strict=True)]
    # Floats carry their rounding errors, so floor(0.29*good) is right. Functions such as comb need exact numbers.
    functions = {called(node) for node in ast.walk(formula.node)}
    is_exact = any(OPERATIONS[name].floats is None for name in OPERATIONS.keys() & functions)

    def operand(counts: Array) -> Discrete | Floats:
        return Discrete.measured(counts, Span()) if is_exact else Floats(counts.astype(float), 0.0)

    with prefix_errors(objective.name):
        what = "the number of combinations of the counts that value reads"
        limits.require_at_most(what, math.prod(shape), limits.FORMULA_TERMS if is_exact else COUNTS)
        counts = dict(zip(groups, np.indices(shape, np.int32).reshape(len(shape), -1), strict=True))
        scope = dict(values) | {group: operand(counts[group]) for group in groups if group in formula.names}
        found = formula.evaluate(scope, lambda result, work: Floats.of(work, result))
        table, radius, is_lossy = (
            np.broadcast_to(x, math.prod(shape)) for x in (found.value, found.radius, found.lossy)
        )
        is_zero = (np.abs(table) <= radius) & (radius < WIDEST_ROUNDING) & ~is_lossy  # as log(1 + a) is at a = 0
        table = np.where(is_zero, 0.0, table)
        is_sound = is_zero | (_is_in_range(table) & (radius <= WIDEST_ROUNDING * table))
        if not is_sound.all():
            first = is_sound.argmin()
            where = ", ".join(f"{group}={counts[group][first]}" for group in groups if group in formula.names)
            raise InputError(f"value {_fault(table[first])} at {where or 'every set'}")
    error = float((radius[table > 0] / table[table > 0]).max(initial=0))
    blurred_from = int(np.sum(list(counts.values()), axis=0)[is_lossy].min(initial=sum(sizes) + 1))
    return ListedFormula(objective.name, table.reshape(shape), sizes, error, blurred_from, groups)


def _is_in_range(values: Any) -> Any:
    return (values == 0) | ((values >= SMALLEST) & (values <= LARGEST))


def _fault(value: float) -> str:
    if not math.isfinite(value):
        return "is undefined"
    if _is_in_range(value):
        return "loses too many digits to rounding"
    return f"must be 0 or from {SMALLEST:g} to {LARGEST:g}, but is {value:g}"
