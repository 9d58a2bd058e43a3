"""The statistics that need the values of plain trials: a paired difference, a variance and a quantile."""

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
from .exact.values import exact_law, exact_variance
from .intervals import Estimate, Limits, unit_vector
from .look import NO_CONSTANTS, Constants, Look
from .methods.method import Method
from .methods.plain import PlainTrials, estimate_mean
from .notes import why_too_few, why_unknown
from .sample import Sample
from .statistic import Mean, Statistic
from .variable import RandomVariable

BLUR = 1e-9  # relative. The ends of a quantile move out by more than a trial's rounding error


@dataclass(frozen=True)
class Difference(Statistic):
    """The difference of two means, taken trial by trial. What they have in common then adds nothing to the interval."""

    first: Mean
    second: Mean

    @property
    def methods(self) -> list[Method]:
        return [self.first.method, self.second.method]

    def exact(self, constants: Constants) -> Number | None:
        first, second = self.first.exact(constants), self.second.exact(constants)
        if not (isinstance(first, Fraction) and isinstance(second, Fraction)):
            return None
        try:
            return computed(lambda work: work.kept(work.value(first) - work.value(second)))
        except Imprecise:
            return None

    def limits(self, store: Store | None, constants: Constants = NO_CONSTANTS) -> Limits:
        (least, most), (least_taken, most_taken) = (each.limits(store, constants) for each in self.variables)
        return least - most_taken, most - least_taken

    def sample(self, look: Look) -> Sample:
        firsts, seconds = (each.values(look.store, look.trials, look.constants) for each in self.variables)
        with np.errstate(invalid="ignore", over="ignore"):
            return Sample.pooled(first - second for first, second in zip(firsts, seconds, strict=True))

    def from_trials(self, look: Look) -> Estimate:
        sample, (rise, fall) = self.sample(look), (each.rare_jump(look.store) for each in self.variables)
        found = estimate_mean(sample, self.limits(look.store, look.constants), look, self.variables, rise)
        return replace(found, low=max(found.range[0], found.low - Fraction(sample.allowance(look.confidence, fall))))

    def influences(self, store: Store, trials: int) -> Array:
        differences: Array = self.first.influences(store, trials) - self.second.influences(store, trials)
        return differences


@dataclass(frozen=True)
class Variance(Statistic):
    """A variance has the interval of a mean, since for two trials x and y it is the expectation of (x − y)²/2."""

    of: RandomVariable

    @property
    def methods(self) -> list[Method]:
        return [PlainTrials(self.of)]

    def exact(self, constants: Constants) -> Number | None:
        return exact_variance(self.of, constants)

    def limits(self, store: Store | None, constants: Constants = NO_CONSTANTS) -> Limits:
        least, most = self.of.limits(store, constants)
        return Fraction(0), (most - least) ** 2 / 2 if -math.inf < least <= most < math.inf else math.inf

    def from_trials(self, look: Look) -> Estimate:
        """Take the interval from pairs of trials, and the value from the usual sample variance, which is closer."""
        limits = self.limits(look.store, look.constants)
        of_pairs = estimate_mean(Sample.pooled(self._halved_squares(look)), limits, look, self.variables)
        sample = self.of.sample(look.store, look.trials, look.constants)
        if of_pairs.value is None or sample.count < max(2, sample.trials):
            return replace(of_pairs, value=None, trials=sample.count)
        value = Fraction(sample.squares / (sample.count - 1))
        low, high = min(of_pairs.low, value), max(of_pairs.high, value)
        return replace(of_pairs, value=value, low=low, high=high, trials=sample.count)

    def _halved_squares(self, look: Look) -> Iterator[Array]:
        """Yield (x − y)²/2 for each pair of trials, and NaN for each trial that has no finite value."""
        for values in self.of.values(look.store, look.trials, look.constants):
            finite = values[np.isfinite(values)]
            with np.errstate(over="ignore"):
                halves = (finite[1::2] - finite[:-1:2]) ** 2 / 2
            yield np.append(np.where(np.isinf(halves), np.nan, halves), np.full(len(values) - len(finite), np.nan))

    def influences(self, store: Store, trials: int) -> Array:
        mean = self.of.sample(store, trials).mean
        return self.of.influences(store, trials, lambda values: (values - mean) ** 2)


@dataclass(frozen=True)
class Quantile(Statistic):
    """The least x with P(value ≤ x) ≥ level. Its interval, between two order statistics, is exact for any law."""

    of: RandomVariable
    level: Formula

    @property
    def methods(self) -> list[Method]:
        return [PlainTrials(self.of)]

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
        law = exact_law(self.of, constants)
        return law.quantile(self._level(constants)) if law else None

    def limits(self, store: Store | None, constants: Constants = NO_CONSTANTS) -> Limits:
        return self.of.limits(store, constants)

    def from_trials(self, look: Look) -> Estimate:
        histogram, level = self.of.histogram(look.store, look.trials, look.constants), self._level(look.constants)
        count, limits = histogram.trials, self.limits(look.store, look.constants)
        blank = Estimate(None, *limits, limits, "trials", count, unknown=histogram.unknown)
        if not count:
            return replace(blank, doubt=why_too_few(self.variables))
        first, last = _places_of_ends(count, level, look.confidence)
        low = histogram.order_statistic(first)[0] if first else -math.inf
        high = histogram.order_statistic(last)[1]
        bracket = replace(blank, low=max(limits[0], _blurred(low, -BLUR)), high=min(limits[1], _blurred(high, BLUR)))
        least, most = map(_as_number, histogram.order_statistic(math.ceil(level * count)))
        if least != most:
            return replace(bracket, doubt=why_unknown(self.variables, histogram.unknown), possible=(least, most))
        return replace(bracket, value=least)

    def influences(self, store: Store, trials: int) -> Array:
        """A quantile rises with the share of values above it. Its interval gives the scale."""
        estimate = self.estimate(Look(store, trials, 0.95))
        quantile = as_float(estimate.value) or 0.0
        above = self.of.influences(store, trials, lambda values: np.where(values <= quantile, 0.0, 1.0))
        return estimate.standard_error * unit_vector(above)


def _places_of_ends(count: int, level: Fraction, confidence: float) -> tuple[int, int]:
    """Return the order statistics that enclose the quantile. The number of values below it is binomial."""
    from scipy.stats import binom  # here, since it takes a while to load

    tail = (1 - float(confidence)) / 2
    return int(binom.ppf(tail, count, float(level))), count + 1 - int(binom.ppf(tail, count, float(1 - level)))


def _as_number(value: float) -> Number:
    return Fraction(value) if math.isfinite(value) else value


def _blurred(end: float, relative: float) -> Number:
    """Move an end outward. An integer stays, since a value within its rounding error of one was made that integer."""
    is_exact = math.isinf(end) or (end.is_integer() and abs(end) < 2**53)
    return _as_number(end if is_exact else end + relative * abs(end))
