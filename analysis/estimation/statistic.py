"""What every estimator can do, and how a mean gets its interval from the values of its trials."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from ...simulate.engine.experiment import Experiment
from ...simulate.engine.runner import TrialRequest
from ...simulate.engine.store import Store
from ...simulate.formulas.floats import NARROW, TINY
from ...simulate.formulas.printing import Number
from ...simulate.kernels import Array
from .intervals import Estimate, Interval
from .sample import LARGEST, SMALLEST, Sample

if TYPE_CHECKING:
    from .estimator import Estimator

Constants = Mapping[str, Fraction]  # values of names that are no key of the point
NO_CONSTANTS: Constants = {}
Limits = tuple[Number, Number]
LEAST_TRIALS = 100
NORMAL_95 = 1.96
APPROXIMATE = "trials (approximate)"


class Statistic:
    """A number that trials estimate at one point."""

    @property
    def parts(self) -> list["Estimator"]:
        """The estimators whose trials it reads."""
        raise NotImplementedError

    def check(self, constants: Constants) -> None:
        """Raise now what would otherwise show only in the trials."""
        for part in self.parts:
            part.check(constants)

    def exact(self, constants: Constants) -> Number | None:
        raise NotImplementedError

    def limits(self, store: Store | None, constants: Constants = NO_CONSTANTS) -> Limits:
        """It can lie nowhere else. Before any trial there is no store, and they may be a guess."""
        raise NotImplementedError

    def estimate(self, store: Store, trials: int, confidence: float) -> Estimate:
        """From the trials alone, for a table. An interval that may cover less often than it says has a doubt."""
        return self.cautious(store, trials, confidence, NO_CONSTANTS)

    def cautious(self, store: Store, trials: int, confidence: float, constants: Constants) -> Estimate:
        """From the trials alone, with an interval that holds far out in its tails. With a doubt it says nothing."""
        raise NotImplementedError

    def influences(self, store: Store, trials: int) -> Array:
        """What each trial adds to the estimate's error, to first order. There are at most CHUNK trials."""
        raise NotImplementedError

    def standard_error(self, store: Store, trials: int) -> float:
        """Read from its interval. 0 where that has no ends."""
        estimate = self.estimate(store, trials, 0.95)
        return float(estimate.high - estimate.low) / 2 / NORMAL_95 if are_finite((estimate.low, estimate.high)) else 0.0

    def for_verdict(self, store: Store, trials: int, confidence: float, constants: Constants) -> Estimate:
        """The exact value where there is one, which the trials then check."""
        sampled, exact = self.cautious(store, trials, confidence, constants), self.exact(constants)
        if exact is None:
            return sampled
        if not sampled.low <= exact <= sampled.high:
            return sampled.undecided("the exact value and the trials disagree, which is a fault of learnopt")
        return Estimate(exact, exact, exact, sampled.range, "exact", sampled.trials, unknown=sampled.unknown)

    @property
    def experiments(self) -> tuple[Experiment, ...]:
        sources = (experiment for part in self.parts for experiment in part.sources.values())
        return tuple({experiment.identity: experiment for experiment in sources}.values())

    @property
    def seconds(self) -> float:
        return sum(part.seconds for part in self.parts)

    @property
    def needs_all_values(self) -> bool:
        """Whether it holds the values of all its trials in memory at once."""
        return False

    def is_bounded(self, constants: Constants) -> bool:
        """Whether its interval is right though no trial has met its rare values."""
        return are_finite(self.limits(None, constants))


class Mean(Statistic):
    """Of one value in each trial."""

    def values(self, store: Store, trials: int, constants: Constants = NO_CONSTANTS) -> Iterator[Array]:
        """Chunk by chunk, in the trials that count. NaN where a trial leaves it unknown."""
        raise NotImplementedError

    def sample(self, store: Store, trials: int, constants: Constants = NO_CONSTANTS) -> Sample:
        return sum(map(Sample.of, self.values(store, trials, constants)), Sample())

    def average(self, sample: Sample, confidence: float, store: Store, limits: Limits) -> Interval:
        return sample.average(confidence, *as_floats(limits))

    def estimate(self, store: Store, trials: int, confidence: float) -> Estimate:
        sample, limits = self.sample(store, trials), self.limits(store)
        blank = self._blank(sample, limits)
        if blank.doubt:
            is_infinite = sample.infinite and not sample.unknown
            return replace(blank, value=math.inf if is_infinite else _mean_of(sample) if sample.trials == 1 else None)
        interval = self.average(sample, confidence, store, limits)
        doubt = interval.doubt and f"the interval is doubtful: {interval.doubt}"
        return replace(_with_ends(blank, sample, interval.low, interval.high), doubt=doubt)

    def cautious(self, store: Store, trials: int, confidence: float, constants: Constants) -> Estimate:
        sample, limits = self.sample(store, trials, constants), self.limits(store, constants)
        blank = self._blank(sample, limits)
        if blank.doubt:
            return blank
        if are_finite(limits):
            return _with_ends(blank, sample, *sample.bernstein_interval(confidence, *as_floats(limits)))
        _, low, high = self.average(sample, confidence, store, limits)
        estimate = _with_ends(blank, sample, low, high)
        if sample.has_heavy_tail:
            return estimate.undecided("a few trials decide the mean: raise trials, or bound it with min(…)")
        return estimate

    def _blank(self, sample: Sample, limits: Limits) -> Estimate:
        """With no value yet, and with a doubt if the sample can give none."""
        doubt = why_unknown(self, sample.unknown + sample.infinite) or (why_too_few(self) if sample.count < 2 else "")
        evidence = "trials" if are_finite(limits) else APPROXIMATE
        return Estimate(None, *limits, limits, evidence, sample.count, doubt, unknown=sample.unknown)


def _mean_of(sample: Sample) -> Fraction | None:
    return None if not sample.count or 0 < abs(sample.mean) < TINY / NARROW else Fraction(sample.mean)


def _with_ends(blank: Estimate, sample: Sample, low: float, high: float) -> Estimate:
    """Floats round and underflow: the ends move out by as much, though not past the limits."""
    ends = Fraction(low - abs(low) * 1e-15 - SMALLEST), Fraction(high + abs(high) * 1e-15 + SMALLEST)
    return replace(blank, value=_mean_of(sample), low=max(blank.low, ends[0]), high=min(blank.high, ends[1]))


def why_unknown(statistic: Statistic, count: int) -> str:
    """Of this many trials that have no finite value."""
    if any(part.may_be_cut_off for part in statistic.parts):
        remedy = "raise max_rows"
    else:
        remedy = "it may be undefined there, or past 1e140. Bound it, or use given="
    return f"{count:,} trials leave it unknown or infinite: {remedy}" if count else ""


def why_too_few(statistic: Statistic) -> str:
    is_conditioned = any(part.measurement.given for part in statistic.parts)
    return "too few trials meet given=" if is_conditioned else "it needs more trials"


def affordable(seconds_a_trial: float, seconds: float) -> int:
    """The largest power of ten of trials that takes at most this long, but no fewer than LEAST_TRIALS."""
    return int(max(LEAST_TRIALS, 10 ** math.floor(math.log10(seconds / seconds_a_trial))))


def unit_vector(vector: Array) -> Array:
    """Or zeros, for one of zeros."""
    scaled: Array = vector / (np.abs(vector).max() or 1)
    return scaled / (float(np.linalg.norm(scaled)) or 1)


def are_finite(limits: Limits) -> bool:
    return all(map(math.isfinite, as_floats(limits)))


def as_floats(limits: Limits) -> tuple[float, float]:
    """An end that is too large for a sample's sums is as good as none."""
    least, most = (float(end) if -LARGEST < end < LARGEST else None for end in limits)
    return -math.inf if least is None else least, math.inf if most is None else most


def reference_requests(statistics: Iterable[Statistic]) -> list[TrialRequest]:
    """Put these first, so that a slow one runs beside the trials and not after them."""
    references = (each for statistic in statistics for part in statistic.parts for each in part.references)
    return [TrialRequest((each,), (1,)) for each in {each.identity: each for each in references}.values()]
