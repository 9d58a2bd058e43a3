"""A quantity from a user's function `name(A, rng)`. Its trials tell whether it is an event, an integer or a float."""

import math
import numbers
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from ..designs.design import Design
from ..engine.experiment import Columns, Experiment
from ..engine.store import Store
from ..kernels import Array
from ..kernels.keys import generators
from ..plugins.plugin import Plugin
from .quantity import Cell, Quantity
from .stack import OfMatrix, Stack, joined, stacks

KINDS: tuple[Literal["event", "integer", "float"], ...] = "event", "integer", "float"  # each holds those before it
EVENT, INTEGER, FLOAT = range(3)
WIDEST_ROUNDING = 1e-9  # so that a large value is not taken for the nearest integer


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


def _returned(plugin: Plugin, stack: Stack) -> Columns:
    key = stack.design.key(stack.seed, f"quantity {plugin.function_name}")
    trials = stack.trials.tolist()
    values, kinds = np.empty(len(trials)), np.empty(len(trials), np.int8)
    for index, (A, rng) in enumerate(zip(stack.matrices, generators(key, trials), strict=True)):
        with plugin.blamed(trials[index]):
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
        return [*self.keys, *self.plugin.reads(variables)]

    @property
    def draws_from_rng(self) -> bool:
        return self.plugin.may_use("rng")

    def as_seen(self, chunks: Iterable[Columns]) -> Quantity:
        return replace(self, kind=KINDS[max(chunk["type"].max() for chunk in chunks)])

    def of(self, stack: Stack) -> Array:
        """A plug-in with further parameters must have been bound to a cell."""
        return _returned(self.plugin, stack)["value"]

    def experiment(self, cell: Cell) -> PluginValues:
        cell.design.check_dense(cell["N"])
        return PluginValues(cell.bound(self.plugin), cell.design, cell["N"], cell["seed"])

    def values(self, cell: Cell, stored: Columns, store: Store) -> Array:
        return stored["value"]

    def rounding(self, cell: Cell, values: Array, stored: Columns) -> Array:
        radius: Array = np.minimum(super().rounding(cell, values, stored), WIDEST_ROUNDING)
        return radius
