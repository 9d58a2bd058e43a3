"""Why the first N rows of a trial lack full rank: the first of `CAUSES` that applies."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ..bits import unpack
from ..designs import Design
from ..experiment import Experiment
from .trials import rows_needed

CAUSES = ("none", "few_rows", "zero_column", "equal_columns", "parity", "other")


@dataclass(frozen=True)
class Causes(Experiment):
    """The column `cause`, an index into `CAUSES`."""

    kind: ClassVar[str] = "causes"
    design: Design
    field: str
    N: int
    seed: int

    def trial(self, trial: int) -> dict[str, Any]:
        n, rows = self.design.n, self.design.draw(self.seed, trial, self.N)
        A = unpack(rows, n, np.uint8)
        applies = [
            rows_needed(rows, n, self.field) > 0,
            len({row.tobytes() for row in A if row.any()}) < n,
            not A.any(axis=0).all(),
            len({column.tobytes() for column in A.T}) < n,
            self.field == "F2" and not (A.sum(axis=1) % 2).any(),
            True,
        ]
        return {"cause": np.int8(applies.index(True))}
