"""How well RNNSVD fits the matrix."""

from ..designs.entry_kind import NUMBERS
from ..engine.experiment import Columns
from ..engine.store import Store
from ..kernels import Array
from ..rnnsvd.fit import check_size, check_solver
from ..rnnsvd.trials import Fits
from .quantity import ROUNDING, Cell, Quantity


class OfFit(Quantity):
    keys = "solver", "device", "N"

    def experiment(self, cell: Cell) -> Fits:
        solver = cell["solver"]
        device = cell["device"] if solver == "lbfgs" else "cpu"
        cell.design.check_entries(NUMBERS, self.name)
        cell.design.check_dense(cell["N"])
        check_size(cell["N"], cell.design.n)
        check_solver(solver, device)
        return Fits(cell.design, cell["N"], solver, cell["seed"], device)

    def values(self, cell: Cell, stored: Columns, store: Store) -> Array:
        return stored[self.name.removeprefix("rnnsvd_")]

    def rounding(self, cell: Cell, values: Array, stored: Columns) -> float:
        return ROUNDING  # the error is relative to ‖A‖

    def seconds(self, cell: Cell) -> float:
        projected = 0.03 * (cell.design.n / 32) ** 2 + 0.003
        return projected * (1000 if cell["solver"] == "lbfgs" else 1)


ERROR = OfFit("rnnsvd_error", "float", "relative error", least=0, most=1)  # 1 is the error of S = 0
OFFERED = (ERROR,)
