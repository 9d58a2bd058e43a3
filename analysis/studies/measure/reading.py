"""One measurement at one point: how many trials it gets, and its row of the table `measure`."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from ....simulate import limits
from ....simulate.engine.runner import TrialRequest
from ....simulate.engine.store import Store
from ....simulate.formulas.printing import Number, as_float, log10, show
from ...config.point import Point
from ...estimation.combined import statistic_at
from ...estimation.fits.correlations import Sampled
from ...estimation.fits.models import Datum, Place
from ...estimation.intervals import NORMAL_95, Estimate
from ...estimation.language.combination import Combination
from ...estimation.look import NO_CONSTANTS, Look
from ...estimation.methods.method import Purpose
from ...estimation.sampling import Sampling, affordable_trials, first_checkpoint
from ...estimation.statistic import Statistic
from ...output.tables.rows import Row, cell_row

TRIALS, SECONDS = 10_000, 10  # by default: this many, unless they would take longer
MOST_TRIALS, MOST_SECONDS = 10**9, 3000  # the same with `precision`
FIRST_CHECKPOINT = 100


@dataclass(frozen=True, eq=False)
class Reading:
    of: Combination
    is_bare: bool  # whether it is an expression, whose distribution is wanted too
    point: Point
    statistic: Statistic

    @staticmethod
    def at(of: Combination, is_bare: bool, point: Point) -> "Reading":
        plain = Reading(of, is_bare, point, statistic_at(of, point))
        plain.statistic.check(NO_CONSTANTS)
        if plain._holds_all_values:
            limits.require_at_most("for Q or a distribution, trials", point["trials"] or 0, limits.RANKED_TRIALS)
        if is_bare:  # a distribution needs plain trials
            return plain
        purpose = Purpose(point["trials"] or plain._usual_trials)
        return Reading(of, is_bare, point, plain.statistic.with_methods_for(purpose))

    @property
    def _holds_all_values(self) -> bool:
        return self.is_bare or self.statistic.needs_all_values

    @cached_property
    def _usual_trials(self) -> int:
        return min(TRIALS, affordable_trials([self.statistic], SECONDS))

    @cached_property
    def sampling(self) -> Sampling:
        trials, alpha = self.point["trials"], 1 - self.point["confidence"]
        if self.point["precision"] is None:
            return Sampling.fixed(trials or self._usual_trials, alpha)
        most = limits.RANKED_TRIALS if self._holds_all_values else MOST_TRIALS
        last = trials or min(most, affordable_trials([self.statistic], MOST_SECONDS))
        first = first_checkpoint([self.statistic], FIRST_CHECKPOINT, if_unbounded=self._usual_trials // 10)
        return Sampling.growing(first, last, alpha)

    @cached_property
    def request(self) -> TrialRequest:
        return self.sampling.request(self.statistic.experiments, self._is_settled)

    def _is_settled(self, look: Look) -> bool:
        """Stop at the precision, though with a doubt not before the usual number of trials.

        More trials do not help where some leave the value unknown or infinite.
        """
        estimate = self.statistic.estimate(look)
        if estimate.value == math.inf or (estimate.value is None and estimate.unknown):
            return True
        return self._is_precise(estimate) and (not estimate.doubt or look.trials >= self._usual_trials)

    def _is_precise(self, estimate: Estimate) -> bool:
        is_finite = -math.inf < estimate.low <= estimate.high < math.inf
        return is_finite and bool(estimate.high - estimate.low <= 2 * self.point["precision"])

    def estimate(self, store: Store, trials: int) -> Estimate:
        return self.statistic.estimate(self.sampling.look(store, trials))

    @cached_property
    def exact(self) -> Number | None:
        return self.statistic.exact(NO_CONSTANTS)

    @cached_property
    def keys(self) -> Row:
        return cell_row(self.point) | {"of": self.of.text}

    @cached_property
    def place(self) -> Place:
        return Place(self.of.text, self.point.typed, self.point.variables, self.keys)

    def datum(self, store: Store, trials: int) -> Datum | None:
        """Return what a fit needs. Its errors come from a 95% interval, which allows for skew and unseen values."""
        if self.exact is not None:
            return Datum(float(self.exact)) if isinstance(self.exact, Fraction) and _fits_a_float(self.exact) else None
        estimate = self.statistic.estimate(Look(store, trials, 0.95))
        value, low, high = (_if_a_float(number) for number in estimate.interval)
        if value is None or low is None or high is None or not math.isfinite(value + high - low):
            return None
        sampled = Sampled([(1, self.statistic)], trials)
        return Datum(value, (value - low) / NORMAL_95, (high - value) / NORMAL_95, sampled, bool(estimate.doubt))

    def row(self, estimate: Estimate, trials: int) -> Row:
        remarks = [estimate.doubt, _beyond_floats("the estimate", estimate.value), _beyond_floats("exact", self.exact)]
        if self.point["precision"] and estimate.value is not None and not self._is_precise(estimate):
            remarks.append("the precision is not reached: raise trials")
        if any(variable.measurement.given for variable in self.statistic.variables):
            remarks.append(f"{estimate.trials:,} trials meet given=")
        value = _if_a_float(estimate.value)
        ends = {"ci_low": _end(estimate.low, -1), "ci_high": _end(estimate.high, 1)}
        found = {"trials": trials, "estimate": value, **ends, "exact": _if_a_float(self.exact)}
        return self.keys | found | {"evidence": estimate.evidence, "remark": "; ".join(filter(None, remarks)) or None}


def _fits_a_float(number: Number) -> bool:
    return not isinstance(number, Fraction) or number == 0 or abs(log10(number)) < 307


def _if_a_float(number: Number | None) -> float | None:
    return as_float(number) if number is not None and _fits_a_float(number) else None


def _end(end: Number, direction: int) -> float | None:
    """Round an end of an interval outward to a float, or return None if it is infinite."""
    rounded = as_float(end) or 0.0
    if math.isinf(rounded):
        return None
    return math.nextafter(rounded, direction * math.inf) if direction * (Fraction(rounded) - end) < 0 else rounded


def _beyond_floats(what: str, number: Number | None) -> str:
    """Give a number in words if a float cannot hold it, or can hardly tell it from 1."""
    if not isinstance(number, Fraction) or (_fits_a_float(number) and not 0 < 1 - number < 1e-12):
        return ""
    return f"{what} is {show(number)}"
