"""The check of a claim at one point: which evidence to gather, how many trials, and what they show."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

from ....simulate.engine.runner import TrialRequest, checkpoints_between
from ....simulate.engine.store import Store
from ....simulate.errors import InputError
from ....simulate.theory.reals import one_less
from ...config.point import Point
from ...estimation.estimator import NO_CONSTANTS, Constants, Estimator, are_finite
from ...estimation.intervals import Estimate
from ...estimation.rare_failures import RareEstimator
from ...estimation.verdicts import PointVerdict
from ...formulas.formula import Formula
from .ledger import Claim

SECONDS = 30  # about what a point that never settles may cost, unless `trials` says otherwise
MOST_TRIALS, LEAST_TRIALS, LEAST_CHECKPOINT = 10**6, 100, 32
VISIBLE = 200  # plain trials settle a bound only if it allows about this many events among them
ANY_CONSTANT = Fraction(2)  # stands for the unknown constant where any value will do


@dataclass(frozen=True)
class PointCheck:
    claim: Claim
    point: Point
    sides: list[Estimator | Formula]
    alpha: float  # the significance level of each of its measurements, over all checkpoints

    @staticmethod
    def at(claim: Claim, point: Point, alpha: float) -> "PointCheck":
        """It raises the mistakes of every formula, so that none is found only after trials have run."""
        sides = [side if isinstance(side, Formula) else Estimator.at(side, point) for side in claim.statement.sides]
        plain = PointCheck(claim, point, sides, alpha)
        constants = plain._constants(ANY_CONSTANT)
        bounds = [plain._bound(side, constants) for side in sides if isinstance(side, Formula)]
        for estimator in plain.estimators:
            estimator.check(constants)
        return replace(plain, sides=[plain._best_method(side, [] if claim.smallest else bounds) for side in sides])

    def _best_method(self, side: Estimator | Formula, bounds: list[Fraction]) -> Estimator | Formula:
        """Importance sampling, where plain trials may not see as rare a failure as the claim is about."""
        if isinstance(side, Formula) or not RareEstimator.serves(side) or side.exact(NO_CONSTANTS) is not None:
            return side
        if bounds:
            failures = bounds if side.measurement.is_negated else [one_less(bound) for bound in bounds]
            may_be_rare = any(0 < failure * self.most_trials < VISIBLE for failure in failures)
        else:  # against an unknown constant or a second probability. It takes plain trials itself if they serve
            may_be_rare = not self.claim.statement.is_equality
        return RareEstimator(side.measurement, side.point) if may_be_rare else side

    @property
    def estimators(self) -> list[Estimator]:
        return [side for side in self.sides if isinstance(side, Estimator)]

    # How many trials

    @cached_property
    def affordable(self) -> int:
        """The power of ten that takes at most SECONDS, within the limits."""
        trials = 10 ** math.floor(math.log10(SECONDS / sum(estimator.seconds for estimator in self.estimators)))
        return int(min(MOST_TRIALS, max(LEAST_TRIALS, trials)))

    @property
    def most_trials(self) -> int:
        return int(self.point["trials"] or self.affordable)

    @property
    def _is_exact(self) -> bool:
        """For every value of the unknown constant."""
        if any(self.claim.smallest in each.measurement.names for each in self.estimators):
            return False
        return all(each.exact(NO_CONSTANTS) is not None for each in self.estimators)

    @cached_property
    def checkpoints(self) -> tuple[int, ...]:
        few = max(LEAST_TRIALS, self.affordable // 100)
        constants = self._constants(ANY_CONSTANT)
        if self._is_exact:  # trials only check the formula
            return (min(few, self.most_trials),)
        if self.claim.smallest:  # no verdict could stop the trials, so their number is fixed
            return (self.point["trials"] or max(few, self.affordable // 20),)
        if all(are_finite(estimator.limits(None, constants)) for estimator in self.estimators):
            first = few // 4
        else:  # a mean with no known range must have met its rare values before it decides
            first = max(few, self.affordable // 10)
        return checkpoints_between(max(LEAST_CHECKPOINT, first), self.most_trials, factor=4)

    @cached_property
    def request(self) -> TrialRequest:
        experiments = tuple(experiment for estimator in self.estimators for experiment in estimator.experiments)
        return TrialRequest(experiments, self.checkpoints, self._is_settled)

    def _is_settled(self, store: Store, trials: int) -> bool:
        """More trials do not help where none has given a value."""
        judged = self.judge(store, trials)
        return judged.verdict != "undecided" or any(side.unknown == trials for side in judged.sides)

    # What they show

    def judge(self, store: Store, trials: int, constant: Fraction = ANY_CONSTANT) -> PointVerdict:
        constants, confidence = self._constants(constant), 1 - self.alpha / len(self.checkpoints)

        def estimate(side: Estimator | Formula) -> Estimate:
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
