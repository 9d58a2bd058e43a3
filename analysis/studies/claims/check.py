"""The check of a claim at one point: which evidence to gather, how many trials, and what they show."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from ....simulate import limits
from ....simulate.engine.runner import TrialRequest, checkpoints_between
from ....simulate.engine.store import Store
from ....simulate.formulas.formula import Formula
from ...config.point import Point
from ...estimation.intervals import Estimate
from ...estimation.sides import Side, bound_at, sides_at, statistics_of
from ...estimation.statistic import LEAST_TRIALS, Constants, Statistic, affordable
from ...estimation.verdicts import PointVerdict
from .ledger import Claim

SECONDS = 30  # about what a point that never settles may cost, unless `trials` says otherwise
MOST_TRIALS, LEAST_CHECKPOINT = 10**6, 32
ANY_CONSTANT = Fraction(2)  # stands for the unknown constant where any value will do


@dataclass(frozen=True)
class PointCheck:
    claim: Claim
    point: Point
    sides: list[Side]
    alpha: float  # the significance level of each side, over all checkpoints

    @staticmethod
    def at(claim: Claim, point: Point, alpha: float) -> "PointCheck":
        def with_sides(sides: list[Side]) -> PointCheck:
            return PointCheck(claim, point, sides, alpha)

        constants = with_sides([])._constants(ANY_CONSTANT)
        check = with_sides(sides_at(claim.statement, point, constants, lambda sides: with_sides(sides).most_trials))
        if any(statistic.needs_all_values for statistic in check.statistics):
            limits.require_at_most("for Q, trials", check.most_trials, limits.RANKED_TRIALS)
        return check

    @property
    def statistics(self) -> list[Statistic]:
        return statistics_of(self.sides)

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

        def estimate(side: Side) -> Estimate:
            if isinstance(side, Formula):
                return Estimate.known(bound_at(side, self.point, constants))
            return side.for_verdict(store, trials, confidence, constants)

        within = self.point.get("within") or Fraction(0)
        return PointVerdict(self.claim.statement, [estimate(side) for side in self.sides], within)

    def _constants(self, constant: Fraction) -> Constants:
        return {self.claim.smallest: constant} if self.claim.smallest else {}
