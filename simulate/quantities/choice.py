"""How good the set is that an optimizer chooses."""

import math

import numpy as np

from ..engine.experiment import Columns, Experiment
from ..engine.store import Store
from ..kernels import Array
from ..optimize.objectives import PluggedIn
from ..optimize.optimum import Optimum
from ..optimize.trials import Optimize
from .quantity import Cell, Quantity

ROUNDING = 1e-9  # a value this close to the optimum, relatively, is the optimum
SLOW_OPTIMIZERS = {"coverage_fit": 1000, "balcan_harvey": 100}  # their cost against least squares


class OfChoice(Quantity):
    keys = "objective", "format", "optimizer", "budget", "noise", "N"

    def experiment(self, cell: Cell) -> Optimize:
        N, noise = cell["N"], float(cell["noise"])
        return Optimize(cell["objective"], cell.design, N, cell["budget"], noise, cell["optimizer"], cell["seed"])

    def references(self, cell: Cell) -> list[Experiment]:
        return [Optimum(cell["objective"], cell["budget"])] if cell["objective"].is_fixed else []

    def seconds(self, cell: Cell) -> float:
        return super().seconds(cell) * SLOW_OPTIMIZERS.get(cell["optimizer"], 1)


class OfOptimum(OfChoice):
    """`optimum`, and whether it is `proved`. Where it is not, it is the value of lazy greedy."""

    def values(self, cell: Cell, stored: Columns, store: Store) -> Array:
        references = self.references(cell)
        best = store.read(references[0], 1) if references else stored
        return np.broadcast_to(best[self.name], stored["value"].shape)


class Ratio(OfChoice):
    def values(self, cell: Cell, stored: Columns, store: Store) -> Array:
        value, optimum = stored["value"], OPTIMUM.values(cell, stored, store)
        with np.errstate(divide="ignore", invalid="ignore"):
            # Against an optimum of 0, a set has the ratio 1 if it is as good, and else 0.
            ratio = np.where(optimum > 0, value / optimum, value >= optimum)
        return np.where(_equal(value, optimum), 1.0, ratio)

    def limits(self, cell: Cell, store: Store) -> tuple[float, float]:
        """A plug-in's values may be negative, and against lazy greedy a ratio may pass 1."""
        proved = PROVED.values(cell, store.read(self.experiment(cell), 1), store).all()
        return -math.inf if isinstance(cell["objective"], PluggedIn) else self.least, self.most if proved else math.inf


class Optimal(OfChoice):
    def values(self, cell: Cell, stored: Columns, store: Store) -> Array:
        value, optimum = stored["value"], OPTIMUM.values(cell, stored, store)
        return np.where(PROVED.values(cell, stored, store), _equal(value, optimum) | (value > optimum), np.nan)


def _equal(value: Array, optimum: Array) -> Array:
    equal: Array = np.abs(value - optimum) <= ROUNDING * optimum
    return equal


OPTIMUM = OfOptimum("optimum", "float", "the optimum", least=0)
PROVED = OfOptimum("proved", "event", "the optimum is proved")
OFFERED = (
    Ratio("ratio", "float", "ratio to the optimum", least=0, most=1),
    Optimal("optimal", "event", "the choice is optimal"),
    OfChoice("value", "float", "value of the chosen set"),
    OPTIMUM,
    OfChoice("max_error", "float", r"$\max_i |\hat w_i - w_i|$", least=0),
    OfChoice("learned", "event", "the weights are learned exactly"),
)
