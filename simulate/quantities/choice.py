"""How good the set is that an optimizer chooses."""

import math
import sys
from typing import Any, ClassVar

import numpy as np

from ..engine.experiment import Columns, Experiment, name_of
from ..engine.store import Store
from ..fields.real import R
from ..kernels import Array
from ..optimize.models import SOLVER_ROUNDING
from ..optimize.objectives import PluggedIn
from ..optimize.optimizers import estimates_weights
from ..optimize.optimum import Optimum, may_be_proved
from ..optimize.trials import LEARNED, Optimize, finer_tie
from ..theory.probability import NEVER
from .quantity import ROUNDING, Cell, Quantity

GREEDY_GUARANTEE = 0.632  # 1 − 1/e: the least share of the optimum that greedy reaches on a monotone submodular f
PLUGIN_ROUNDING = 1e-13  # a shortfall up to this may be real, or may be rounding in a user's long sum
SLOW_OPTIMIZERS = {"coverage_fit": 1000, "balcan_harvey": 100}  # their cost against least squares


def trial_fields(cell: Cell) -> tuple[Any, ...]:
    """Return the fields of `Optimize` at this cell."""
    f, budget, noise = cell["objective"], cell["budget"], float(cell["noise"])
    return f, cell.design, cell["N"], budget, noise, cell["optimizer"], cell["seed"], finer_tie(f, budget)


class OfChoice(Quantity):
    keys: ClassVar[tuple[str, ...]] = "objective", "format", "optimizer", "budget", "noise", "N"

    def experiment(self, cell: Cell) -> Optimize:
        return Optimize(*trial_fields(cell))

    def references(self, cell: Cell) -> list[Experiment]:
        return [Optimum.of(cell["objective"], cell["budget"])] if cell["objective"].is_fixed else []

    def rounding(self, cell: Cell, values: Array, stored: Columns) -> Array | float:
        radius: Array = (cell["objective"].rounding + sys.float_info.epsilon / 2) * np.abs(values)
        return radius

    def is_coarse(self, cell: Cell, radius: Any, stored: Columns) -> Any:
        return not cell["objective"].tells_sets_apart(cell["budget"])

    def seconds(self, cell: Cell) -> float:
        return super().seconds(cell) * SLOW_OPTIMIZERS.get(cell["optimizer"], 1)


class OfOptimum(OfChoice):
    """Gives `optimum`, and whether it is `proved`. An optimum that is not proved is the value of lazy greedy."""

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
        return np.where(_equal(cell, value, optimum), 1.0, ratio)

    def rounding(self, cell: Cell, values: Array, stored: Columns) -> Array:
        return np.where(values == 1, 0.0, 2 * super().rounding(cell, values, stored))

    def limits(self, cell: Cell, store: Store | None) -> tuple[float, float]:
        """A plug-in's values may be negative, and against lazy greedy a ratio may pass 1."""
        proved = store is None or PROVED.values(cell, store.read(self.experiment(cell), 1), store).all()
        if isinstance(cell["objective"], PluggedIn):
            return -math.inf, 1 if proved else math.inf
        return 0, 1 if proved else 1 / GREEDY_GUARANTEE


class Optimal(OfChoice):
    def values(self, cell: Cell, stored: Columns, store: Store) -> Array:
        value, optimum = stored["value"], OPTIMUM.values(cell, stored, store)
        reaches = _equal(cell, value, optimum) | (value > optimum)
        is_known = PROVED.values(cell, stored, store) & (~reaches | cell["objective"].tells_sets_apart(cell["budget"]))
        if isinstance(cell["objective"], PluggedIn):
            is_known &= reaches | (optimum - value > PLUGIN_ROUNDING * optimum)
        return np.where(is_known, reaches, np.nan)

    def why_undefined(self, cell: Cell) -> str | None:
        objective, budget = cell["objective"], cell["budget"]
        if not objective.tells_sets_apart(budget):
            return f"the weights of {objective.name} differ by too little for floats to tell the best set"
        if not may_be_proved(objective, cell.design.n, budget):
            return f"{objective.name} at budget {budget} is too large for an exact optimum, so use ratio"
        return None


class OfLearning(OfChoice):
    def rounding(self, cell: Cell, values: Array, stored: Columns) -> Array | float:
        """Without noise, an error of this size is what a solver leaves of an exact solution."""
        if cell["noise"]:
            return ROUNDING * values
        radius: Array = min(SOLVER_ROUNDING, LEARNED * cell["objective"].resolution) * stored["value"]
        return radius

    def is_coarse(self, cell: Cell, radius: Any, stored: Columns) -> bool:
        return False

    def rare_jump(self, cell: Cell, store: Store) -> tuple[float, float]:
        """Without full rank an error can be as large as a weight, however small the noise."""
        design, N = cell.design, cell["N"]
        success = design.full_rank_probability(R, N) or design.lower_bound(R, N) or NEVER
        [optimum] = OPTIMUM.values(cell, store.read(self.experiment(cell), 1), store)
        size = optimum if cell["objective"].is_fixed else max(optimum, 1)  # drawn weights are of the order of 1
        return float(success.failure), float(size)

    def why_undefined(self, cell: Cell) -> str | None:
        if not cell["objective"].is_additive:
            return f"the objective {cell['objective'].name} is not additive"
        if not estimates_weights(cell["optimizer"], cell.design):
            return f"the optimizer {name_of(cell['optimizer'])} estimates no weights here"
        return None


def _equal(cell: Cell, value: Array, optimum: Array) -> Array:
    equal: Array = np.abs(value - optimum) <= cell["objective"].rounding * optimum
    return equal


OPTIMUM = OfOptimum("optimum", "float", "the optimum", least=0)
PROVED = OfOptimum("proved", "event", "the optimum is proved")
OFFERED = (
    Ratio("ratio", "float", "ratio to the optimum", least=0, most=1),
    Optimal("optimal", "event", "the choice is optimal"),
    OfChoice("value", "float", "value of the chosen set"),
    OPTIMUM,
    OfLearning("max_error", "float", r"$\mathrm{max}_i |\hat w_i - w_i|$", least=0),
    OfLearning("learned", "event", "the weights are learned exactly"),
)
