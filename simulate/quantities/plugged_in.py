"""A quantity from a user's function `name(A, rng)`. Its trials tell whether it is an event, an integer or a float."""

import math
import numbers
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from ..designs.design import Design
from ..engine.experiment import Columns, Experiment
from ..engine.store import Store
from ..errors import InputError
from ..kernels import Array
from ..kernels.bits import pack
from ..kernels.keys import generator, generators
from ..optimize.objectives import SetFunction
from ..optimize.sets import from_packed
from ..optimize.trials import OnWholeTrial, Trial
from ..plugins.plugin import Plugin
from .choice import OfChoice, trial_fields
from .quantity import Cell, Quantity
from .stack import OfMatrix, Stack, joined, stacks

KINDS: tuple[Literal["event", "integer", "float"], ...] = "event", "integer", "float"  # each holds those before it
EVENT, INTEGER, FLOAT = range(3)
WIDEST_ROUNDING = 1e-9  # so that a large value is not taken for the nearest integer
# The keys that decide each part of a trial that a plug-in may see.
DECIDED_BY = {"f": ("objective", "format"), "b": ("objective", "format", "noise"), "chosen": OfChoice.keys}


@dataclass(frozen=True)
class PluginValues(Experiment):
    """Stores the `value` that a plug-in returns, and its `type`, which is an index into KINDS."""

    kind = "quantity"

    quantity: Plugin
    design: Design
    N: int
    seed: int

    def run(self, trials: range) -> Columns:
        drawn = stacks(self.design, self.N, self.seed, trials, self.memory)
        return joined([_returned(self.quantity, stack) for stack in drawn])


@dataclass(frozen=True)
class PluginOnSamples(OnWholeTrial):
    """Stores the `value` and the `type` of a plug-in that also sees b, f or the chosen elements."""

    kind = "quantity_on_samples"

    quantity: Plugin = field(kw_only=True)

    def outcome(self, trial: Trial) -> dict[str, Any]:
        parts: dict[str, Callable[[], Any]] = {
            "b": lambda: trial.b.copy(),
            "f": lambda: _of_rows(trial.f, self.design.n),
            "chosen": lambda: np.sort(trial.choice.elements).astype(int),
        }
        seen = {name: parts[name]() for name in _seen_by(self.quantity)}
        A, rng = trial.A.dense(), generator(_key(self.quantity, self.design, self.seed), trial.number)
        with self.quantity.reporting_failures(trial.number):
            value, kind = _checked(self.quantity(A, rng, **seen))
        return {"value": value, "type": np.int8(kind)}


def _seen_by(bound: Plugin) -> list[str]:
    return bound.sees(dict(bound.arguments or ()))


def _of_rows(f: SetFunction, n: int) -> Callable[[Any], Array]:
    def of_rows(sets: Any) -> Array:
        rows = np.asarray(sets)
        if rows.ndim != 2 or rows.shape[1] != n or not ((rows == 0) | (rows == 1)).all():
            raise ValueError(f"f takes a matrix of zeros and ones, with a row for each set and n = {n} columns")
        return f(from_packed(pack(rows), n))

    return of_rows


def _key(plugin: Plugin, design: Design, seed: int) -> Array:
    return design.key(seed, f"quantity {plugin.function_name}")


def _returned(plugin: Plugin, stack: Stack) -> Columns:
    if seen := _seen_by(plugin):
        raise InputError(f"{plugin.name} sees {seen[0]}, so it is no function of the matrix alone")
    key = _key(plugin, stack.design, stack.seed)
    trials = stack.trials.tolist()
    values, kinds = np.empty(len(trials)), np.empty(len(trials), np.int8)
    for index, (A, rng) in enumerate(zip(stack.matrices, generators(key, trials), strict=True)):
        with plugin.reporting_failures(trials[index]):
            values[index], kinds[index] = _checked(plugin(A.astype(float), rng))
    return {"value": values, "type": kinds}


def _checked(returned: Any) -> tuple[float, int]:
    if isinstance(returned, np.ndarray | np.generic):
        if returned.ndim:
            raise ValueError(f"it returned the shape {returned.shape}, not one number")
        returned = np.nan if np.ma.is_masked(returned) else returned.item()
    if not isinstance(returned, numbers.Real):
        raise TypeError(f"it returned {returned!r:.40}, not a number or a truth value")
    value = float(returned)
    if math.isnan(value):
        raise ValueError("it returned NaN")
    if isinstance(returned, numbers.Integral) and value != returned:
        raise ValueError("it returned an integer that a float would round: return float(…) of it, if that does no harm")
    return value, EVENT if isinstance(returned, bool) else INTEGER if isinstance(returned, numbers.Integral) else FLOAT


@dataclass(frozen=True)
class PluggedInQuantity(OfMatrix):
    plugin: Plugin = field(kw_only=True)

    @staticmethod
    def from_plugin(plugin: Plugin) -> "PluggedInQuantity":
        return PluggedInQuantity(plugin.function_name, None, plugin.function_name.replace("_", " "), plugin=plugin)

    def reads(self, variables: Collection[str]) -> list[str]:
        deciding = (key for name in self.plugin.sees(variables) for key in DECIDED_BY[name])
        return [*self.keys, *deciding, *self.plugin.reads(variables)]

    @property
    def draws_from_rng(self) -> bool:
        return self.plugin.may_use("rng")

    def as_seen(self, chunks: Iterable[Columns]) -> Quantity:
        return replace(self, kind=KINDS[max(chunk["type"].max() for chunk in chunks)])

    def of(self, stack: Stack) -> Array:
        """A plug-in with further parameters must have been bound to a cell."""
        return _returned(self.plugin, stack)["value"]

    def experiment(self, cell: Cell) -> Experiment:
        design, N, seed, plugin = cell.design, cell["N"], cell["seed"], cell.bound(self.plugin)
        design.check_dense(N)
        if not (seen := _seen_by(plugin)):
            return PluginValues(plugin, design, N, seed)
        if "chosen" in seen:
            return PluginOnSamples(*trial_fields(cell), quantity=plugin)
        noise = float(cell["noise"]) if "b" in seen else 0.0
        return PluginOnSamples(cell["objective"], design, N, 1, noise, "random", seed, quantity=plugin)  # none chooses

    def values(self, cell: Cell, stored: Columns, store: Store) -> Array:
        return stored["value"]

    def rounding(self, cell: Cell, values: Array, stored: Columns) -> Array:
        radius: Array = np.minimum(super().rounding(cell, values, stored), WIDEST_ROUNDING)
        return radius
