"""Estimates with their intervals, and the exact interval of a share."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from ...simulate.formulas.printing import Number
from ...simulate.kernels import Array
from ...simulate.libraries import special
from ...simulate.theory.reals import complement

Limits = tuple[Number, Number]
UNIT_RANGE: Limits = Fraction(0), Fraction(1)
NORMAL_95 = 1.96  # standard errors, from the middle of a 95% interval to either end


@dataclass(frozen=True)
class Interval:
    """An estimate and the ends of its interval. What is not known is None."""

    value: Any = None
    low: Any = None
    high: Any = None
    doubt: str = ""  # why the interval may cover less often than it says

    def __iter__(self) -> Iterator[Any]:
        return iter((self.value, self.low, self.high))

    def map(self, function: Callable[[Any], Any]) -> "Interval":
        return Interval(function(self.value), function(self.low), function(self.high), self.doubt)

    def columns(self, name: str, prefix: str | None = None) -> dict[str, Any]:
        """Return it as a part of a table's row. The ends are named after the estimate, or after `prefix`."""
        return {name: self.value, f"{prefix or name}_low": self.low, f"{prefix or name}_high": self.high}


def remark_on(intervals: Mapping[str, Interval]) -> str | None:
    doubts = [f"the interval of {name} is doubtful: {each.doubt}" for name, each in intervals.items() if each.doubt]
    return "; ".join(doubts) or None


def share(successes: int, trials: int, confidence: float, unknown: int = 0) -> Interval:
    """Estimate a probability. Trials whose outcome is unknown leave the estimate unknown, and widen the interval."""
    if not trials:
        return Interval()
    low, high = binomial_interval(successes, trials, confidence, unknown)
    return Interval(None if unknown else successes / trials, low, high)


def binomial_interval(successes: Any, trials: Any, confidence: float, unknown: Any = 0) -> tuple[Any, Any]:
    """Return Clopper and Pearson's interval, for one count or an array. Unknown outcomes count against each end.

    >>> [round(float(end), 4) for end in binomial_interval(0, 10, 0.95)]
    [0.0, 0.3085]
    """
    tail, successes = (1 - float(confidence)) / 2, np.asarray(successes, float)
    failures = trials - successes - unknown
    low = np.where(successes > 0, special.betaincinv(np.maximum(successes, 1), trials - successes + 1, tail), 0.0)
    high = np.where(failures > 0, special.betainccinv(trials - failures + 1, np.maximum(failures, 1), tail), 1.0)
    return low[()], high[()]


@dataclass(frozen=True)
class Estimate:
    """A measurement or a formula at one point. It lies in [low, high], and could lie nowhere outside `range`."""

    value: Number | None
    low: Number
    high: Number
    range: Limits
    evidence: str = ""  # empty for a formula
    trials: int = 0  # those that count: with given=, the ones that meet it
    doubt: str = ""  # why it may decide nothing
    possible: Limits | None = None  # where censored trials leave the value open: what it could be
    unknown: int = 0  # trials that gave no value
    is_reliable: bool = True  # whether its method vouches for the interval at all

    @staticmethod
    def known(value: Number) -> "Estimate":
        return Estimate(value, value, value, (value, value))

    @property
    def interval(self) -> Interval:
        return Interval(self.value, self.low, self.high)

    @property
    def standard_error(self) -> float:
        """Read the standard error from a 95% interval. It is 0 where the interval has no ends."""
        width = self.high - self.low
        return float(width) / 2 / NORMAL_95 if width < 1e140 else 0.0

    @property
    def possible_values(self) -> Limits:
        return (self.possible or self.range) if self.value is None else (self.value, self.value)

    def complement(self) -> "Estimate":
        """Return the estimate of 1 − x."""
        value, (least, most) = None if self.value is None else complement(self.value), self.range
        low, high, limits = complement(self.high), complement(self.low), (complement(most), complement(least))
        return replace(self, value=value, low=low, high=high, range=limits, possible=None)

    def undecided(self, doubt: str) -> "Estimate":
        """Widen the interval to the whole range, so that it decides nothing."""
        return replace(self, low=self.range[0], high=self.range[1], doubt=doubt)


def unit_vector(vector: Array) -> Array:
    """Scale a vector to length 1, without overflow. A vector of zeros stays one."""
    scaled: Array = vector / (np.abs(vector).max() or 1)
    return scaled / (float(np.linalg.norm(scaled)) or 1)
