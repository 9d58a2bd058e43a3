"""How well an optimizer's model predicts f on fresh sets."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar

from ..engine.experiment import Columns, Experiment
from ..errors import InputError
from ..formulas.arrays.compiler import Shape
from ..formulas.arrays.program import ArrayProgram
from ..kernels import Array
from ..optimize.fresh_sets import ModelError, PmacFactor
from ..optimize.models import SOLVER_ROUNDING
from ..optimize.nonnegative_fits import BRACKET_ROUNDING
from ..optimize.optimizers import has_model
from ..optimize.trials import Trial
from ..plugins.plugin import Plugin
from .choice import SLOW_OPTIMIZERS, OfChoice, trial_fields
from .formula import ArraySource
from .quantity import ROUNDING, Cell, Quantity
from .stack import joined


def why_no_model(cell: Cell) -> str | None:
    optimizer = cell["optimizer"]
    return None if has_model(optimizer, cell.design) else f"the optimizer {optimizer} fits no model of f here"


class OfModel(Quantity):
    keys: ClassVar[tuple[str, ...]] = *OfChoice.keys, "test_size"

    def experiment(self, cell: Cell) -> Experiment:
        return ModelError(*trial_fields(cell), test_size=cell["test_size"])

    def rounding(self, cell: Cell, values: Array, stored: Columns) -> Array:
        """Without noise, an error of this size is what a solver leaves of an exact model."""
        return ROUNDING * values + (0 if cell["noise"] else SOLVER_ROUNDING)

    def why_undefined(self, cell: Cell) -> str | None:
        return why_no_model(cell)

    def seconds(self, cell: Cell) -> float:
        fresh = 1e-9 * cell["test_size"] * (100 + cell.design.n)
        return float(super().seconds(cell) * SLOW_OPTIMIZERS.get(cell["optimizer"], 1) + fresh)


class Factor(OfModel):
    keys = *OfModel.keys, "test_share"
    may_be_infinite = True

    def experiment(self, cell: Cell) -> Experiment:
        return PmacFactor(*trial_fields(cell), test_size=cell["test_size"], test_share=cell["test_share"])

    def rounding(self, cell: Cell, values: Array, stored: Columns) -> Array:
        return BRACKET_ROUNDING * values


TEST_ERROR = OfModel("test_error", "float", "relative error on fresh sets", least=0)
OFFERED = TEST_ERROR, Factor("pmac_factor", "float", r"PMAC factor $\alpha$", least=1)


@dataclass(frozen=True)
class ModelFormula(ModelError):
    """Stores a formula in `truth` and `prediction`."""

    program: ArrayProgram = field(kw_only=True)

    @property
    def kind(self) -> str:  # type: ignore[override]
        return "model_array" if self.program.shape else "model_formula"

    @property
    def memory(self) -> float:
        return super().memory + self.program.memory

    def outcome(self, trial: Trial) -> Columns:
        truth, prediction = self.on_fresh_sets(trial)
        return self.program.columns({"truth": truth[None], "prediction": prediction[None]})

    def gathered(self, outcomes: list[Columns]) -> Columns:
        return joined(outcomes)

    def run(self, trials: range) -> Columns:
        return self.run_with((), trials)[0]


class FreshValues(ArraySource):
    dimensions: ClassVar[Mapping[str, int]] = {"truth": 1, "prediction": 1}
    keys = OfModel.keys
    rounding = BRACKET_ROUNDING / 2  # each side of a comparison has it

    def shapes(self, cell: Cell) -> dict[str, Shape]:
        return dict.fromkeys(self.dimensions, (cell["test_size"],))

    def experiment(self, cell: Cell, program: ArrayProgram) -> ModelFormula:
        if reason := why_no_model(cell):
            raise InputError(f"truth and prediction have no value, since {reason}")
        if cell["optimizer"] != "balcan_harvey" and not isinstance(cell["optimizer"], Plugin):  # it has no bracket
            program = replace(program, rounding=ROUNDING)
        return ModelFormula(*trial_fields(cell), test_size=cell["test_size"], program=program)

    def seconds(self, cell: Cell) -> float:
        return TEST_ERROR.seconds(cell)
