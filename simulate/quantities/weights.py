"""The weights of an additive objective, and their estimates from averages."""

from ..optimize.estimates import Estimates
from .quantity import Cell, Quantity


class OfWeights(Quantity):
    keys = "objective", "format", "element", "noise", "N"

    def experiment(self, cell: Cell) -> Estimates:
        return Estimates(cell["objective"], cell.design, cell["N"], cell["element"], float(cell["noise"]), cell["seed"])

    def seconds(self, cell: Cell) -> float:
        return float(5e-6 + 2e-8 * cell["N"] * (1 + cell.design.n / 8))


OFFERED = (
    OfWeights("weight", "float", "$w_i$", least=0),
    OfWeights("total", "float", "$w$", least=0),
    OfWeights("V", "float", "$V$", least=0),
    OfWeights("count", "integer", "$N_i$", least=0),
    OfWeights("mean", "float", "mean value of the samples that hold $i$"),
    OfWeights("estimate", "float", r"$\hat w_i$"),
    OfWeights("max_estimate_error", "float", r"$\max_i |\hat w_i - w_i|$", least=0),
    OfWeights("max_relative_error", "float", r"$\max_i |\hat w_i - w_i|/w_i$", least=0),
)
