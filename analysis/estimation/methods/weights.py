"""A sample of importance weights, whose mean estimates a probability however small."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ....simulate.kernels import Array
from ....simulate.libraries import special
from ..intervals import binomial_interval
from ..sample import Sample

MAX_WEIGHT_SHARE = 0.05  # one weight with a larger share of the total makes an estimate unreliable
LOG_10 = math.log(10)


@dataclass(frozen=True)
class Weights:
    log_unit: float  # the logarithm of the largest weight
    moments: Sample  # of the weights in that unit, so that none underflows
    are_indicators: bool  # whether each is 0 or 1, as those of plain trials are

    @staticmethod
    def of(chunks_of_logs: Iterable[Array], are_indicators: bool) -> "Weights":
        log_unit, moments = -math.inf, Sample()
        for logs in chunks_of_logs:
            if logs.max() > log_unit:
                shrink, log_unit = math.exp(log_unit - logs.max()), float(logs.max())
                moments = Sample(
                    moments.count, moments.mean * shrink, moments.squares * shrink**2, moments.cubes * shrink**3
                )
            values = np.exp(logs - log_unit) if log_unit > -math.inf else np.zeros(len(logs))
            moments += Sample.of(values)
        return Weights(log_unit, moments, are_indicators)

    @property
    def log10_mean(self) -> float:
        return self._log10(self.moments.mean)

    @property
    def relative_error(self) -> float:
        """Return the standard error over the mean.

        One more trial is imagined, with the weight 0, so that a run of equal weights never claims to be exact.
        """
        count, mean = self.moments.count, self.moments.mean
        return math.sqrt(self.moments.squares / mean**2 + 1) / count if self.log_unit > -math.inf else math.inf

    @property
    def largest_share(self) -> float:
        """Return the largest weight over the total, or 1 if all are 0."""
        return 1 / max(1, self.moments.count * self.moments.mean)

    @property
    def is_dominated(self) -> bool:
        return self.largest_share > MAX_WEIGHT_SHARE

    def log10_interval(self, confidence: float) -> tuple[float, float]:
        """Return a score interval: the means μ with (mean − μ)² ≤ z²·variance(μ)/count. Indicators get the exact one.

        Moving the mean by δ is taken to add δ·b to the variance. Downward that is by unseen zeros, so b is the mean.
        Upward it is by more of the heavy weights, so b is Σw³/Σw².
        """
        count, mean, squares = self.moments.count, self.moments.mean, self.moments.squares
        if self.are_indicators:
            low, high = binomial_interval(round(count * mean), count, confidence)
            return math.log10(low) if low else -math.inf, math.log10(high)
        if self.log_unit == -math.inf:
            return -math.inf, 0.0
        z = float(special.ndtri((1 - float(confidence)) / 2))

        def margin(b: float) -> float:
            shift = z**2 * b / (2 * count)
            return shift + math.hypot(shift, z * math.sqrt(squares) / count)

        heavy = (self.moments.cubes + 3 * mean * squares + count * mean**3) / (squares + count * mean**2)
        return self._log10(mean - margin(mean)), self._log10(mean + margin(heavy))

    def _log10(self, value: float) -> float:
        return math.log10(value) + self.log_unit / LOG_10 if value > 0 else -math.inf
