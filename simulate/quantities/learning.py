"""How well an optimizer's model predicts f on fresh sets."""

from collections.abc import Collection

from ..engine.experiment import Columns, Experiment
from ..kernels import Array
from ..optimize.fresh_sets import BRACKET_ROUNDING, FreshKeys, ModelError, PmacFactor
from ..optimize.models import SOLVER_ROUNDING
from ..optimize.optimizers import has_model
from .choice import SLOW_OPTIMIZERS, OfChoice, trial_fields
from .quantity import ROUNDING, Cell, Quantity


class OfModel(Quantity):
    keys = OfChoice.keys

    def reads(self, variables: Collection[str]) -> list[str]:
        return [*self.keys, "test_size"]

    def experiment(self, cell: Cell) -> Experiment:
        return ModelError(*trial_fields(cell), test_size=cell.bound(FreshKeys()).test_size)

    def rounding(self, cell: Cell, values: Array, stored: Columns) -> Array:
        """Without noise, an error of this size is what a solver leaves of an exact model."""
        return ROUNDING * values + (0 if cell["noise"] else SOLVER_ROUNDING)

    def why_undefined(self, cell: Cell) -> str | None:
        if has_model(cell["optimizer"], cell.design):
            return None
        return f"the optimizer {cell['optimizer']} fits no model of f here"

    def seconds(self, cell: Cell) -> float:
        fresh = 1e-9 * cell.bound(FreshKeys()).test_size * (100 + cell.design.n)
        return float(super().seconds(cell) * SLOW_OPTIMIZERS.get(cell["optimizer"], 1) + fresh)


class Factor(OfModel):
    def reads(self, variables: Collection[str]) -> list[str]:
        return [*super().reads(variables), "test_share"]

    def experiment(self, cell: Cell) -> Experiment:
        return PmacFactor(*trial_fields(cell), **vars(cell.bound(FreshKeys())))

    def rounding(self, cell: Cell, values: Array, stored: Columns) -> Array:
        return BRACKET_ROUNDING * values


OFFERED = (
    OfModel("test_error", "float", "relative error on fresh sets", least=0),
    Factor("pmac_factor", "float", r"PMAC factor $\alpha$", least=1),
)
