"""The objectives. All but a formula and a plug-in are monotone and submodular, with f(∅) = 0.

Additive      f(S) = min(Σ_{i∈S} w_i, cap)^power, which is additive with no cap and power 1, and else concave in it
Facilities    f(S) = Σ_u max_{i∈S} s_iu. Weighted coverage is the case s_iu = the weight of u if i covers it
Groups        f(S) is looked up by how many elements S has in each of some groups
ListedFormula the same for a user's formula in those counts, which may be any f ≥ 0
PluggedIn     the f that a user's make(rng, n) returns
"""

import math
import sys
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from ..engine.experiment import digest
from ..kernels import Array
from ..kernels.jit import kernel
from ..kernels.keys import generator
from ..plugins.plugin import Plugin
from . import draws
from .sets import Sets

SetFunction = Callable[[Sets], Array]
SMALLEST, LARGEST = 1e-50, 1e50  # of a weight other than 0, so that fourth powers stay within a float


@dataclass(frozen=True, eq=False)
class Objective:
    """Two objectives are equal when their content is, whatever they are called."""

    is_monotone_submodular: ClassVar[bool] = True  # whether that is known

    name: str = field(compare=False)
    notes: tuple[str, ...] = field(default=(), compare=False, kw_only=True)  # sentences on the file that was read

    @property
    def n(self) -> int | None:
        """Return the number of elements, or None where any will do. Such an objective is drawn anew in each trial."""
        return None

    def n_at(self, values: Mapping[str, Any]) -> int | None:
        """Return the n that it sets at a point with these values. Only sizes that are formulas read them."""
        return self.n

    @property
    def is_fixed(self) -> bool:
        return self.n is not None

    @property
    def is_additive(self) -> bool:
        return False

    @property
    def rounding(self) -> float:
        """Return how far apart, relatively, the computed values of two equally good sets may be."""
        return 2e-15

    @property
    def resolution(self) -> float:
        """Return the least difference between two weights or gains, over their total. It is 1 where they are drawn."""
        return 1.0

    @property
    def has_heavy_tail(self) -> bool:
        """Say whether its weights lack a third moment."""
        return False

    def least_loss(self, budget: int) -> float:
        """Return the least amount by which a set that is not the best falls short, as a share of the optimum."""
        return self.resolution

    def tells_sets_apart(self, budget: int) -> bool:
        return self.least_loss(budget) > 2 * max(self.rounding, sys.float_info.epsilon / 2)

    def draw(self, n: int, seed: int, trial: int) -> SetFunction:
        """Return the f of one trial."""
        raise NotImplementedError

    def element_name(self, element: int) -> str:
        return str(element + 1)

    @cached_property
    def identity(self) -> str:
        return digest(self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Objective) and self.identity == other.identity

    def __hash__(self) -> int:
        return hash(self.identity)


@dataclass(frozen=True, eq=False)
class Additive(Objective):
    """It has either `weights`, or a `law` with its `parameter`: the shape of `pareto`, or the share of `sparse`."""

    weights: Array | None = None
    law: str | None = None
    parameter: float | None = None
    power: float | None = None
    cap: float | None = None

    @property
    def n(self) -> int | None:
        return None if self.weights is None else len(self.weights)

    @property
    def is_additive(self) -> bool:
        return self.power is None and self.cap is None

    @property
    def rounding(self) -> float:
        """Sums are rounded once. Only under a cap can two sets with other weights both be best."""
        return 0.0 if self.cap is None else 2 * sys.float_info.epsilon

    @cached_property
    def resolution(self) -> float:
        return 1.0 if self.weights is None else _resolution(self.weights) * (self.power or 1)

    @property
    def has_heavy_tail(self) -> bool:
        return self.law == "pareto" and (self.parameter or 0) <= 3

    def least_loss(self, budget: int) -> float:
        """Exchange one of the `budget` largest weights for a smaller one of the others."""
        if self.weights is None:
            return 1.0
        ordered = np.sort(self.weights)[::-1]
        best, others = ordered[:budget], np.append(ordered[budget:], 0.0)
        losses = np.append(best - others[0], best[-1] - others)
        return float(losses[losses > 0].min() / best.sum()) * (self.power or 1) if best.any() else 1.0

    def weights_of(self, n: int, seed: int, trials: range) -> Array:
        """Return one row of weights for each trial."""
        if self.weights is not None:
            return np.tile(self.weights, (len(trials), 1))
        return draws.weights(str(self.law), self.parameter or 0.0, n, seed, trials)

    def draw(self, n: int, seed: int, trial: int) -> "Weighted":
        return Weighted(self.weights_of(n, seed, range(trial, trial + 1))[0], self)


@dataclass(frozen=True, eq=False)
class Weighted:
    """Evaluates an `Additive` objective with the weights of one trial."""

    w: Array
    objective: Additive

    def __call__(self, A: Sets) -> Array:
        values: Array = self.apply_concave(A.times(self.w))
        return values

    def apply_concave(self, total: Any) -> Any:
        """Return the value of a set, from the sum of its weights."""
        power, cap = self.objective.power, self.objective.cap
        capped = total if cap is None else np.minimum(total, cap)
        return capped if power is None else capped**power


@dataclass(frozen=True, eq=False)
class Facilities(Objective):
    """Element i serves the items[starts[i]:starts[i + 1]], and `gains` holds its s_iu for them."""

    starts: Array
    items: Array
    gains: Array
    elements: tuple[str, ...] = field(compare=False, repr=False)

    @classmethod
    def from_matrix(cls, name: str, elements: tuple[str, ...], s: Any) -> "Facilities":
        """Make one from s, which may be dense or sparse, and has a row for each element and a column for each item."""
        from scipy.sparse import csr_array

        s = csr_array(s, dtype=np.float64, copy=True)
        s.sum_duplicates()
        s.eliminate_zeros()
        items = np.unique(s.indices, return_inverse=True)[1]  # an item that nothing serves takes no room
        return cls(name, s.indptr.astype(np.int64), items.astype(np.int32), s.data, elements)

    @property
    def n(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def item_count(self) -> int:
        return int(self.items.max(initial=-1)) + 1

    @cached_property
    def rounding(self) -> float:
        """Whole gains add up exactly."""
        is_exact = (self.gains % 1 == 0).all() and self.gains.sum() < 2**53
        return 0.0 if is_exact else sys.float_info.epsilon * self.item_count

    @cached_property
    def resolution(self) -> float:
        return _resolution(self.gains)

    def draw(self, n: int, seed: int, trial: int) -> "Facilities":
        return self

    def element_name(self, element: int) -> str:
        return self.elements[element]

    def __call__(self, A: Sets) -> Array:
        return served(A.starts, A.members, self.starts, self.items, self.gains, self.item_count)


@dataclass(frozen=True, eq=False)
class Groups(Objective):
    """`values` has an axis for each group, along which its count runs from 0. Elements are numbered group by group."""

    values: Array

    @property
    def sizes(self) -> Array:
        return np.array([length - 1 for length in self.values.shape])

    @property
    def n(self) -> int:
        return int(self.sizes.sum())

    @property
    def rounding(self) -> float:
        return 0.0

    def within(self, budget: int) -> Array:
        """Return the values, with −∞ for the sets that are too large. No count goes past the budget."""
        near = self.values[(slice(budget + 1),) * self.values.ndim]
        return np.where(sum(np.indices(near.shape, sparse=True)) <= budget, near, -np.inf)

    def least_loss(self, budget: int) -> float:
        possible = self.within(budget)
        best = possible.max()
        return float(1 - possible[possible < best * (1 - self.rounding)].max(initial=0) / best) if best else 1.0

    def elements_with(self, counts: tuple[Any, ...]) -> Array:
        firsts = self.sizes.cumsum() - self.sizes
        return np.concatenate([first + np.arange(count) for first, count in zip(firsts, counts, strict=True)])

    def draw(self, n: int, seed: int, trial: int) -> "Groups":
        return self

    def __call__(self, A: Sets) -> Array:
        """An element moves a set along its group's axis, and so by a fixed number of places in the flat table."""
        shape = self.values.shape
        steps = [math.prod(shape[group + 1 :]) if length > 1 else 0 for group, length in enumerate(shape)]
        places = A.times(np.repeat(steps, self.sizes).astype(float))
        found: Array = self.values.ravel()[places.astype(np.int64)]
        return found


@dataclass(frozen=True, eq=False)
class ListedFormula(Groups):
    """A group whose count the formula does not read has an axis of length 1."""

    is_monotone_submodular = False

    group_sizes: tuple[int, ...]
    error: float = field(compare=False)  # the most by which rounding moved a value, relatively
    blurred_from: int = field(compare=False)  # the least size of a set in whose value rounding may have lost a term
    groups: tuple[str, ...] = field(compare=False)

    @property
    def sizes(self) -> Array:
        return np.array(self.group_sizes)

    @property
    def rounding(self) -> float:
        return 2 * self.error

    def least_loss(self, budget: int) -> float:
        return super().least_loss(budget) if budget < self.blurred_from else 0.0

    def element_name(self, element: int) -> str:
        group = int(np.searchsorted(self.sizes.cumsum(), element, side="right"))
        return f"{self.groups[group]} {element + 1 - self.sizes[:group].sum()}"


@dataclass(frozen=True, eq=False)
class PluggedIn(Objective):
    is_user_code: ClassVar[bool] = True
    is_monotone_submodular = False

    plugin: Plugin

    def reads(self, variables: Collection[str]) -> list[str]:
        return self.plugin.reads(variables)

    def bound(self, values: Mapping[str, Any]) -> "PluggedIn":
        return replace(self, plugin=self.plugin.bound(values)) if values else self

    def draw(self, n: int, seed: int, trial: int) -> SetFunction:
        with self.plugin.reporting_failures(trial):
            function = self.plugin(generator(draws.key("objective", seed, n), trial), n)
            if not callable(function):
                raise TypeError(f"it returned {type(function).__name__}, not a function f(A)")
        return checked_function(function, "f(A)", self.plugin, trial)


def checked_function(function: Callable[[Array], Any], name: str, plugin: Plugin, trial: int) -> SetFunction:
    """Wrap a function of a dense matrix that a plug-in returned. The plug-in is blamed for its failures."""

    def checked(A: Sets) -> Array:
        dense = A.dense()
        with plugin.reporting_failures(trial):
            values = np.array(function(dense), np.float64)
            if values.shape != (A.N,):
                raise ValueError(f"{name} returned the shape {values.shape}, not one value for each row: {(A.N,)}")
            if not np.isfinite(values).all():
                raise ValueError(f"{name} returned a value that is not finite")
        return values

    return checked


def _resolution(weights: Array) -> float:
    gaps = np.diff(np.unique(np.append(weights, 0.0)))
    return float(gaps.min() / weights.sum()) if len(gaps) else 1.0


@kernel
def served(starts: Array, members: Array, item_starts: Array, items: Array, gains: Array, item_count: int) -> Array:
    values = np.empty(len(starts) - 1)
    best = np.zeros(item_count)
    for row in range(len(values)):
        for element in members[starts[row] : starts[row + 1]]:
            for place in range(item_starts[element], item_starts[element + 1]):
                best[items[place]] = max(best[items[place]], gains[place])
        total = 0.0
        for element in members[starts[row] : starts[row + 1]]:
            for place in range(item_starts[element], item_starts[element + 1]):
                total += best[items[place]]
                best[items[place]] = 0.0  # so each item counts once, and the next row starts clean
        values[row] = total
    return values
