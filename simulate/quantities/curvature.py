"""The total curvature of the objective: c = 1 − min (f(Ω) − f(Ω ∖ i))/(f({i}) − f(∅)), over the i that gain alone."""

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import limits
from ..engine.experiment import Columns, Experiment
from ..engine.store import Store
from ..kernels import Array
from ..kernels.bits import pack
from ..optimize.objectives import Objective
from ..optimize.sets import from_packed
from .quantity import FINE, Cell, Quantity


@dataclass(frozen=True)
class Curvature(Experiment):
    """Stores the `curvature` and a bound on its `rounding` error."""

    kind = "curvature"

    objective: Objective
    n: int
    seed: int

    def trial(self, trial: int) -> dict[str, float]:
        if self.objective.is_additive:
            return {"curvature": 0.0, "rounding": 0.0}
        f, alone = self.objective.draw(self.n, self.seed, trial), np.eye(self.n + 1, self.n, dtype=bool)
        small, large = (f(from_packed(pack(sets), self.n)) for sets in (alone, ~alone))  # the last are f(∅) and f(Ω)
        first, last = small[:-1] - small[-1], large[-1] - large[:-1]
        if not (first > 0).any():
            return {"curvature": 0.0, "rounding": 0.0}
        ratios = last[first > 0] / first[first > 0]
        errors = (self.n + 8) * sys.float_info.epsilon * np.abs(np.append(small, large)).max() / first[first > 0]
        least = ratios.min()
        return {
            "curvature": 1 - least,
            "rounding": max(least - (ratios - errors).min(), (ratios + errors).min() - least),
        }


class OfCurvature(Quantity):
    keys = "objective", "format"

    def experiment(self, cell: Cell) -> Curvature:
        limits.require_at_most("n·n", cell.design.n**2, limits.DENSE_ENTRIES)
        return Curvature(cell["objective"], cell.design.n, cell["seed"])

    def rounding(self, cell: Cell, values: Array, stored: Columns) -> Array:
        return stored["rounding"]

    def is_coarse(self, cell: Cell, radius: Any, stored: Columns) -> Any:
        return radius > FINE

    def limits(self, cell: Cell, store: Store | None) -> tuple[float, float]:
        return (0, 1) if cell["objective"].is_monotone_submodular else (-np.inf, np.inf)

    def seconds(self, cell: Cell) -> float:
        return float(1e-4 + 2e-8 * cell.design.n**2)


OFFERED = (OfCurvature("curvature", "float", "total curvature", least=0, most=1),)
