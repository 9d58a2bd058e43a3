"""The rare-event experiment: weights whose mean is exactly the probability that N rows lack full rank."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar

import numpy as np

from .. import limits
from ..designs.row_law import PlantableRows
from ..engine.experiment import Columns, Experiment
from ..fields.field import Field
from ..kernels.streams import new_stream
from .events import known_failure
from .mixture import Mixture

REAL_COLUMNS = 4096  # a trial may have to find an exact kernel vector over R

mixture = lru_cache(maxsize=64)(Mixture)


@dataclass(frozen=True)
class Tail(Experiment):
    """A trial gives the column `log_weight`, a natural logarithm that may be −inf."""

    kind: ClassVar[str] = "tail"
    dense_copies = 4 / 64  # it holds bits
    design: PlantableRows
    field: Field
    N: int
    seed: int

    def __post_init__(self) -> None:
        if self.field.characteristic == 0:
            limits.require_at_most("n, for rare failures over R,", self.design.n, REAL_COLUMNS)
        self.design.check_rows(self.N)

    def run(self, trials: range) -> Columns:
        known = known_failure(self.design, self.field, self.N)
        if known is not None:
            return {"log_weight": np.full(len(trials), 0.0 if known else -math.inf)}
        sampler = mixture(self.design, self.field, self.N)
        key = self.design.key(self.seed, f"tail {self.field.name} {self.N}")
        weights = np.fromiter((sampler.log_weight(new_stream(key, trial)) for trial in trials), float, len(trials))
        return {"log_weight": np.logaddexp(weights, sampler.log_exact_part)}
