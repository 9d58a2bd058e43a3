"""The probability that N rows lack full rank, however small: which trials to run, and what they say."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import cast

import numpy as np
from flint import arb

from ....simulate import limits
from ....simulate.designs.design import Design
from ....simulate.designs.row_law import PlantableRows
from ....simulate.engine.experiment import Experiment
from ....simulate.engine.store import Store
from ....simulate.errors import InputError
from ....simulate.fields.field import Field
from ....simulate.kernels import Array
from ....simulate.quantities.rank import FULL_RANK, RowsNeeded
from ....simulate.tail.events import LEAST_DENSITY, can_plant, known_failure, log_least_failure
from ....simulate.tail.experiment import REAL_COLUMNS, Tail, mixture
from ....simulate.theory.probability import NEVER
from ....simulate.theory.reals import Rounded
from ..estimator import Estimator
from ..intervals import Estimate
from ..statistic import Constants, unit_vector
from .weights import LOG_10, Weights, log_weights

PLAIN_ABOVE = 0.05  # where the sampler's own guess at failure is above this, plain trials are faster
PLANTING_COST = 4  # of n planted rows, against a plain trial
SANITY_CONFIDENCE = 1 - 1e-6  # an estimate contradicts a bound if its interval does at this confidence
MIN_EXPECTED_EVENTS = 200  # plain trials measure a probability only if about this many events are among them
UNRELIABLE = "importance sampling is not reliable here: raise trials"


@dataclass(frozen=True)
class Failure:
    """`relative_error` is the standard error over the estimate, and is infinite where no failure was seen."""

    log10_failure: float
    log10_low: float
    log10_high: float
    relative_error: float
    reliable: bool


def tail_experiment(design: Design, field: Field, N: int, seed: int) -> Tail | RowsNeeded:
    """Plain trials where failure is common, and importance sampling elsewhere. The cell alone decides."""
    limits.require_columns(design.n)
    if design.plantable is None or not can_plant(design, field):
        raise InputError(
            f"rare failures are not estimated for {design.description} over {field.name}: "
            "they need R or F2, zeros and ones from a design in which a failure can be planted, "
            f"and p and 1 - p of at least {LEAST_DENSITY}"
        )
    planted = Tail(design.plantable, field, N, seed)
    if known_failure(design.plantable, field, N) is None and mixture(design, field, N).log_guess > math.log(
        PLAIN_ABOVE
    ):
        return RowsNeeded(design, field, N, seed)
    return planted


def read_failure(store: Store, experiment: Tail | RowsNeeded, trials: int, confidence: float) -> Failure:
    """From the first trials of a `tail_experiment`. The interval is exact for plain trials, and else approximate."""
    design, field = cast(PlantableRows, experiment.design), experiment.field
    N = experiment.N if isinstance(experiment, Tail) else experiment.max_rows
    known = known_failure(design, field, N)
    if known is not None:
        log10 = 0.0 if known else -math.inf
        return Failure(log10, log10, log10, 0.0, True)

    weights = Weights.read(store, experiment, trials)
    low, high = weights.log10_interval(confidence)
    if isinstance(experiment, Tail):  # the witnesses past the reach are so rare that trials do not show them
        high = min(0.0, float(np.logaddexp(high * LOG_10, mixture(design, field, N).log_unreached)) / LOG_10)
    sure_low, sure_high = weights.log10_interval(SANITY_CONFIDENCE)
    most = (design.lower_bound(field, N) or NEVER).log10_failure
    allowed = sure_low <= most and sure_high >= log_least_failure(design, field, N) / LOG_10
    return Failure(weights.log10_mean, low, high, weights.relative_error, allowed and not weights.dominated)


@dataclass(frozen=True)
class RareEstimator(Estimator):
    """Of P(full_rank) or its complement."""

    @staticmethod
    def serves(estimator: Estimator) -> bool:
        measurement, point = estimator.measurement, estimator.point
        is_of_rank = measurement.plain_quantity is FULL_RANK and not measurement.given
        is_small = is_of_rank and (point["field"].characteristic > 0 or point["n"] <= REAL_COLUMNS)
        return is_small and can_plant(point.design, point["field"])

    @cached_property
    def experiment(self) -> Tail | RowsNeeded:
        return tail_experiment(self.point.design, self.point["field"], self.point["N"], self.point["seed"])

    @cached_property
    def sources(self) -> dict[str, Experiment]:
        return {FULL_RANK.name: self.experiment}

    @property
    def seconds(self) -> float:
        return float(super().seconds * PLANTING_COST * self.point["N"] / self.point["n"])

    def failure(self, store: Store, trials: int, confidence: float) -> Failure:
        return read_failure(store, self.experiment, trials, confidence)

    def estimate(self, store: Store, trials: int, confidence: float) -> Estimate:
        estimate, is_reliable = self._from_failure(store, trials, confidence)
        return estimate if is_reliable else replace(estimate, doubt=UNRELIABLE)

    def cautious(self, store: Store, trials: int, confidence: float, constants: Constants) -> Estimate:
        estimate, is_reliable = self._from_failure(store, trials, confidence)
        return estimate if is_reliable else estimate.undecided(UNRELIABLE)

    def influences(self, store: Store, trials: int, of: Callable[[Array], Array] = np.positive) -> Array:
        logs = log_weights(self.experiment, store.read(self.experiment, trials))
        weights = np.exp(logs - max(logs.max(), -1e300))
        sign = 1 if self.measurement.is_negated else -1
        return sign * self.standard_error(store, trials) * unit_vector(weights - weights.mean())

    def _from_failure(self, store: Store, trials: int, confidence: float) -> tuple[Estimate, bool]:
        failure, is_plain = self.failure(store, trials, confidence), isinstance(self.experiment, RowsNeeded)
        value, low, high = map(_ten_to, (failure.log10_failure, failure.log10_low, failure.log10_high))
        evidence = "trials" if is_plain else "importance sampling (approximate)"
        estimate = Estimate(value, low, high, (Fraction(0), Fraction(1)), evidence, trials)
        if not self.measurement.is_negated:
            estimate = estimate.complement()
        return estimate, is_plain or failure.reliable


def _ten_to(exponent: float) -> Fraction:
    if exponent == -math.inf:
        return Fraction(0)
    if exponent > -300:
        return Fraction(10**exponent)
    power = (arb(10) ** exponent).mid()
    return Rounded.of(power, lambda work: power)


def for_its_size(estimator: Estimator, trials: int) -> Estimator:
    """Importance sampling for a failure of rank that this many plain trials may not show."""
    if not RareEstimator.serves(estimator):
        return estimator
    design, field, N = cast(PlantableRows, estimator.point.design), estimator.point["field"], estimator.point["N"]
    if (
        known_failure(design, field, N) is not None
        or math.exp(log_least_failure(design, field, N)) * trials >= MIN_EXPECTED_EVENTS
    ):
        return estimator
    rare = RareEstimator(estimator.measurement, estimator.point)
    return rare if isinstance(rare.experiment, Tail) else estimator
