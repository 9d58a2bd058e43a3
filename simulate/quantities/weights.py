"""The weights of an additive objective, and their estimates from averages."""

import sys
from typing import Any

import numpy as np

from ..engine.experiment import Columns
from ..engine.store import Store
from ..kernels import Array
from ..optimize.averages import co_occurrence
from ..optimize.estimates import Estimates
from .quantity import FINE, Cell, Quantity


class OfWeights(Quantity):
    keys = "objective", "format", "element", "noise", "N"

    def experiment(self, cell: Cell) -> Estimates:
        return Estimates(cell["objective"], cell.design, cell["N"], cell["element"], float(cell["noise"]), cell["seed"])

    def seconds(self, cell: Cell) -> float:
        return float(5e-6 + 2e-8 * cell["N"] * (1 + cell.design.n / 8))


class Count(OfWeights):
    def limits(self, cell: Cell, store: Store | None) -> tuple[float, float]:
        return 0, cell["N"]


class FromAverages(OfWeights):
    def rounding(self, cell: Cell, values: Array, stored: Columns) -> Any:
        """A mean adds up to N sums of up to n weights. An estimate takes ρ·w from it, and divides by 1 − ρ."""
        relative = sys.float_info.epsilon * (cell["N"] + cell.design.n)
        if self.name == "mean":
            return relative * (np.abs(values) + float(cell["noise"]))
        total = stored["total"]
        if self.name == "max_relative_error":  # roughly, in units of the least weight
            total = cell.design.n / cell["objective"].resolution
        return relative * (total + np.abs(values)) / (1 - co_occurrence(cell.design))

    def is_coarse(self, cell: Cell, radius: Any, stored: Columns) -> Any:
        finest = 1 if self.name == "max_relative_error" else cell["objective"].resolution * stored["total"]
        return radius > FINE * np.maximum(finest, np.abs(stored[self.name]))


OFFERED = (
    OfWeights("weight", "float", "$w_i$", least=0),
    OfWeights("total", "float", "$w$", least=0),
    OfWeights("V", "float", "$V$", least=0),
    Count("count", "integer", "$N_i$", least=0),
    FromAverages("mean", "float", "mean value of the samples that hold $i$"),
    FromAverages("estimate", "float", r"$\hat w_i$"),
    FromAverages("max_estimate_error", "float", r"$\mathrm{max}_i |\hat w_i - w_i|$", least=0),
    FromAverages("max_relative_error", "float", r"$\mathrm{max}_i |\hat w_i - w_i|/w_i$", least=0),
)
