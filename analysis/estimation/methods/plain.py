"""Estimates a mean from independent draws of the design.

A probability gets Clopper and Pearson's interval. A mean with a known range gets the beta interval in a table, and the
empirical Bernstein interval, which is proved, in a verdict. Any other mean gets Student's.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from ....simulate.engine.experiment import Columns, Experiment
from ....simulate.engine.store import Store
from ....simulate.formulas.floats import NARROW, TINY
from ....simulate.kernels import Array
from ....simulate.libraries import pd
from ..intervals import UNIT_RANGE, Estimate, Interval, Limits
from ..look import Look
from ..notes import why_too_few, why_unknown
from ..sample import NO_JUMP, SMALLEST, Sample, are_finite, as_floats
from ..variable import RandomVariable
from .method import Method, Purpose

APPROXIMATE = "trials (approximate)"
IF_INFINITE = "ask for a quantile, bound it with min(…), or use given="


@dataclass(frozen=True)
class PlainTrials(Method):
    reads_plain_trials = True

    def is_called_for(self, purpose: Purpose) -> bool:
        return False  # a mean has plain trials until another method is called for

    @property
    def experiments(self) -> tuple[Experiment, ...]:
        return self.variable.experiments

    @property
    def seconds(self) -> float:
        return self.variable.seconds

    def estimate(self, look: Look) -> Estimate:
        variable, store = self.variable, look.store
        sample = variable.sample(store, look.trials, look.constants)
        if variable.is_seen_as_event(store, look.trials):
            return _estimate_share(sample, look, [variable])
        return estimate_mean(
            sample, variable.limits(store, look.constants), look, [variable], variable.rare_jump(store)
        )

    def interval(self, look: Look) -> Interval:
        """Return the same interval in plain floats, and empty where any trial is unknown."""
        variable, store = self.variable, look.store
        sample = variable.sample(store, look.trials)
        if variable.is_event and not sample.unknown:
            return sample.share(look.confidence)
        return sample.average(look.confidence, *as_floats(variable.limits(store)), variable.rare_jump(store))

    def influences(self, store: Store, trials: int) -> Array:
        return self.variable.influences(store, trials)

    def columns(self, store: Store, trials: int) -> Columns:
        """Return each quantity's values, and the expression's where it has one in every trial."""
        variable, measurement, columns = self.variable, self.variable.measurement, {}
        for name, quantity, cell in variable.terms:
            stored = store.read(variable.sources[name], trials)
            if measurement.pooled:
                return {name: stored["pooled"]}
            seen = quantity.as_seen([stored])
            values = np.asarray(seen.values(cell, stored, store))
            columns[name] = values.astype(bool) if seen.kind == "event" and not pd.isna(values).any() else values
        unknown_constants = variable.point.own - variable.point.values.keys()
        if not (measurement.plain_quantity or measurement.given or unknown_constants & set(measurement.names)):
            columns[measurement.expression.text] = np.concatenate(list(variable.values(store, trials)))
        return columns


def _estimate_share(sample: Sample, look: Look, variables: Sequence[RandomVariable]) -> Estimate:
    if not sample.trials:
        return Estimate(None, *UNIT_RANGE, UNIT_RANGE, "trials", doubt=why_too_few(variables))
    _, low, high = sample.share(look.confidence)
    least = Fraction(sample.successes, sample.trials)
    most = Fraction(sample.successes + sample.unknown, sample.trials)
    value, doubt = None if sample.unknown else least, why_unknown(variables, sample.unknown)
    ends = Fraction(low), Fraction(high)
    return Estimate(value, *ends, UNIT_RANGE, "trials", sample.trials, doubt, (least, most), sample.unknown)


def estimate_mean(
    sample: Sample, limits: Limits, look: Look, variables: Sequence[RandomVariable], jump: tuple[float, float] = NO_JUMP
) -> Estimate:
    """Estimate the mean of a sample whose values lie within `limits`, and were computed from these variables."""
    evidence = "trials" if are_finite(limits) else APPROXIMATE
    blank = Estimate(None, *limits, limits, evidence, sample.count, unknown=sample.unknown)
    if sample.count < max(2, sample.trials):
        doubt = why_unknown(variables, sample.unknown + sample.infinite) or why_too_few(variables)
        if sample.infinite and not sample.unknown:
            doubt = f"{sample.infinite:,} trials are infinite: {IF_INFINITE}"
        return replace(blank, value=None if look.is_for_verdict else _value_without_interval(sample), doubt=doubt)
    if look.is_for_verdict and are_finite(limits):
        return _with_ends(blank, sample, *sample.bernstein_interval(look.confidence, *as_floats(limits)))
    interval = sample.average(look.confidence, *as_floats(limits), jump)
    estimate = _with_ends(blank, sample, interval.low, interval.high)
    if any(variable.may_be_infinite(look.constants) for variable in variables):
        doubt = f"a trial too rare to have been seen may be infinite: {IF_INFINITE}"
        return estimate.undecided(doubt) if look.is_for_verdict else replace(estimate, doubt=doubt)
    if not look.is_for_verdict:
        return replace(estimate, doubt=interval.doubt and f"the interval is doubtful: {interval.doubt}")
    if sample.has_heavy_tail:
        return estimate.undecided("a few trials decide the mean: raise trials, or bound it with min(…)")
    return estimate


def _value_without_interval(sample: Sample) -> Fraction | float | None:
    if sample.infinite and not sample.unknown:
        return math.inf
    return _mean_of(sample) if sample.trials == 1 else None


def _mean_of(sample: Sample) -> Fraction | None:
    has_underflowed = 0 < abs(sample.mean) < TINY / NARROW
    return None if not sample.count or has_underflowed else Fraction(sample.mean)


def _with_ends(blank: Estimate, sample: Sample, low: float, high: float) -> Estimate:
    """Fill in the mean and its interval. Floats round and underflow, so the ends move out by as much."""
    ends = Fraction(low - abs(low) * 1e-15 - SMALLEST), Fraction(high + abs(high) * 1e-15 + SMALLEST)
    return replace(blank, value=_mean_of(sample), low=max(blank.low, ends[0]), high=min(blank.high, ends[1]))
