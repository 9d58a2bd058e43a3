"""The largest singular value of A, and one of its min(N, n) that is chosen uniformly."""

from dataclasses import dataclass

import numpy as np

from ..designs.design import Design
from ..designs.entry_kind import NUMBERS
from ..engine.experiment import Experiment
from ..kernels.keys import generator
from .quantity import Cell
from .spectrum import SingularValue, singular_value, size_of_entries


@dataclass(frozen=True)
class SingularValues(Experiment):
    kind = "singular_values"

    design: Design
    N: int
    seed: int

    def trial(self, trial: int) -> dict[str, float]:
        A = self.design.matrix(self.seed, trial, self.N).astype(float)
        tall = A if self.design.n <= self.N else A.T
        eigenvalues = np.linalg.eigvalsh(tall.T @ tall)
        place = int(generator(self.design.key(self.seed, "singular value"), trial).integers(len(eigenvalues)))
        return {
            "sigma_max": singular_value(tall, eigenvalues, len(eigenvalues) - 1),
            "sigma_random": singular_value(tall, eigenvalues, place),
            **size_of_entries(self.design, A),
        }


class OfSingularValues(SingularValue):
    def experiment(self, cell: Cell) -> SingularValues:  # type: ignore[override]
        cell.design.check_entries(NUMBERS, self.name)
        cell.design.check_dense(cell["N"])
        return SingularValues(cell.design, cell["N"], cell["seed"])


OFFERED = (
    OfSingularValues("sigma_max", "float", r"$\sigma_{\max}(A)$", least=0),
    OfSingularValues("sigma_random", "float", "a random singular value", least=0),
)
