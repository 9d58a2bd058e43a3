"""The chance that N rows lack full rank, however small: which trials to run, and what they say."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from ...simulate.designs.design import Design
from ...simulate.engine.store import Store
from ...simulate.quantities.rank import RowsNeeded
from ...simulate.tail.events import known_failure, log_least_failure
from ...simulate.tail.experiment import Tail, mixture
from . import theory
from .intervals import Moments, binomial_interval

COMMON = 0.05  # where the sampler's own guess at failure is above this, plain trials are faster
DOMINANT = 0.05  # one weight with a larger share of the total makes an estimate unreliable
SURE = 1 - 1e-6  # an estimate contradicts a bound if its interval does at this confidence
LOG_10 = math.log(10)


@dataclass(frozen=True)
class Failure:
    """`relative_error` is the standard error over the estimate, and is infinite where no failure was seen."""

    log10_failure: float
    log10_low: float
    log10_high: float
    relative_error: float
    reliable: bool


def tail_experiment(design: Design, field: str, N: int, seed: int) -> Tail | RowsNeeded:
    """Plain trials where failure is common, and importance sampling elsewhere. The cell alone decides."""
    planted = Tail(design, field, N, seed)
    if known_failure(design, field, N) is None and mixture(design, field, N).log_guess > math.log(COMMON):
        return RowsNeeded(design, field, N, seed)
    return planted


def read_failure(store: Store, experiment: Tail | RowsNeeded, trials: int, confidence: float) -> Failure:
    """From the first trials of a `tail_experiment`. The interval is exact for plain trials, and else approximate."""
    design, field = experiment.design, experiment.field
    N = experiment.N if isinstance(experiment, Tail) else experiment.max_rows
    known = known_failure(design, field, N)
    if known is not None:
        log10 = 0.0 if known else -math.inf
        return Failure(log10, log10, log10, 0.0, True)

    weights = Weights.read(store, experiment, trials)
    low, high = weights.log10_interval(confidence)
    if isinstance(experiment, Tail):  # the witnesses past the reach are so rare that trials do not show them
        high = min(0.0, float(np.logaddexp(high * LOG_10, mixture(design, field, N).log_unreached)) / LOG_10)
    sure_low, sure_high = weights.log10_interval(SURE)
    most = (theory.lower_bound(design, field, N) or theory.NEVER).log10_failure
    allowed = sure_low <= most and sure_high >= log_least_failure(design, field, N) / LOG_10
    return Failure(weights.log10_mean, low, high, weights.relative_error, allowed and not weights.dominated)


@dataclass(frozen=True)
class Weights:
    """A sample of weights, in units of the largest. A plain trial has the weight 1 if it fails, and else 0."""

    log_unit: float
    moments: Moments
    cubes: float
    plain: bool

    @staticmethod
    def read(store: Store, experiment: Tail | RowsNeeded, trials: int) -> "Weights":
        plain = isinstance(experiment, RowsNeeded)
        log_unit, moments, cubes = -math.inf, Moments(), 0.0
        for chunk in store.chunks(experiment, trials):
            logs = np.where(np.isnan(chunk["rows_needed"]), 0, -np.inf) if plain else chunk["log_weight"]
            if logs.max() > log_unit:
                shrink, log_unit = math.exp(log_unit - logs.max()), float(logs.max())
                moments = Moments(moments.count, moments.mean * shrink, moments.squares * shrink**2)
                cubes *= shrink**3
            values = np.exp(logs - log_unit) if log_unit > -math.inf else np.zeros(len(logs))
            moments, cubes = moments + Moments.of(values), cubes + float(np.sum(values**3))
        return Weights(log_unit, moments, cubes, plain)

    @property
    def log10_mean(self) -> float:
        return self._log10(self.moments.mean)

    @property
    def relative_error(self) -> float:
        """One more trial is imagined, with the weight 0, so that a run of equal weights never claims to be exact."""
        count, mean = self.moments.count, self.moments.mean
        return math.sqrt(self.moments.squares / mean**2 + 1) / count if self.log_unit > -math.inf else math.inf

    @property
    def dominated(self) -> bool:
        return self.moments.count * self.moments.mean * DOMINANT < 1

    def log10_interval(self, confidence: float) -> tuple[float, float]:
        """For importance sampling, a score interval: the means μ with (mean − μ)² ≤ z²·variance(μ)/count.

        Moving the mean by δ is taken to add δ·b to the variance. Downward that is by unseen zeros, so b is the mean.
        Upward it is by more of the heavy weights, so b is Σw³/Σw².
        """
        count, mean, squares = self.moments.count, self.moments.mean, self.moments.squares
        if self.plain:
            low, high = binomial_interval(round(count * mean), count, confidence)
            return math.log10(low) if low else -math.inf, math.log10(high)
        if self.log_unit == -math.inf:
            return -math.inf, 0.0
        z = float(special.ndtri((1 - float(confidence)) / 2))

        def margin(b: float) -> float:
            shift = z**2 * b / (2 * count)
            return shift + math.hypot(shift, z * math.sqrt(squares) / count)

        heavy = self.cubes / (squares + count * mean**2)
        return self._log10(mean - margin(mean)), self._log10(mean + margin(heavy))

    def _log10(self, value: float) -> float:
        return math.log10(value) + self.log_unit / LOG_10 if value > 0 else -math.inf
