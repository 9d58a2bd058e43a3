"""How well an optimizer's model predicts f on fresh sets."""

from typing import ClassVar

from ..engine.experiment import Columns, Experiment
from ..kernels import Array
from ..optimize.fresh_sets import BRACKET_ROUNDING, ModelError, PmacFactor
from ..optimize.models import SOLVER_ROUNDING
from ..optimize.optimizers import has_model
from .choice import SLOW_OPTIMIZERS, OfChoice, trial_fields
from .quantity import ROUNDING, Cell, Quantity


class OfModel(Quantity):
    keys: ClassVar[tuple[str, ...]] = *OfChoice.keys, "test_size"

    def experiment(self, cell: Cell) -> Experiment:
        return ModelError(*trial_fields(cell), test_size=cell["test_size"])

    def rounding(self, cell: Cell, values: Array, stored: Columns) -> Array:
        """Without noise, an error of this size is what a solver leaves of an exact model."""
        return ROUNDING * values + (0 if cell["noise"] else SOLVER_ROUNDING)

    def why_undefined(self, cell: Cell) -> str | None:
        if has_model(cell["optimizer"], cell.design):
            return None
        return f"the optimizer {cell['optimizer']} fits no model of f here"

    def seconds(self, cell: Cell) -> float:
        fresh = 1e-9 * cell["test_size"] * (100 + cell.design.n)
        return float(super().seconds(cell) * SLOW_OPTIMIZERS.get(cell["optimizer"], 1) + fresh)


class Factor(OfModel):
    keys = *OfModel.keys, "test_share"

    def experiment(self, cell: Cell) -> Experiment:
        return PmacFactor(*trial_fields(cell), test_size=cell["test_size"], test_share=cell["test_share"])

    def rounding(self, cell: Cell, values: Array, stored: Columns) -> Array:
        return BRACKET_ROUNDING * values


OFFERED = (
    OfModel("test_error", "float", "relative error on fresh sets", least=0),
    Factor("pmac_factor", "float", r"PMAC factor $\alpha$", least=1),
)
