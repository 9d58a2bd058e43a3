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
from ..kernels.keys import generator
from ..plugins.plugin import Plugin
from .quantity import Cell, Quantity

KINDS: tuple[Literal["event", "integer", "float"], ...] = "event", "integer", "float"  # each holds those before it
EVENT, INTEGER, FLOAT = range(3)
WIDEST_ROUNDING = 1e-9  # so that a large value is not taken for the nearest integer


@dataclass(frozen=True)
class OwnQuantity(Experiment):
    """The columns `value`, and `type`, an index into KINDS."""

    kind = "quantity"

    quantity: Plugin
    design: Design
    N: int
    seed: int

    def trial(self, trial: int) -> dict[str, Any]:
        A = self.design.matrix(self.seed, trial, self.N).astype(float)
        rng = generator(self.design.key(self.seed, f"quantity {self.quantity.function_name}"), trial)
        with self.quantity.blamed(trial):
            value, kind = _checked(self.quantity(A, rng))
        return {"value": value, "type": np.int8(kind)}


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
class PluggedInQuantity(Quantity):
    plugin: Plugin = field(kw_only=True)

    @staticmethod
    def of(plugin: Plugin) -> "PluggedInQuantity":
        return PluggedInQuantity.from_plugin(plugin)

    @staticmethod
    def from_plugin(plugin: Plugin) -> "PluggedInQuantity":
        return PluggedInQuantity(plugin.function_name, None, plugin.function_name.replace("_", " "), plugin=plugin)

    def reads(self, variables: Collection[str]) -> list[str]:
        return [*self.keys, *self.plugin.reads(variables)]

    def as_seen(self, chunks: Iterable[Columns]) -> Quantity:
        return replace(self, kind=KINDS[max(chunk["type"].max() for chunk in chunks)])

    def experiment(self, cell: Cell) -> OwnQuantity:
        cell.design.check_dense(cell["N"])
        return OwnQuantity(cell.bound(self.plugin), cell.design, cell["N"], cell["seed"])

    def values(self, cell: Cell, stored: Columns, store: Store) -> Array:
        return stored["value"]

    def rounding(self, cell: Cell, values: Array, stored: Columns) -> Array:
        radius: Array = np.minimum(super().rounding(cell, values, stored), WIDEST_ROUNDING)
        return radius
