"""How well an optimizer's model predicts f, on fresh sets that the design draws in a stream of their own.

The trial is that of `Optimize`: the same f, samples, noise and fit. Its fresh sets are the same for every optimizer
and every N.
"""

import math
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np

from .. import limits
from ..designs.design import Design
from ..kernels import Array
from ..plugins.plugin import Plugin
from .models import SOLVER_ROUNDING
from .objectives import PluggedIn
from .optimizers import SQUARING
from .sets import Sets, from_packed
from .trials import ONES, OnWholeTrial, Trial, expected_ones

WIDEST_DOUBT = 1.1  # a factor is unknown if sets that the fit cannot resolve may change it by more
OTHER_SEEDS = 2**63  # no user's seed is as large


@dataclass(frozen=True)
class ModelError(OnWholeTrial):
    """Stores ‖prediction − truth‖/‖truth‖, which is 0 where the two are equal."""

    kind = "test_error"

    test_size: int = field(kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        n, size = self.design.n, self.test_size
        limits.require_at_most("test_size·n·p", expected_ones(self.design, size), ONES)
        most = limits.DENSE_ENTRIES if isinstance(self.objective, PluggedIn) else limits.PACKED_ENTRIES
        limits.require_at_most("test_size·n", size * n, most)

    @property
    def memory(self) -> float:
        return super().memory * (1 + self.test_size / self.N)

    def on_fresh_sets(self, trial: Trial) -> tuple[Array, Array]:
        """Return f without noise, and the model. A prediction that misses f by a solver's rounding alone becomes f.

        A learner may resolve far smaller values than least squares does, so its predictions are moved only to 0.
        """
        if self.test_size not in trial.predictions:
            sets = fresh_sets(self.design, self.seed, trial.number, self.test_size)
            truth, prediction = trial.f(sets), trial.model(sets)
            is_exact = np.abs(prediction - truth) <= SOLVER_ROUNDING * np.abs(prediction).max()
            if isinstance(self.optimizer, Plugin):
                is_exact &= truth == 0
            trial.predictions[self.test_size] = truth, np.where(is_exact, truth, prediction)
        return trial.predictions[self.test_size]

    def outcome(self, trial: Trial) -> dict[str, Any]:
        from scipy.linalg import norm  # unlike NumPy's, it does not overflow

        truth, prediction = self.on_fresh_sets(trial)
        error, size = (norm(each, check_finite=False) for each in (prediction - truth, truth))
        return {"test_error": error / size if size else math.inf if error else 0.0}


@dataclass(frozen=True)
class PmacFactor(ModelError):
    """Stores the PMAC factor. It is NaN where it depends on sets whose values drown in the rounding of the largest."""

    kind = "pmac_factor"

    test_share: Fraction = field(kw_only=True)

    def outcome(self, trial: Trial) -> dict[str, Any]:
        truth, prediction = self.on_fresh_sets(trial)
        is_drowned = (truth > 0) & (np.maximum(truth, np.abs(prediction)) < self._resolution * truth.max())
        factor = pmac_factor(truth, prediction * ~is_drowned, self.test_share)  # no α covers such a set
        if is_drowned.any():
            least = pmac_factor(truth * ~is_drowned, prediction * ~is_drowned, self.test_share)  # every α does
            factor = factor if factor <= WIDEST_DOUBT * least else math.nan
        return {"pmac_factor": factor}

    @property
    def _resolution(self) -> float:
        if isinstance(self.optimizer, Plugin):
            return 0.0
        return math.sqrt(SOLVER_ROUNDING) if self.optimizer in SQUARING else SOLVER_ROUNDING


def fresh_sets(design: Design, seed: int, trial: int, count: int) -> Sets:
    """Draw further rows. Where a design gives whole matrices, they are the rows of further matrices."""
    step = design.rows or count
    parts = [design.draw(seed + (1 + part) * OTHER_SEEDS, trial, step) for part in range(math.ceil(count / step))]
    return from_packed(np.concatenate(parts)[:count], design.n)


def pmac_factor(truth: Array, prediction: Array, share: Fraction) -> float:
    """Return the least α ≥ 1 such that g ≤ truth ≤ α·g on this share of the sets, for some g = c·prediction, c > 0.

    A set on which both are 0 always counts. Any other counts only if both are positive, and its quotient
    truth/prediction lies between c and αc. So α is the narrowest window of enough quotients in a row.
    """
    needed = math.ceil(share * len(truth)) - np.count_nonzero((truth == 0) & (prediction == 0))
    if needed <= 0:
        return 1.0
    are_positive = (truth > 0) & (prediction > 0)
    quotients = np.sort(truth[are_positive] / prediction[are_positive])
    if needed > len(quotients):
        return math.inf
    return float((quotients[needed - 1 :] / quotients[: len(quotients) - needed + 1]).min())
