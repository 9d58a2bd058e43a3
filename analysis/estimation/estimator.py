"""The one estimator: from a measurement at a point to the trials that it needs, and from those to an estimate."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Self

import numpy as np

from ...simulate.engine.experiment import Experiment
from ...simulate.engine.runner import TrialRequest
from ...simulate.engine.store import Store
from ...simulate.errors import InputError
from ...simulate.kernels import Array
from ...simulate.quantities.quantity import Quantity
from ...simulate.quantities.rank import FULL_RANK, ROWS_NEEDED
from ...simulate.theory.reals import one_less
from ..config.point import Point
from ..formulas.discrete import Discrete
from ..formulas.floats import NARROW, TINY, Floats
from ..formulas.formula import parse
from ..formulas.printing import Number
from ..formulas.spans import Span
from .closed_forms import RankExpression, exact_mean
from .histogram import Histogram
from .intervals import Estimate, Interval, binomial_interval
from .measurement import Measurement
from .per_trial import measured_values, operand
from .sample import LARGEST, SMALLEST, Sample

Constants = Mapping[str, Fraction]  # values of names that are no key of the point
NO_CONSTANTS: Constants = {}
Limits = tuple[Number, Number]


@dataclass(frozen=True)
class Estimator:
    """By plain trials, or by an exact value, which those trials then check."""

    measurement: Measurement
    point: Point  # with the measurement's overrides

    @classmethod
    def at(cls, measurement: Measurement, point: Point) -> Self:
        """An expression that only says whether some N rows have full rank becomes `full_rank` at that N."""
        estimator = cls(measurement, measurement.overridden(point))
        of_rank = None if measurement.plain_quantity else estimator._rank_expression(NO_CONSTANTS)
        if of_rank is None or of_rank.as_full_rank is None:
            return estimator
        N, is_success = of_rank.as_full_rank
        expression = parse(FULL_RANK.name if is_success else f"not {FULL_RANK.name}")
        plain = replace(measurement, expression=expression, quantities={FULL_RANK.name: FULL_RANK})
        estimator.check(NO_CONSTANTS)
        return cls(plain, estimator.point.with_implied("N", N))

    @classmethod
    def of(cls, quantity: Quantity, point: Point) -> Self:
        return cls(Measurement.of(quantity), point)

    # What it needs

    @cached_property
    def sources(self) -> dict[str, Experiment]:
        """The experiment that gives each quantity. Making them validates the point."""
        return {name: quantity.experiment(self.point) for name, quantity in self.measurement.quantities.items()}

    @property
    def experiments(self) -> tuple[Experiment, ...]:
        return tuple({experiment.identity: experiment for experiment in self.sources.values()}.values())

    @property
    def references(self) -> list[Experiment]:
        """The experiments of which it needs one trial, however many it has of the others."""
        return [each for quantity in self.measurement.quantities.values() for each in quantity.references(self.point)]

    @property
    def seconds(self) -> float:
        return max(quantity.seconds(self.point) for quantity in self.measurement.quantities.values())

    # What is known without trials

    def check(self, constants: Constants) -> None:
        """Raise now what would otherwise show only in the trials."""
        measurement = self.measurement
        _ = self.sources
        for name, quantity in measurement.quantities.items():
            if reason := quantity.why_undefined(self.point):
                raise InputError(f"in {measurement.text}: {name} has no value, since {reason}")
        one = np.ones(1)
        one_trial = {
            name: Floats(one, 0.0) if quantity.kind == "float" else Discrete.measured(one, Span())
            for name, quantity in measurement.quantities.items()
        }
        measured_values(measurement, {**self.point.variables, **constants, **one_trial}, 1)
        events = measurement.formulas if measurement.is_probability else measurement.formulas[1:]
        if not all(map(measurement.is_event, events)):
            raise InputError(f"in {measurement.text}: P and given take an event, such as ratio >= 0.9")

    @property
    def is_event(self) -> bool:
        return self.measurement.is_event(self.measurement.expression)

    def exact(self, constants: Constants) -> Number | None:
        quantity = None if self.measurement.given else self.measurement.plain_quantity
        if quantity is None:
            of_rank = self._rank_expression(constants)
            return of_rank.mean if of_rank else None
        mean = self._exact_mean
        return one_less(mean) if mean is not None and self.measurement.is_negated else mean

    @cached_property
    def _exact_mean(self) -> Number | None:
        [quantity] = self.measurement.quantities.values()
        return exact_mean(quantity, self.point)

    def _rank_expression(self, constants: Constants) -> RankExpression | None:
        measurement = self.measurement
        if measurement.given or not set(measurement.quantities.values()) <= {ROWS_NEEDED, FULL_RANK}:
            return None
        return RankExpression(measurement.expression, self.point, {**self.point.variables, **constants})

    def limits(self, store: Store | None, constants: Constants = NO_CONSTANTS) -> Limits:
        """Of the expression's values, from those of its quantities."""
        if self.is_event:
            return Fraction(0), Fraction(1)
        quantities = self.measurement.quantities
        spans = {name: Span.between(*quantity.limits(self.point, store)) for name, quantity in quantities.items()}
        variables = {**self.point.variables, **constants, **spans}
        span = self.measurement.expression.evaluate(variables, lambda result, work: Span.of(result))
        return span.low, span.high

    # What the trials show

    def values(self, store: Store, trials: int, constants: Constants = NO_CONSTANTS) -> Iterator[Array]:
        """Chunk by chunk, the expression in the trials that meet `given`. NaN where either is unknown."""
        quantities, experiments = self.measurement.quantities, self.experiments
        plain = None if self.measurement.given or self.measurement.is_negated else self.measurement.plain_quantity
        if plain and plain.kind != "float":  # no formula has to see them
            for chunk in store.chunks(experiments[0], trials):
                yield np.asarray(plain.values(self.point, chunk, store), float)
            return
        for chunks in zip(*(store.chunks(experiment, trials) for experiment in experiments), strict=True):
            stored = {experiment.identity: chunk for experiment, chunk in zip(experiments, chunks, strict=True)}
            operands = {
                name: operand(quantities[name], self.point, stored[source.identity], store)
                for name, source in self.sources.items()
            }
            count = len(next(iter(chunks[0].values())))
            yield measured_values(self.measurement, {**self.point.variables, **constants, **operands}, count)

    def sample(self, store: Store, trials: int, constants: Constants = NO_CONSTANTS) -> Sample:
        return sum(map(Sample.of, self.values(store, trials, constants)), Sample())

    def histogram(self, store: Store, trials: int) -> Histogram:
        quantity = self.measurement.plain_quantity
        return Histogram.of(self.values(store, trials), quantity.censored_above(self.point) if quantity else -math.inf)

    def for_table(self, store: Store, trials: int, confidence: float) -> Interval:
        """The share or the mean, as the studies' tables give it. It is empty where any trial is unknown."""
        sample = self.sample(store, trials)
        if self.is_event and not sample.unknown:
            return sample.share(confidence)
        return self._average(sample, confidence, store, self.limits(store))

    def _average(self, sample: Sample, confidence: float, store: Store, limits: Limits) -> Interval:
        """A rare kind of trial that none of these has been would raise the mean, so the upper end allows for it."""
        interval = sample.average(confidence, *_as_floats(limits))
        quantity = self.measurement.plain_quantity
        if quantity is None or interval.high is None or self.measurement.given:
            return interval
        probability, size = quantity.rare_jump(self.point, store)
        _, unseen = binomial_interval(0, sample.count, confidence)
        return replace(interval, high=interval.high + min(probability, unseen) * size)

    def for_verdict(self, store: Store, trials: int, confidence: float, constants: Constants) -> Estimate:
        """The exact value where there is one, and else an interval that holds far out in its tails."""
        sample, exact = self.sample(store, trials, constants), self.exact(constants)
        sampled = self._share(sample, confidence) if self.is_event else self._mean(sample, confidence, store, constants)
        sampled = replace(sampled, unknown=sample.unknown)
        if exact is None:
            return sampled
        if not sampled.low <= exact <= sampled.high:
            return sampled.undecided("the exact value and the trials disagree, which is a fault of learnopt")
        return Estimate(exact, exact, exact, sampled.range, "exact", sampled.trials, unknown=sample.unknown)

    def _share(self, sample: Sample, confidence: float) -> Estimate:
        whole = Fraction(0), Fraction(1)
        if not sample.trials:
            return Estimate(None, *whole, whole, "trials", doubt="too few trials meet given=")
        _, low, high = sample.share(confidence)
        least, most = (
            Fraction(count, sample.trials) for count in (sample.successes, sample.successes + sample.unknown)
        )
        value = None if sample.unknown else least
        doubt = self._why_unknown(sample)
        return Estimate(value, Fraction(low), Fraction(high), whole, "trials", sample.trials, doubt, (least, most))

    def _mean(self, sample: Sample, confidence: float, store: Store, constants: Constants) -> Estimate:
        limits = self.limits(store, constants)
        is_bounded = are_finite(limits)
        blank = Estimate(None, *limits, limits, "trials" if is_bounded else "trials (approximate)", sample.count)
        if doubt := self._why_unknown(sample):
            return blank.undecided(doubt)
        if sample.count < 2:
            return blank.undecided("too few trials meet given=" if self.measurement.given else "it needs more trials")
        if is_bounded:
            low, high = sample.bernstein_interval(confidence, *_as_floats(limits))
        else:
            _, low, high = self._average(sample, confidence, store, limits)
        # Floats round and underflow: the ends move out by as much, though not past the limits.
        ends = Fraction(low - abs(low) * 1e-15 - SMALLEST), Fraction(high + abs(high) * 1e-15 + SMALLEST)
        value = None if 0 < abs(sample.mean) < TINY / NARROW else Fraction(sample.mean)
        estimate = replace(blank, value=value, low=max(limits[0], ends[0]), high=min(limits[1], ends[1]))
        if not is_bounded and sample.has_heavy_tail:
            return estimate.undecided("a few trials decide the mean: raise trials, or bound it with min(…)")
        return estimate

    def _why_unknown(self, sample: Sample) -> str:
        quantities = self.measurement.quantities.values()
        is_censored = any("max_rows" in quantity.keys for quantity in quantities)
        if is_censored and not self.point.design.is_square:
            remedy = "raise max_rows"
        else:
            remedy = "it may be undefined there, or past what a float holds. Bound it, or use given="
        count = sample.unknown + sample.infinite
        return f"{count:,} trials leave it unknown or infinite: {remedy}" if count else ""


def are_finite(limits: Limits) -> bool:
    return all(map(math.isfinite, _as_floats(limits)))


def _as_floats(limits: Limits) -> tuple[float, float]:
    """An end that is too large for a sample's sums is as good as none."""
    least, most = (float(end) if -LARGEST < end < LARGEST else None for end in limits)
    return -math.inf if least is None else least, math.inf if most is None else most


def reference_requests(estimators: Iterable[Estimator]) -> list[TrialRequest]:
    """Put these first, so that a slow one runs beside the trials and not after them."""
    distinct = {reference.identity: reference for estimator in estimators for reference in estimator.references}
    return [TrialRequest((reference,), (1,)) for reference in distinct.values()]
