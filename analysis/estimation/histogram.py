"""The whole distribution of a measurement's values. It answers P(value ≤ x) for every x, and so gives quantiles."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...simulate.kernels import Array
from .intervals import Interval, binomial_interval
from .sample import Sample


@dataclass(frozen=True)
class Histogram:
    values: Array  # the distinct finite ones, ascending
    repeats: Array  # how many trials had each
    unknown: int
    infinite: int
    minus_infinite: int
    censored_above: float  # all that is known of an unknown value is that it is larger than this

    @staticmethod
    def of(chunks: Iterable[Array], censored_above: float) -> "Histogram":
        found = [np.unique(chunk, return_counts=True) for chunk in chunks]  # it gathers all NaN in one place
        values, places = np.unique(np.concatenate([values for values, _ in found]), return_inverse=True)
        repeats = np.bincount(places, np.concatenate([repeats for _, repeats in found])).astype(np.int64)
        finite = np.isfinite(values)
        unknown, above, below = (
            int(repeats[some].sum()) for some in (np.isnan(values), values == np.inf, values == -np.inf)
        )
        return Histogram(values[finite], repeats[finite], unknown, above, below, censored_above)

    @property
    def censored(self) -> int:
        return self.unknown + self.infinite + self.minus_infinite

    @property
    def trials(self) -> int:
        return int(self.repeats.sum()) + self.censored

    def at_most(self, x: Any) -> Array:
        """Count the trials whose value is known to be at most x."""
        counts: Array = np.append(0, self.repeats.cumsum())[np.searchsorted(self.values, x, side="right")]
        return counts + self.minus_infinite

    def undecided(self, x: Any) -> Array:
        """Count the trials whose value may lie on either side of x."""
        return np.where(np.asarray(x) > self.censored_above, self.unknown, 0)

    def band(self, x: Any, confidence: float) -> tuple[Array, Array]:
        """Return the interval of P(value ≤ x), at each x."""
        return binomial_interval(self.at_most(x), self.trials, confidence, self.undecided(x))

    def mean(self, confidence: float, least: float, most: float) -> Interval:
        if self.censored:
            return Interval()
        return Sample.of(self.values, self.repeats).average(confidence, least, most)

    def whole_quantile(self, percent: int, confidence: float, least: int) -> Interval:
        """Estimate the least whole x with P(value ≤ x) ≥ percent/100. Its ends are where the band crosses that."""
        candidates = np.union1d(self.values, [least, max(least, self.censored_above + 1)])
        low, high = self.band(candidates, confidence)

        def first(is_reached: Array) -> int | None:
            return int(candidates[is_reached][0]) if is_reached.any() else None

        estimate = first(100 * self.at_most(candidates) >= percent * self.trials)
        return Interval(estimate, first(100 * high >= percent), first(100 * low >= percent))

    def order_statistic(self, place: int) -> tuple[float, float]:
        """Bound the value that has this place in ascending order, counted from 1. Unknown values leave it open."""

        def with_unknown_at(stand_in: float) -> float:
            values = np.append(self.values, [-np.inf, np.inf, stand_in])
            order = np.argsort(values, kind="stable")
            counts = np.append(self.repeats, [self.minus_infinite, self.infinite, self.unknown])[order].cumsum()
            return float(values[order][np.searchsorted(counts, place)]) if place <= self.trials else np.inf

        return with_unknown_at(self.censored_above), with_unknown_at(np.inf)

    def quantiles(self, levels: list[float]) -> Array:
        """Interpolate quantiles between the values of neighbouring trials, all of which must be known."""
        quantiles: Array = np.quantile(np.repeat(self.values, self.repeats), levels)
        return quantiles
