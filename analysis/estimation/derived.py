"""The statistics that take their values from estimators: a paired difference, a variance and a quantile."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from ...simulate.engine.store import Store
from ...simulate.errors import InputError
from ...simulate.formulas.formula import Formula
from ...simulate.formulas.printing import Number, as_float, show
from ...simulate.kernels import Array
from ...simulate.theory.reals import Imprecise, computed
from .estimator import Estimator
from .intervals import Estimate
from .statistic import NO_CONSTANTS, Constants, Limits, Mean, Statistic, unit_vector, why_too_few, why_unknown

BLUR = 1e-9  # relative. The ends of a quantile move out by more than a trial's rounding error


@dataclass(frozen=True)
class Difference(Mean):
    """Of two means, trial by trial. What the two have in common then adds nothing to the interval."""

    first: Estimator
    second: Estimator

    @property
    def parts(self) -> list[Estimator]:
        return [self.first, self.second]

    def exact(self, constants: Constants) -> Number | None:
        first, second = self.first.exact(constants), self.second.exact(constants)
        if not (isinstance(first, Fraction) and isinstance(second, Fraction)):
            return None
        try:
            return computed(lambda work: work.kept(work.value(first) - work.value(second)))
        except Imprecise:
            return None

    def limits(self, store: Store | None, constants: Constants = NO_CONSTANTS) -> Limits:
        (least, most), (least_taken, most_taken) = (part.limits(store, constants) for part in self.parts)
        return least - most_taken, most - least_taken

    def values(self, store: Store, trials: int, constants: Constants = NO_CONSTANTS) -> Iterator[Array]:
        for first, second in zip(*(part.values(store, trials, constants) for part in self.parts), strict=True):
            with np.errstate(invalid="ignore", over="ignore"):
                difference = first - second
            yield difference

    def influences(self, store: Store, trials: int) -> Array:
        differences: Array = self.first.influences(store, trials) - self.second.influences(store, trials)
        return differences


@dataclass(frozen=True)
class Variance(Mean):
    """Its interval is that of a mean: for two trials x and y, (x − y)²/2 has the variance as its expectation."""

    of: Estimator

    @property
    def parts(self) -> list[Estimator]:
        return [self.of]

    def exact(self, constants: Constants) -> Number | None:
        if law := self.of.law(constants):
            return law.variance
        of_rank = self.of.rank_expression(constants)
        return of_rank.variance if of_rank else None

    def limits(self, store: Store | None, constants: Constants = NO_CONSTANTS) -> Limits:
        least, most = self.of.limits(store, constants)
        return Fraction(0), (most - least) ** 2 / 2 if -math.inf < least <= most < math.inf else math.inf

    def values(self, store: Store, trials: int, constants: Constants = NO_CONSTANTS) -> Iterator[Array]:
        for values in self.of.values(store, trials, constants):
            finite = values[np.isfinite(values)]
            with np.errstate(over="ignore"):
                halves = (finite[1::2] - finite[:-1:2]) ** 2 / 2
            yield np.append(np.where(np.isinf(halves), np.nan, halves), np.full(len(values) - len(finite), np.nan))

    def estimate(self, store: Store, trials: int, confidence: float) -> Estimate:
        return self._of_all_trials(super().estimate(store, trials, confidence), store, trials, NO_CONSTANTS)

    def cautious(self, store: Store, trials: int, confidence: float, constants: Constants) -> Estimate:
        return self._of_all_trials(super().cautious(store, trials, confidence, constants), store, trials, constants)

    def influences(self, store: Store, trials: int) -> Array:
        mean = self.of.sample(store, trials).mean
        return self.of.influences(store, trials, lambda values: (values - mean) ** 2)

    def _of_all_trials(self, of_pairs: Estimate, store: Store, trials: int, constants: Constants) -> Estimate:
        """The estimate itself is the usual one, which is closer."""
        sample = self.of.sample(store, trials, constants)
        if of_pairs.value is None or sample.count < max(2, sample.trials):
            return replace(of_pairs, value=None, trials=sample.count)
        value = Fraction(sample.squares / (sample.count - 1))
        return replace(
            of_pairs, value=value, low=min(of_pairs.low, value), high=max(of_pairs.high, value), trials=sample.count
        )


@dataclass(frozen=True)
class Quantile(Statistic):
    """The least x with P(value ≤ x) ≥ level. Its interval, between two order statistics, is exact for any law."""

    of: Estimator
    level: Formula

    @property
    def parts(self) -> list[Estimator]:
        return [self.of]

    @property
    def needs_all_values(self) -> bool:
        return True

    def is_bounded(self, constants: Constants) -> bool:
        return True

    def check(self, constants: Constants) -> None:
        super().check(constants)
        self._level(constants)

    def _level(self, constants: Constants) -> Fraction:
        level = self.level({**self.of.point.variables, **constants})
        if not isinstance(level, Fraction) or not 0 < level < 1:
            told = show(level) if isinstance(level, Fraction) else self.level.text
            raise InputError(f"in {self.of.measurement.text}: the level must be between 0 and 1, not {told}")
        return level

    def exact(self, constants: Constants) -> Number | None:
        law = self.of.law(constants)
        return law.quantile(self._level(constants)) if law else None

    def limits(self, store: Store | None, constants: Constants = NO_CONSTANTS) -> Limits:
        return self.of.limits(store, constants)

    def influences(self, store: Store, trials: int) -> Array:
        """It rises with the share of values above it."""
        quantile = as_float(self.estimate(store, trials, 0.5).value) or 0.0
        above = self.of.influences(store, trials, lambda values: np.where(values <= quantile, 0.0, 1.0))
        return self.standard_error(store, trials) * unit_vector(above)

    def cautious(self, store: Store, trials: int, confidence: float, constants: Constants) -> Estimate:
        from scipy.stats import binom

        histogram, level = self.of.histogram(store, trials, constants), self._level(constants)
        count, limits, tail = histogram.trials, self.limits(store, constants), (1 - float(confidence)) / 2
        blank = Estimate(None, *limits, limits, "trials", count, unknown=histogram.unknown)
        if not count:
            return replace(blank, doubt=why_too_few(self))
        first = int(binom.ppf(tail, count, float(level)))
        last = count + 1 - int(binom.ppf(tail, count, float(1 - level)))
        low, high = histogram.smallest(first)[0] if first else -math.inf, histogram.smallest(last)[1]
        least, most = map(_as_number, histogram.smallest(math.ceil(level * count)))
        ends = max(limits[0], _blurred(low, -BLUR)), min(limits[1], _blurred(high, BLUR))
        if least != most:
            doubt = why_unknown(self, histogram.unknown)
            return replace(blank, low=ends[0], high=ends[1], doubt=doubt, possible=(least, most))
        return replace(blank, value=least, low=ends[0], high=ends[1])


def _as_number(value: float) -> Number:
    return Fraction(value) if math.isfinite(value) else value


def _blurred(end: float, relative: float) -> Number:
    """A value within its rounding error of an integer was made that integer, and stays."""
    is_exact = math.isinf(end) or (end.is_integer() and abs(end) < 2**53)
    return _as_number(end if is_exact else end + relative * abs(end))
