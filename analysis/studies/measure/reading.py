"""One measurement at one point: how many trials it gets, and its row of the table `measure`."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial
from typing import Any

from ....simulate import limits
from ....simulate.engine.runner import TrialRequest, checkpoints_between
from ....simulate.engine.store import Store
from ....simulate.formulas.printing import Number, as_float, log10, show
from ...config.point import Point
from ...estimation.combined import statistic_at
from ...estimation.fits.correlations import Sampled
from ...estimation.fits.models import Datum, Place
from ...estimation.intervals import Estimate
from ...estimation.language.combination import Combination
from ...estimation.methods.planted import RareEstimator, for_its_size
from ...estimation.statistic import NO_CONSTANTS, NORMAL_95, Statistic, affordable
from ...output.result import cell_columns

TRIALS, SECONDS = 10_000, 10  # by default: this many, unless they would take longer
MOST_TRIALS, MOST_SECONDS = 10**9, 3000  # the same with `precision`
FIRST_CHECKPOINT, FIRST_RARE_CHECKPOINT = 100, 1000


@dataclass(frozen=True, eq=False)
class Reading:
    of: Combination
    is_bare: bool  # whether it is an expression, whose distribution is wanted too
    point: Point
    statistic: Statistic

    @staticmethod
    def at(of: Combination, is_bare: bool, point: Point) -> "Reading":
        plain = Reading(of, is_bare, point, statistic_at(of, point, lambda estimator: estimator))
        plain.statistic.check(NO_CONSTANTS)
        if plain._holds_all_values:
            limits.require_at_most("for Q or a distribution, trials", point["trials"] or 0, limits.RANKED_TRIALS)
        if is_bare or not any(map(RareEstimator.serves, plain.statistic.parts)):
            return plain
        method = partial(for_its_size, trials=point["trials"] or plain._usual_trials)
        return Reading(of, is_bare, point, statistic_at(of, point, method))

    @property
    def _holds_all_values(self) -> bool:
        return self.is_bare or self.statistic.needs_all_values

    @cached_property
    def _usual_trials(self) -> int:
        return min(TRIALS, affordable(self.statistic.seconds, SECONDS))

    @cached_property
    def request(self) -> TrialRequest:
        experiments, trials = self.statistic.experiments, self.point["trials"]
        if self.point["precision"] is None:
            return TrialRequest(experiments, (trials or self._usual_trials,))
        most = limits.RANKED_TRIALS if self._holds_all_values else MOST_TRIALS
        last = trials or min(most, affordable(self.statistic.seconds, MOST_SECONDS))
        is_rare = any(isinstance(part, RareEstimator) for part in self.statistic.parts)
        first = FIRST_RARE_CHECKPOINT if is_rare else FIRST_CHECKPOINT
        if not self.statistic.is_bounded(NO_CONSTANTS):  # it must have met its rare values before it stops
            first = max(first, self._usual_trials // 10)
        return TrialRequest(experiments, checkpoints_between(first, last), self._is_settled)

    @property
    def confidence(self) -> float:
        """At each checkpoint, so that the stated one holds wherever sampling stops."""
        return 1 - float(1 - self.point["confidence"]) / len(self.request.checkpoints)

    def _is_settled(self, store: Store, trials: int) -> bool:
        """More trials do not help where some leave the value unknown. A doubt gets at least the usual number."""
        estimate = self.estimate(store, trials)
        if estimate.value == math.inf or (estimate.value is None and estimate.unknown):
            return True
        return self._is_precise(estimate) and (not estimate.doubt or trials >= self._usual_trials)

    def _is_precise(self, estimate: Estimate) -> bool:
        is_finite = -math.inf < estimate.low <= estimate.high < math.inf
        return is_finite and bool(estimate.high - estimate.low <= 2 * self.point["precision"])

    def estimate(self, store: Store, trials: int) -> Estimate:
        return self.statistic.estimate(store, trials, self.confidence)

    @cached_property
    def exact(self) -> Number | None:
        return self.statistic.exact(NO_CONSTANTS)

    @property
    def labels(self) -> dict[str, Any]:
        return cell_columns(self.point) | {"of": self.of.text}

    @cached_property
    def place(self) -> Place:
        return Place(self.labels, self.point.variables)

    def datum(self, store: Store, trials: int) -> Datum | None:
        """For a fit. The standard errors are read from a 95% interval, which allows for skew and for unseen values."""
        if self.exact is not None:
            return Datum(float(self.exact)) if isinstance(self.exact, Fraction) and _fits_a_float(self.exact) else None
        estimate = self.statistic.estimate(store, trials, 0.95)
        value, low, high = (_if_a_float(number) for number in estimate.interval)
        if value is None or low is None or high is None or not math.isfinite(value + high - low):
            return None
        sampled = Sampled([(1, self.statistic)], trials)
        return Datum(value, (value - low) / NORMAL_95, (high - value) / NORMAL_95, sampled, bool(estimate.doubt))

    def row(self, estimate: Estimate, trials: int) -> dict[str, Any]:
        remarks = [estimate.doubt, _beyond_floats("the estimate", estimate.value), _beyond_floats("exact", self.exact)]
        if self.point["precision"] and estimate.value is not None and not self._is_precise(estimate):
            remarks.append("the precision is not reached: raise trials")
        if any(part.measurement.given for part in self.statistic.parts):
            remarks.append(f"{estimate.trials:,} trials meet given=")
        value = _if_a_float(estimate.value)
        ends = {"ci_low": _end(estimate.low, -1), "ci_high": _end(estimate.high, 1)}
        found = {"trials": trials, "estimate": value, **ends, "exact": _if_a_float(self.exact)}
        return self.labels | found | {"evidence": estimate.evidence, "remark": "; ".join(filter(None, remarks)) or None}


def _fits_a_float(number: Number) -> bool:
    return not isinstance(number, Fraction) or number == 0 or abs(log10(number)) < 307


def _if_a_float(number: Number | None) -> float | None:
    return as_float(number) if number is not None and _fits_a_float(number) else None


def _end(end: Number, direction: int) -> float | None:
    """It is rounded outward, and is empty where there is none."""
    rounded = as_float(end) or 0.0
    if math.isinf(rounded):
        return None
    return math.nextafter(rounded, direction * math.inf) if direction * (Fraction(rounded) - end) < 0 else rounded


def _beyond_floats(what: str, number: Number | None) -> str:
    if not isinstance(number, Fraction) or (_fits_a_float(number) and not 0 < 1 - number < 1e-12):
        return ""
    return f"{what} is {show(number)}"
