"""The check of a claim at one point: which evidence to gather, how many trials, and what they show."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial

from ....simulate import limits
from ....simulate.engine.runner import TrialRequest, checkpoints_between
from ....simulate.engine.store import Store
from ....simulate.errors import InputError
from ....simulate.theory.reals import one_less
from ...config.point import Point
from ...estimation.combined import statistic_at
from ...estimation.estimator import Estimator
from ...estimation.intervals import Estimate
from ...estimation.rare_failures import VISIBLE, RareEstimator, for_its_size
from ...estimation.statistic import LEAST_TRIALS, NO_CONSTANTS, Constants, Statistic, affordable
from ...estimation.verdicts import PointVerdict
from ...formulas.formula import Formula
from .ledger import Claim

SECONDS = 30  # about what a point that never settles may cost, unless `trials` says otherwise
MOST_TRIALS, LEAST_CHECKPOINT = 10**6, 32
ANY_CONSTANT = Fraction(2)  # stands for the unknown constant where any value will do


@dataclass(frozen=True)
class PointCheck:
    claim: Claim
    point: Point
    sides: list[Statistic | Formula]
    alpha: float  # the significance level of each side, over all checkpoints

    @staticmethod
    def at(claim: Claim, point: Point, alpha: float) -> "PointCheck":
        """It raises the mistakes of every formula, so that none is found only after trials have run."""

        def with_method(method: Callable[[Estimator], Estimator]) -> PointCheck:
            sides = claim.statement.sides
            chosen = [side if isinstance(side, Formula) else statistic_at(side, point, method) for side in sides]
            return PointCheck(claim, point, chosen, alpha)

        plain = with_method(lambda estimator: estimator)
        constants = plain._constants(ANY_CONSTANT)
        bounds = [plain._bound(side, constants) for side in plain.sides if isinstance(side, Formula)]
        for statistic in plain.statistics:
            statistic.check(constants)
            if statistic.needs_all_values:
                limits.require_at_most("for Q, trials", plain.most_trials, limits.RANKED_TRIALS)
        if not any(RareEstimator.serves(part) for statistic in plain.statistics for part in statistic.parts):
            return plain
        return with_method(partial(plain._best_method, bounds))

    def _best_method(self, bounds: list[Fraction], estimator: Estimator) -> Estimator:
        """Importance sampling, where plain trials may not see as rare a failure as the claim is about."""
        statement = self.claim.statement
        if not RareEstimator.serves(estimator) or estimator.exact(NO_CONSTANTS) is not None:
            return estimator
        if statement.measured.plain is None:
            return for_its_size(estimator, self.most_trials)
        if bounds and not self.claim.smallest:
            failures = bounds if estimator.measurement.is_negated else [one_less(bound) for bound in bounds]
            may_be_rare = any(0 < failure * self.most_trials < VISIBLE for failure in failures)
        else:  # against an unknown constant or a second probability. It takes plain trials itself if they serve
            may_be_rare = not statement.is_equality
        return RareEstimator(estimator.measurement, estimator.point) if may_be_rare else estimator

    @property
    def statistics(self) -> list[Statistic]:
        return [side for side in self.sides if isinstance(side, Statistic)]

    # How many trials

    @cached_property
    def affordable(self) -> int:
        return min(MOST_TRIALS, affordable(sum(statistic.seconds for statistic in self.statistics), SECONDS))

    @property
    def most_trials(self) -> int:
        return int(self.point["trials"] or self.affordable)

    @property
    def _is_exact(self) -> bool:
        """For every value of the unknown constant."""
        if any(self.claim.smallest in each.names for each in self.claim.statement.measurements):
            return False
        return all(each.exact(self._constants(ANY_CONSTANT)) is not None for each in self.statistics)

    @cached_property
    def checkpoints(self) -> tuple[int, ...]:
        few = max(LEAST_TRIALS, self.affordable // 100)
        constants = self._constants(ANY_CONSTANT)
        if self._is_exact:  # trials only check the formula
            return (min(few, self.most_trials),)
        if self.claim.smallest:  # no verdict could stop the trials, so their number is fixed
            return (self.point["trials"] or max(few, self.affordable // 20),)
        if all(statistic.is_bounded(constants) for statistic in self.statistics):
            first = few // 4
        else:  # a mean with no known range must have met its rare values before it decides
            first = max(few, self.affordable // 10)
        return checkpoints_between(max(LEAST_CHECKPOINT, first), self.most_trials, factor=4)

    @cached_property
    def request(self) -> TrialRequest:
        experiments = tuple(experiment for statistic in self.statistics for experiment in statistic.experiments)
        return TrialRequest(experiments, self.checkpoints, self._is_settled)

    def _is_settled(self, store: Store, trials: int) -> bool:
        """More trials do not help where none has given a value."""
        judged = self.judge(store, trials)
        return judged.verdict != "undecided" or any(side.unknown == trials for side in judged.sides)

    # What they show

    def judge(self, store: Store, trials: int, constant: Fraction = ANY_CONSTANT) -> PointVerdict:
        constants, confidence = self._constants(constant), 1 - self.alpha / len(self.checkpoints)

        def estimate(side: Statistic | Formula) -> Estimate:
            if isinstance(side, Formula):
                return Estimate.known(self._bound(side, constants))
            return side.for_verdict(store, trials, confidence, constants)

        within = self.point.get("within") or Fraction(0)
        return PointVerdict(self.claim.statement, [estimate(side) for side in self.sides], within)

    def _constants(self, constant: Fraction) -> Constants:
        return {self.claim.smallest: constant} if self.claim.smallest else {}

    def _bound(self, formula: Formula, constants: Constants) -> Fraction:
        value = formula({**self.point.variables, **constants})
        if not isinstance(value, Fraction):
            raise InputError(f"{formula.text} must be a number")
        return value
