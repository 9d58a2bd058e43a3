"""Estimates and their intervals: exact for counts and for bounded means, and Student's for other means."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from ...simulate.kernels import Array
from ..formulas.printing import Number


class Interval(NamedTuple):
    """An estimate and the ends of its interval. What is not known is None."""

    value: Any = None
    low: Any = None
    high: Any = None

    def columns(self, name: str, prefix: str | None = None) -> dict[str, Any]:
        """As a part of a table's row. The ends are named after the estimate, or after `prefix`."""
        return {name: self.value, f"{prefix or name}_low": self.low, f"{prefix or name}_high": self.high}


def share(successes: int, trials: int, confidence: float, unknown: int = 0) -> Interval:
    """Trials whose outcome is unknown leave the share unknown, and count against each end of its interval."""
    if not trials:
        return Interval()
    low, _ = binomial_interval(successes, trials, confidence)
    _, high = binomial_interval(successes + unknown, trials, confidence)
    return Interval(None if unknown else successes / trials, low, high)


def binomial_interval(successes: Any, trials: Any, confidence: float) -> tuple[Any, Any]:
    """Clopper and Pearson's exact interval, for one count or an array of counts.

    >>> [round(float(end), 4) for end in binomial_interval(0, 10, 0.95)]
    [0.0, 0.3085]
    """
    tail, successes = (1 - float(confidence)) / 2, np.asarray(successes, float)
    failures = trials - successes
    low = np.where(successes > 0, special.betaincinv(np.maximum(successes, 1), failures + 1, tail), 0.0)
    high = np.where(failures > 0, special.betainccinv(successes + 1, np.maximum(failures, 1), tail), 1.0)
    return low[()], high[()]


@dataclass(frozen=True)
class Moments:
    """The size, mean and sum of squared deviations of a sample. Adding two pools them, so memory stays flat."""

    count: int = 0
    mean: float = 0.0
    squares: float = 0.0

    @staticmethod
    def of(values: Array, repeats: Array | None = None) -> "Moments":
        """Of these values, each taken `repeats` times."""
        if len(values) == 0:
            return Moments()
        values = np.asarray(values, float)
        weights = np.ones(len(values)) if repeats is None else repeats
        mean = values[0] + np.average(values - values[0], weights=weights)  # exact where all values are equal
        return Moments(int(weights.sum()), float(mean), float(np.sum(weights * (values - mean) ** 2)))

    def __add__(self, other: "Moments") -> "Moments":
        if not (self.count and other.count):
            return self if self.count else other
        count, gap = self.count + other.count, other.mean - self.mean
        squares = self.squares + other.squares + gap**2 * self.count * other.count / count
        return Moments(count, self.mean + gap * other.count / count, squares)

    def interval(self, confidence: float, least: float = -math.inf, most: float = math.inf) -> tuple[float, float]:
        """Student's interval for the mean, which is approximate, cut to the range of the values. NaN below 2 values."""
        if self.count < 2:
            return math.nan, math.nan
        quantile = -float(special.stdtrit(self.count - 1, (1 - float(confidence)) / 2))
        margin = quantile * math.sqrt(self.squares / (self.count - 1) / self.count)
        return max(least, self.mean - margin), min(most, self.mean + margin)

    def bounded_interval(self, confidence: float, least: float, most: float) -> tuple[float, float]:
        """The empirical Bernstein interval (Maurer and Pontil, 2009): valid for any law within [least, most]."""
        if self.count < 2:
            return least, most
        level, variance = math.log(4 / (1 - float(confidence))), self.squares / (self.count - 1)
        margin = math.sqrt(2 * variance * level / self.count) + 7 * (most - least) * level / (3 * (self.count - 1))
        return max(least, self.mean - margin), min(most, self.mean + margin)


@dataclass(frozen=True)
class Estimate:
    """A measurement or a formula at one point. It lies in [low, high], and could lie nowhere outside `range`."""

    value: Number | None
    low: Number
    high: Number
    range: tuple[Number, Number]
    evidence: str = ""  # empty for a formula
    trials: int = 0  # those that count: with given=, the ones that meet it
    doubt: str = ""  # why it decides nothing

    @staticmethod
    def known(value: Number) -> "Estimate":
        return Estimate(value, value, value, (value, value))

    @property
    def interval(self) -> Interval:
        return Interval(self.value, self.low, self.high)

    def complement(self) -> "Estimate":
        """Of 1 less this."""
        value, (least, most) = None if self.value is None else 1 - self.value, self.range
        return replace(self, value=value, low=1 - self.high, high=1 - self.low, range=(1 - most, 1 - least))

    def undecided(self, doubt: str) -> "Estimate":
        return replace(self, low=self.range[0], high=self.range[1], doubt=doubt)
