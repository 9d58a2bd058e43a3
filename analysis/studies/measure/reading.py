"""One measurement at one point: how many trials it gets, and its row of the table `measure`."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

from ....simulate import limits
from ....simulate.engine.runner import TrialRequest
from ....simulate.engine.store import Store
from ....simulate.formulas.printing import Number, as_float, if_a_float, show
from ...config.point import Point
from ...estimation.combined import statistic_at
from ...estimation.fits.models import Place
from ...estimation.intervals import Estimate
from ...estimation.language.combination import Combination
from ...estimation.look import NO_CONSTANTS, Look
from ...estimation.methods.method import Purpose
from ...estimation.sampling import Sampling, affordable_trials, first_checkpoint
from ...estimation.statistic import Statistic
from ...output.tables.overridden import place_as_used
from ...output.tables.rows import Row
from .pooled import entries_a_trial

TRIALS, SECONDS = 10_000, 10  # by default: this many, unless they would take longer
MOST_TRIALS, MOST_SECONDS = 10**9, 3000  # the same with `precision`
MOST_SECONDS_BY_ITSELF = 100  # and where a method decides when to stop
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
        if entries := plain._entries:
            limits.require_at_most(
                "the number of pooled values", entries * (point["trials"] or 1), limits.POOLED_VALUES
            )
        if is_bare:  # a distribution needs plain trials
            return plain
        purpose = Purpose(point["trials"] or plain._usual_trials)
        chosen = plain.statistic.with_methods_for(purpose)
        return plain if chosen is plain.statistic else Reading(of, is_bare, point, chosen)

    @property
    def _holds_all_values(self) -> bool:
        return self.is_bare or self.statistic.needs_all_values

    @property
    def _entries(self) -> int:
        return entries_a_trial(self.statistic.variables[0]) if self.is_bare else 0

    @property
    def _most_trials(self) -> int:
        if self._entries:
            return min(limits.RANKED_TRIALS, limits.POOLED_VALUES // self._entries)
        return limits.RANKED_TRIALS if self._holds_all_values else MOST_TRIALS

    @cached_property
    def _usual_trials(self) -> int:
        return min(TRIALS, self._most_trials, affordable_trials([self.statistic], SECONDS))

    @property
    def _stops_by_itself(self) -> bool:
        """Tell whether its methods have a relative error of their own to stop at, which no key replaces."""
        is_typed = self.point["trials"] or self.point["precision"]
        return not is_typed and all(method.usual_error for method in self.statistic.methods)

    @cached_property
    def sampling(self) -> Sampling:
        trials, alpha = self.point["trials"], 1 - self.point["confidence"]
        if self._stops_by_itself:  # as in study=tail, that hardly biases the estimate, and so each look has all of α
            first = first_checkpoint([self.statistic], FIRST_CHECKPOINT, FIRST_CHECKPOINT)
            last = max(first, affordable_trials([self.statistic], MOST_SECONDS_BY_ITSELF))
            return replace(Sampling.growing(first, last, alpha), divides_alpha=False)
        if self.point["precision"] is None:
            return Sampling.fixed(trials or self._usual_trials, alpha)
        last = trials or min(self._most_trials, affordable_trials([self.statistic], MOST_SECONDS))
        first = first_checkpoint([self.statistic], FIRST_CHECKPOINT, if_unbounded=self._usual_trials // 10)
        return Sampling.growing(first, last, alpha)

    @cached_property
    def request(self) -> TrialRequest:
        return self.sampling.request(self.statistic.experiments, self._is_settled)

    def _is_settled(self, look: Look) -> bool:
        """Stop at the precision, though with a doubt not before the usual number of trials.

        More trials do not help where some leave the value unknown or infinite.
        """
        if self._stops_by_itself:
            return all(each.relative_error(look) <= (each.usual_error or 0) for each in self.statistic.methods)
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
        row: Row = self.place.labels
        return row

    @cached_property
    def place(self) -> Place:
        return place_as_used(self.point, self.of)

    def row(self, estimate: Estimate, trials: int) -> Row:
        remarks = [estimate.doubt, _beyond_floats("the estimate", estimate.value)]
        if self.point["precision"] and estimate.value is not None and not self._is_precise(estimate):
            remarks.append("the precision is not reached: raise trials")
        if any(variable.measurement.given for variable in self.statistic.variables):
            remarks.append(f"{estimate.trials:,} trials meet given=")
        ends = {"ci_low": _end(estimate.low, -1), "ci_high": _end(estimate.high, 1)}
        found = {"trials": trials, "estimate": if_a_float(estimate.value), **ends, "exact": if_a_float(self.exact)}
        reasons = {"estimate": "; ".join(filter(None, remarks)), "exact": _beyond_floats("exact", self.exact)}
        return (self.keys | found | {"evidence": estimate.evidence}).remarked(reasons)


def _end(end: Number, direction: int) -> float | None:
    """Round an end of an interval outward to a float, or return None where that leaves the interval open."""
    rounded = as_float(end) or 0.0
    if math.isinf(rounded):
        return rounded if end == -direction * math.inf else None
    return math.nextafter(rounded, direction * math.inf) if direction * (Fraction(rounded) - end) < 0 else rounded


def _beyond_floats(what: str, number: Number | None) -> str:
    """Give a number in words if a float cannot hold it, or can hardly tell it from 1."""
    if not isinstance(number, Fraction) or (if_a_float(number) is not None and not 0 < 1 - number < 1e-12):
        return ""
    return f"{what} is {show(number)}"
