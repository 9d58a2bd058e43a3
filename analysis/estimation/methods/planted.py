"""Estimates the probability that N rows lack full rank, however small, by planting a failure in each trial.

`simulate/tail/mixture.py` explains the sampler. Each trial has a weight, whose mean is the probability of failure.
Where failure turns out to be common, plain trials stand in, with the weight 1 for a failure and else 0.
"""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import cast

import numpy as np
from flint import arb

from ....simulate import limits
from ....simulate.designs.design import Design
from ....simulate.designs.row_law import PlantableRows, plantable
from ....simulate.engine.experiment import Columns, Experiment
from ....simulate.engine.store import Store
from ....simulate.errors import InputError
from ....simulate.fields.field import Field
from ....simulate.kernels import Array
from ....simulate.quantities.rank import FULL_RANK, RowsNeeded
from ....simulate.tail.events import can_plant, known_failure, log_least_failure, most_failure, why_not_plantable
from ....simulate.tail.experiment import REAL_COLUMNS, Tail, mixture
from ....simulate.theory.balls import FLOAT_BITS, precision
from ....simulate.theory.probability import NEVER
from ....simulate.theory.reals import Rounded, complement
from ..intervals import UNIT_RANGE, Estimate, unit_vector
from ..look import Look
from .method import Method, Purpose
from .weights import LOG_10, Weights

PLAIN_ABOVE = 0.05  # where the sampler's own guess at failure is above this, plain trials are faster
SURELY_RARE = PLAIN_ABOVE / 50  # where a proved bound on failure is below this, that guess is not worked out
PLANTING_COST = 4  # of n planted rows, against a plain trial
SANITY_CONFIDENCE = 1 - 1e-6  # an estimate contradicts a bound if its interval does at this confidence
MIN_EXPECTED_EVENTS = 200  # plain trials measure a probability only if about this many events are among them
UNRELIABLE = "importance sampling is not reliable here: raise trials"


@dataclass(frozen=True)
class Failure:
    """An estimate of the probability of failure, in logarithms."""

    log10_failure: float
    log10_low: float
    log10_high: float
    relative_error: float  # the standard error over the estimate. It is infinite where no failure was seen
    reliable: bool


@dataclass(frozen=True)
class PlantedFailures(Method):
    least_trials = 1000  # enough to meet the strata that get the least share of the trials
    usual_error = 0.02

    def is_called_for(self, purpose: Purpose) -> bool:
        if self.variable.quantity is not FULL_RANK:
            return False
        is_too_wide = self.field.characteristic == 0 and self.variable.point["n"] > REAL_COLUMNS
        if is_too_wide or not can_plant(self._in_zeros_and_ones[0], self.field):
            return False
        if purpose.bounds is not None:
            is_reduced = self.design is not self.variable.point.design  # then the design's own plain trials are better
            is_rare = any(self._is_too_rare(bound, purpose.trials) for bound in purpose.bounds)
            return is_rare and not (is_reduced and self.is_plain)
        if self.known_failure is not None:
            return False
        least_failure = math.exp(log_least_failure(self.design, self.field, self.N))
        return least_failure * purpose.trials < MIN_EXPECTED_EVENTS and not self.is_plain

    def _is_too_rare(self, bound: Fraction | None, trials: int) -> bool:
        """Tell whether plain trials may not see as rare a failure as this bound is about."""
        if bound is None:
            return True
        failure = bound if self.variable.measurement.is_negated else complement(bound)
        return bool(0 < failure * trials < MIN_EXPECTED_EVENTS)

    @property
    def name(self) -> str:
        return "proof" if self.known_failure is not None else "plain" if self.is_plain else "importance"

    # Which trials

    @cached_property
    def _in_zeros_and_ones(self) -> tuple[Design, int]:
        """Return the design and the rows to plant in. Uniform signs fail exactly as often as a smaller 0/1 matrix."""
        design, N = self.variable.point.design, self.variable.point["N"]
        return design.binary_equivalent(N) or (design, N)

    @cached_property
    def design(self) -> PlantableRows:
        design, _ = self._in_zeros_and_ones
        limits.require_columns(design.n)
        if reason := why_not_plantable(design, self.field):
            raise InputError(
                f"rare failures are not estimated for {design.description} over {self.field.name}: {reason}"
            )
        return cast(PlantableRows, plantable(design))

    @property
    def field(self) -> Field:
        return cast(Field, self.variable.point["field"])

    @property
    def N(self) -> int:
        return self._in_zeros_and_ones[1]

    @property
    def known_failure(self) -> int | None:
        return known_failure(self.design, self.field, self.N)

    @cached_property
    def _planted(self) -> Tail:
        return Tail(self.design, self.field, self.N, self.variable.point["seed"])

    @cached_property
    def is_plain(self) -> bool:
        """Tell whether plain trials stand in. The cell alone decides that, so that its trials are found again."""
        _ = self._planted  # it refuses a matrix that is too large, before the sampler is built
        if self.known_failure is not None or most_failure(self.design, self.N) < SURELY_RARE:
            return False
        return mixture(self.design, self.field, self.N).log_guess > math.log(PLAIN_ABOVE)

    @cached_property
    def experiment(self) -> Experiment:
        return RowsNeeded(self.design, self.field, self.N, self._planted.seed) if self.is_plain else self._planted

    @property
    def experiments(self) -> tuple[Experiment, ...]:
        return (self.experiment,)

    @property
    def seconds(self) -> float:
        return self.variable.seconds * PLANTING_COST * self.N / self.design.n

    # What they show

    def _log_weights(self, stored: Columns) -> Array:
        return np.where(np.isnan(stored["rows_needed"]), 0, -np.inf) if self.is_plain else stored["log_weight"]

    def weights(self, store: Store, trials: int) -> Weights:
        return Weights.of(map(self._log_weights, store.chunks(self.experiment, trials)), self.is_plain)

    def relative_error(self, look: Look) -> float:
        return 0.0 if self.known_failure is not None else self.weights(look.store, look.trials).relative_error

    def failure(self, look: Look) -> Failure:
        """Estimate the probability of failure. The interval is exact for plain trials, and else approximate."""
        design, field, N = self.design, self.field, self.N
        if self.known_failure is not None:
            log10 = 0.0 if self.known_failure else -math.inf
            return Failure(log10, log10, log10, 0.0, True)

        weights = self.weights(look.store, look.trials)
        low, high = weights.log10_interval(look.confidence)
        if not self.is_plain:  # the witnesses past the reach are so rare that trials do not show them
            high = min(0.0, float(np.logaddexp(high * LOG_10, mixture(design, field, N).log_unreached)) / LOG_10)
        sure_low, sure_high = weights.log10_interval(SANITY_CONFIDENCE)
        least, most = (
            log_least_failure(design, field, N) / LOG_10,
            (design.lower_bound(field, N) or NEVER).log10_failure,
        )
        is_reliable = sure_low <= most and sure_high >= least and not weights.is_dominated
        return Failure(weights.log10_mean, low, high, weights.relative_error, is_reliable)

    def estimate(self, look: Look) -> Estimate:
        failure = self.failure(look)
        value, low, high = map(_ten_to, (failure.log10_failure, failure.log10_low, failure.log10_high))
        evidence = "trials" if self.is_plain else "importance sampling (approximate)"
        estimate = Estimate(value, low, high, UNIT_RANGE, evidence, look.trials)
        if not self.variable.measurement.is_negated:
            estimate = estimate.complement()
        if self.is_plain or failure.reliable:
            return estimate
        estimate = replace(estimate, doubt=UNRELIABLE, is_reliable=False)
        return estimate.undecided(UNRELIABLE) if look.is_for_verdict else estimate

    def influences(self, store: Store, trials: int) -> Array:
        logs = self._log_weights(store.read(self.experiment, trials))
        weights = np.exp(logs - max(logs.max(), -1e300))
        sign = 1 if self.variable.measurement.is_negated else -1
        return sign * self.estimate(Look(store, trials, 0.95)).standard_error * unit_vector(weights - weights.mean())

    @property
    def notes(self) -> list[str]:
        text = self.variable.measurement.text
        return [] if self.is_plain else [f"{text} uses importance sampling where failure is too rare for plain trials."]

    def columns(self, store: Store, trials: int) -> Columns:
        """Return the weights alone, since the matrices are not drawn from the design."""
        return store.read(self.experiment, trials)


def _ten_to(exponent: float) -> Fraction:
    if exponent == -math.inf:
        return Fraction(0)
    if exponent > -300:
        return Fraction(10**exponent)
    with precision(FLOAT_BITS):
        power = (arb(10) ** exponent).mid()
    return Rounded.of(power, lambda work: power)
