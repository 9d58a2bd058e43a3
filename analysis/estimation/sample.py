"""The values that a measurement takes in its trials, summed up chunk by chunk."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ...simulate.kernels.jit import Array
from ..formulas.formula import TIE
from .intervals import Moments

LARGEST = 1e140  # past this a sum of squares may overflow


@dataclass(frozen=True)
class Tally:
    moments: Moments
    successes: int  # values other than 0
    unknown: int  # trials whose value is censored, undefined or too large
    farthest: float  # the distance of a value from the mean

    @staticmethod
    def of(chunks: Iterable[tuple[Array, int]]) -> "Tally":
        """From each chunk's values, and its number of trials that have none."""
        moments, successes, unknown, least, most = Moments(), 0, 0, math.inf, -math.inf
        for values, undefined in chunks:
            known = values[np.abs(values) <= LARGEST].astype(float)
            moments += Moments.of(known)
            successes += int(np.count_nonzero(known))
            unknown += undefined + len(values) - len(known)
            least, most = known.min(initial=least), known.max(initial=most)
        return Tally(moments, successes, unknown, max(most - moments.mean, moments.mean - least))

    @property
    def spread(self) -> float:
        """The standard deviation, or 0 where it is only rounding."""
        deviation = math.sqrt(self.moments.squares / self.moments.count)
        return deviation if deviation > TIE * max(1, abs(self.moments.mean)) else 0.0

    @property
    def dominated(self) -> bool:
        """Whether one value makes a tenth of the variance, beyond the five deviations that a light tail may reach."""
        return self.spread > 0 and (self.farthest / self.spread) ** 2 > 5**2 + self.moments.count / 10

    def interval(self, confidence: float) -> tuple[float, float]:
        """Student's interval, widened for values too rare to have been seen: equal values never prove an equality."""
        low, high = self.moments.interval(confidence)
        margin = (self.spread or max(1, abs(self.moments.mean))) * -math.log(1 - confidence) / self.moments.count
        return low - margin, high + margin
