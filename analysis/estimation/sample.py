"""The values that a measurement takes in its trials, summed up. Adding two samples pools them, so memory stays flat."""

import math
from dataclasses import dataclass

import numpy as np

from ...simulate.kernels import Array
from ..formulas.formula import TIE
from .intervals import Interval, Moments, share

LARGEST = 1e140  # past this a sum of squares may overflow, so a value counts as infinite
LIGHT_TAIL = 5  # standard deviations, which the farthest value of a light tail may reach


@dataclass(frozen=True)
class Sample:
    moments: Moments = Moments()  # of the finite values  # noqa: RUF009
    successes: int = 0  # finite values other than 0
    unknown: int = 0  # trials whose value is censored or undefined
    infinite: int = 0
    least: float = math.inf
    most: float = -math.inf

    @staticmethod
    def of(values: Array) -> "Sample":
        finite, unknown = values[np.abs(values) <= LARGEST], int(np.isnan(values).sum())
        return Sample(
            Moments.of(finite),
            successes=int(np.count_nonzero(finite)),
            unknown=unknown,
            infinite=len(values) - len(finite) - unknown,
            least=finite.min(initial=math.inf),
            most=finite.max(initial=-math.inf),
        )

    def __add__(self, other: "Sample") -> "Sample":
        return Sample(
            self.moments + other.moments,
            self.successes + other.successes,
            self.unknown + other.unknown,
            self.infinite + other.infinite,
            min(self.least, other.least),
            max(self.most, other.most),
        )

    @property
    def trials(self) -> int:
        return self.moments.count + self.unknown + self.infinite

    def share(self, confidence: float) -> Interval:
        """Of an event."""
        return share(self.successes, self.trials, confidence, self.unknown)

    def mean(self, confidence: float, least: float, most: float) -> Interval:
        """With Student's interval, cut to the limits of the values."""
        if self.unknown or self.infinite:
            return Interval(None if self.unknown else math.inf)
        return Interval(self.moments.mean, *self.moments.interval(confidence, least, most))

    def cautious_interval(self, confidence: float) -> tuple[float, float]:
        """Student's interval, widened for values too rare to have been seen: equal values never prove an equality."""
        low, high = self.moments.interval(confidence)
        margin = (self.spread or max(1, abs(self.moments.mean))) * -math.log(1 - confidence) / self.moments.count
        return low - margin, high + margin

    @property
    def spread(self) -> float:
        """The standard deviation, or 0 where it is only rounding."""
        deviation = math.sqrt(self.moments.squares / self.moments.count)
        return deviation if deviation > TIE * max(1, abs(self.moments.mean)) else 0.0

    @property
    def is_dominated(self) -> bool:
        """Whether one value makes a tenth of the variance, beyond what a light tail allows."""
        farthest = max(self.most - self.moments.mean, self.moments.mean - self.least)
        return self.spread > 0 and (farthest / self.spread) ** 2 > LIGHT_TAIL**2 + self.moments.count / 10
