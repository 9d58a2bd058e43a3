"""The values that a measurement takes in its trials, summed up, and the intervals of their mean."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ...simulate.kernels import Array
from ...simulate.libraries import special
from .intervals import Interval, Limits, binomial_interval, share

LARGEST, SMALLEST = 1e140, 1e-140  # past these a square may overflow or underflow
ROUNDING = 1e-12  # a smaller standard deviation, relative to the mean, is no spread
FEW_TRIALS = 20
TRIALS_PER_SKEWNESS = 25  # Cochran's rule: the normal approximation needs this many trials, times the skewness squared
NO_JUMP = 0.0, 0.0
LIGHT_TAIL = 5  # standard deviations, which the farthest value of a light tail may reach


@dataclass(frozen=True)
class Sample:
    """Adding two samples pools them, so memory stays flat. The moments are those of the finite values."""

    count: int = 0
    mean: float = 0.0
    squares: float = 0.0  # the sums of powers of the deviations from the mean
    cubes: float = 0.0
    least: float = math.inf
    most: float = -math.inf
    successes: int = 0  # values other than 0
    unknown: int = 0  # trials whose value is censored, undefined or too large
    infinite: int = 0

    @staticmethod
    def of(values: Array, repeats: Array | None = None) -> "Sample":
        """Sum up these values, each taken `repeats` times."""
        repeats = np.ones(len(values)) if repeats is None else repeats
        is_finite, infinite = np.abs(values) <= LARGEST, int(repeats[values == math.inf].sum())
        others = Sample(unknown=int(repeats[~is_finite].sum()) - infinite, infinite=infinite)
        values, repeats = values[is_finite], repeats[is_finite]
        if len(values) == 0:
            return others
        mean = values[0] + np.average(values - values[0], weights=repeats)  # exact where all values are equal
        squares = repeats * (values - mean) ** 2
        with np.errstate(over="ignore", invalid="ignore"):  # without cubes, the skewness is not looked at
            moments = float(mean), float(np.sum(squares)), float(np.sum(squares * (values - mean)))
        ends, successes = (float(values.min()), float(values.max())), int(repeats[values != 0].sum())
        return Sample(int(repeats.sum()), *moments, *ends, successes) + others

    @staticmethod
    def pooled(chunks: Iterable[Array]) -> "Sample":
        return sum(map(Sample.of, chunks), Sample())

    def __add__(self, other: "Sample") -> "Sample":
        count = self.count + other.count
        mean = self.mean + (other.mean - self.mean) * (other.count / count) if self.count else other.mean
        squares = cubes = 0.0
        for part in self, other:
            shift = part.mean - mean
            squares += part.squares + part.count * shift**2
            cubes += part.cubes + 3 * shift * part.squares + part.count * shift**2 * shift
        ends = min(self.least, other.least), max(self.most, other.most)
        counts = self.successes + other.successes, self.unknown + other.unknown, self.infinite + other.infinite
        return Sample(count, mean, squares, cubes, *ends, *counts)

    @property
    def trials(self) -> int:
        return self.count + self.unknown + self.infinite

    def share(self, confidence: float) -> Interval:
        return share(self.successes, self.trials, confidence, self.unknown)

    def average(self, confidence: float, least: float, most: float, jump: tuple[float, float] = NO_JUMP) -> Interval:
        """Estimate the mean of values that can lie from `least` to `most`.

        The upper end allows for a `jump`.
        """
        if self.unknown or self.infinite or not self.count:
            return Interval(math.inf if self.infinite and not self.unknown else None)
        allowance = self.allowance(confidence, jump)
        if math.isfinite(most - least):
            tail = (1 - float(confidence)) / 2
            low, high = self._beta_end(min(least, self.least), tail), self._beta_end(max(most, self.most), tail)
            return Interval(self.mean, low, high + allowance)
        if self.count < 2:
            return Interval(self.mean)
        margin = self._student_margin(float(confidence))
        low, high = max(float(least), self.mean - margin), min(most, self.mean + margin)
        return Interval(self.mean, low, high + allowance, self.doubt)

    def allowance(self, confidence: float, jump: tuple[float, float]) -> float:
        """Return what a rare kind of trial with a far larger value may add to the mean, though none was seen.

        `jump` says at most how likely such a trial is, and about how large its value.
        """
        probability, size = jump
        return min(probability, binomial_interval(0, self.count, confidence)[1]) * size if probability else 0

    def _beta_end(self, extreme: float, tail: float) -> float:
        """Return the end toward one extreme of the range. For values 0 and 1 it is Clopper and Pearson's.

        Imagine one more trial, at the extreme, and give all trials uniformly random weights that sum to 1. The end is
        a quantile of the weighted mean. Its law is taken to be the beta law that has its mean and variance, between
        the extreme and the value farthest from that.
        """
        farthest = self.most if extreme <= self.least else self.least
        width = farthest - extreme
        if width == 0:
            return extreme
        count, distance = self.count, (self.mean - extreme) / width  # in units of the width, from the extreme
        mean = distance * count / (count + 1)
        variance = (self.squares / width**2 + distance * mean) / (count + 1) / (count + 2)
        size = mean * (1 - mean) / variance - 1
        return extreme + width * float(special.betaincinv(mean * size, (1 - mean) * size, tail))

    def _student_margin(self, confidence: float) -> float:
        """Return Student's margin, widened for values too rare to be seen, so that equal values prove no equality."""
        quantile = -float(special.stdtrit(self.count - 1, (1 - confidence) / 2))
        unseen = (self.spread or max(1, abs(self.mean))) * -math.log(1 - confidence) / self.count
        return quantile * math.sqrt(self.squares / (self.count - 1) / self.count) + unseen

    def bernstein_interval(self, confidence: float, least: float, most: float) -> tuple[float, float]:
        """Return the empirical Bernstein interval (Maurer and Pontil, 2009), proved for any law in [least, most]."""
        level, variance = math.log(4 / (1 - float(confidence))), self.squares / (self.count - 1)
        margin = math.sqrt(2 * variance * level / self.count) + 7 * (most - least) * level / (3 * (self.count - 1))
        return max(least, self.mean - margin), min(most, self.mean + margin)

    @property
    def spread(self) -> float:
        """Return the standard deviation, or 0 where it is only rounding."""
        deviation = math.sqrt(self.squares / self.count)
        return deviation if deviation > ROUNDING * abs(self.mean) else 0.0

    @property
    def has_heavy_tail(self) -> bool:
        """Tell whether the values are too skewed for their number, or one of them makes a tenth of the variance."""
        if not self.spread:
            return False
        skewness = self.cubes / self.count / self.spread / self.spread / self.spread
        farthest = max(self.most - self.mean, self.mean - self.least) / self.spread
        too_skewed = math.isfinite(skewness) and self.count < FEW_TRIALS + TRIALS_PER_SKEWNESS * skewness * skewness
        return too_skewed or farthest**2 > LIGHT_TAIL**2 + self.count / 10

    @property
    def doubt(self) -> str:
        """Say why Student's interval may cover less often than it says."""
        if self.count < FEW_TRIALS:
            return "there are too few trials"
        if not self.spread:
            return "all trials agree, so a rare other value may have been missed"
        return "the tail is too heavy for this many trials" if self.has_heavy_tail else ""


def as_floats(limits: Limits) -> tuple[float, float]:
    """Round the limits to floats. An end that is too large for a sample's sums is as good as none."""
    least, most = (float(end) if -LARGEST < end < LARGEST else None for end in limits)
    return -math.inf if least is None else least, math.inf if most is None else most


def are_finite(limits: Limits) -> bool:
    return all(map(math.isfinite, as_floats(limits)))
